import argparse
import math
from pathlib import Path

from sonic_agents.api import scoring
from sonic_agents.cli import options
from sonic_agents.cli.tables import figure, print_table
from sonic_agents.evaluation.scores import level_means, mean_of

EXAMPLE = "sonic-agents evaluate ppo --checkpoint runs/a --games practice_holdout.csv --steps 6k"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_playing_arguments(parser)
    add = parser.add_argument
    add("--games", metavar="LIST", help="a CSV file or a bundled name")
    options.add_level_arguments(parser)
    add(
        "--run-dir",
        type=Path,
        metavar="DIR",
        help="levels that have a score here are skipped (default: a new one in runs/)",
    )
    add("--jobs", type=options.count, metavar="N", help="levels at once (default: one a core)")
    add("--seeds", type=options.count, default=1, metavar="N", help="repeats, from --seed upward")
    add(
        "--seconds",
        type=options.seconds,
        default=math.inf,
        metavar="S",
        help="limit for each level",
    )


def run(args: argparse.Namespace) -> None:
    shared = ("games", "game", "state", "checkpoint", "seconds", "frozen", "seed", "seeds", "jobs")
    others = ("device", "config", "allow", "run_dir", "quiet")
    result = scoring.evaluate(
        args.agent,
        steps=args.budget,
        settings=args.set,
        **{name: getattr(args, name) for name in (*shared, *others)},
    )
    means = level_means(result.rows)
    table = [("game", "state", "episodes", "steps", "score", "")]
    for level, mean in means.items():
        rows, flags = [row for row in result.rows if row.key[0] == level], [*result.flags[level]]
        if 0 < mean.samples < len(rows):
            flags.append(f"an episode ended with {mean.samples} of {len(rows)} seeds")
        episodes, steps = sum(row.episodes for row in rows), sum(row.steps for row in rows)
        table.append((*level, f"{episodes:,}", f"{steps:,}", figure(mean), ", ".join(flags)))
    print_table(table, right=(2, 3, 4))
    overall = mean_of(mean.value for mean in means.values())
    note = "" if overall.standard_error is None else "; +- standard error"
    print(f"Mean: {figure(overall)} ({overall.samples} of {len(means)} levels{note})")
    if result.started_from:
        print(f"Checkpoint: {result.started_from}")
    print(f"Scores: {result.folder / 'scores.csv'}")
