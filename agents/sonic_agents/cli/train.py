import argparse
import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sonic_agents.api.training import (
    TrainingResult,
    TrainingStopped,
    require_training,
    resume_command,
    train_from,
    train_seeds,
)
from sonic_agents.cli import options
from sonic_agents.cli.tables import figure
from sonic_agents.errors import UserError
from sonic_agents.evaluation.scores import mean_of

EXAMPLE = "sonic-agents train ppo --games practice_small.csv --steps 50k --set train_params.lr=3e-4"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_training_arguments(parser, lambda spec: spec.trains)
    add = parser.add_argument
    add("--run-dir", type=Path, metavar="DIR", help="default: a new one in runs/")
    add("--resume", action="store_true", help="go on with DIR, or the newest run")
    add("--seeds", type=options.count, metavar="N", help="N runs from --seed up, in DIR/seed-K")


def run(args: argparse.Namespace) -> int:
    require_training(args.agent)
    under_torchrun: dict[str, Any] = {}
    if (rank := _torchrun_rank()) is not None:
        if args.agent != "ppo" or args.seeds:
            raise UserError(
                f"Only ppo trains under torchrun, with one seed. Start {args.agent} without it."
            )
        from sonic_agents.ppo import ranks

        if rank:
            ranks.follow()
            return 0
        under_torchrun = {"trainer": ranks.lead, "program": "torchrun ... --no-python sonic-agents"}
    options.level_as_list(args)
    sources = options.config_sources(args)
    where = (args.run_dir.expanduser() if args.run_dir else None, args.exp_name)
    how = (args.resume, args.quiet, args.allow)
    try:
        if args.seeds:
            _show_seeds(train_seeds(args.agent, sources, args.seeds, *where, *how))
        else:
            _show(train_from(args.agent, sources, *where, *how, **under_torchrun))
    except TrainingStopped as stop:
        _show(stop.result)
        if args.seeds:
            way_on = resume_command(args.agent, stop.config, stop.result.folder.parent)
            print(
                f"To go on with every seed: sonic-agents {way_on} --seeds {args.seeds}",
                file=sys.stderr,
            )
        return stop.exit_code
    return 0


def _torchrun_rank() -> int | None:
    """None unless this process is one of several that torchrun started."""
    if "TORCHELASTIC_RUN_ID" not in os.environ or os.environ.get("WORLD_SIZE", "1") == "1":
        return None
    return int(os.environ["RANK"])


def _show(result: TrainingResult) -> None:
    if result.score is not None:
        print(
            f"Score:          {result.score:,.1f} (mean of {result.score_episodes:,} last episodes)"
        )
    print(f"Checkpoint:     {result.checkpoint}")
    if result.best:
        when = f"{result.best_score:,.1f} at step {result.best_steps:,}"
        print(f"Best:           {result.best} ({when})")
    print(f"Learning curve: {result.curve}")
    if result.video:
        print(f"Video:          {result.video}")


def _show_seeds(results: Iterator[TrainingResult]) -> None:
    scores = []
    for result in results:
        _show(result)
        scores.append(result.score)
    print(f"Mean of the seeds: {figure(mean_of(scores))}")
    print(f"To compare them: sonic-agents report {shlex.quote(str(result.folder.parent))}")
