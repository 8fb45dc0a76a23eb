import argparse
from pathlib import Path

from sonic_agents.cli import options
from sonic_agents.cli.tables import figure, print_table
from sonic_agents.errors import RunError
from sonic_agents.reports.page import write_report
from sonic_agents.sweeps.plan import DEFAULT_BUDGET
from sonic_agents.sweeps.space import read_space, shown
from sonic_agents.sweeps.sweep import Sweep

EXAMPLE = "sonic-agents sweep ppo --grid train_params.lr=3e-4,1e-3 --seeds 3 --run-dir runs/lr"
_MAX_FILMED = 8  # Combinations. With more, the videos would swamp the page.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_training_arguments(parser)
    add = parser.add_argument
    add(
        "--grid",
        action="append",
        required=True,
        metavar="SECTION.KEY=A,B",
        help="the values to try, for one key or several. With --trials, also LOW..HIGH",
    )
    add("--trials", type=options.count, metavar="N", help="have Optuna pick N combinations")
    add("--seeds", type=options.count, default=1, metavar="N", help="for each combination")
    add(
        "--run-dir",
        type=Path,
        required=True,
        metavar="DIR",
        help="what is finished here is skipped",
    )
    add(
        "--eval-steps",
        type=options.count,
        metavar="N",
        help=f"the budget for each held-out level (default: {DEFAULT_BUDGET})",
    )
    add("--frozen", action="store_true", dest="scores_frozen", help="score without learning")
    add("--jobs", type=options.count, metavar="N", help="held-out levels at once")


def run(args: argparse.Namespace) -> None:
    options.refuse_unused(args, "--run-dir names a sweep's folder", "exp_name")
    options.level_as_list(args)
    path, space = args.run_dir.expanduser(), read_space(args.grid)
    sweep = Sweep(
        args.agent,
        options.config_sources(args),
        space,
        path,
        seeds=args.seeds,
        trials=args.trials,
        budget=args.eval_steps,
        frozen=args.scores_frozen,
        jobs=args.jobs,
        quiet=args.quiet,
    )
    rows = [("rank", *space, "held-out score", "levels", "")]
    for rank, result in enumerate(sweep.run(), 1):
        values = map(shown, result.combination.values())
        score = figure(result.score._replace(standard_error=None))  # The report has the intervals.
        notes = (str(result.levels), "; ".join(result.flags))
        rows.append((str(rank), *values, result.problem or score, *notes))
    print_table(rows, right=(0, len(space) + 1, len(space) + 2))
    print(f"Ranking: {path / 'ranking.csv'}")
    if not (folders := sweep.folders()):
        raise RunError("Every combination diverged, so there is nothing to report.")
    videos = int(len(rows) <= 1 + _MAX_FILMED)
    print(f"Report:  {write_report(folders, path, videos, sweep.plan.own_code())[0]}")
