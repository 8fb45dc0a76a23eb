import argparse
import logging
import os
import shlex
from pathlib import Path

from sonic_agents import registry
from sonic_agents.cli import options
from sonic_agents.cli.progress import show_training
from sonic_agents.errors import DivergedError, RunError, UserError
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.layers import resolve
from sonic_agents.runs.opening import log_dir, resume_run, start_run
from sonic_agents.runs.run import Run
from sonic_agents.runs.stopping import Stopped

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_training_arguments(parser)
    parser.add_argument("--run-dir", type=Path, metavar="DIR", help="default: a new one in runs/")
    parser.add_argument("--resume", action="store_true", help="go on with DIR, or the newest run")


def run(args: argparse.Namespace) -> int:
    trainer = registry.find_agent(args.agent).train
    if trainer is None:
        raise UserError(
            f"{args.agent} has no training. Score it: sonic-agents evaluate {args.agent}"
        )
    if (rank := _torchrun_rank()) is not None:
        if args.agent != "ppo":
            raise UserError(f"Only ppo trains under torchrun. Start {args.agent} without it.")
        trainer = "sonic_agents.ppo.ranks:lead"
        if rank:
            registry.load("sonic_agents.ppo.ranks:follow")()
            return 0
    with _open(args) as training:
        folder, code = training.folder, 0
        program = "sonic-agents" if rank is None else "torchrun ... -m sonic_agents"

        def resume() -> str:
            path = shlex.quote(str(folder.path))
            return f"{program} train {args.agent} --resume --run-dir {path}"

        levels = len(set(training.levels))
        logger.info(
            "Training %s on %d level%s, in %s", args.agent, levels, "s" * (levels > 1), folder.path
        )
        train = registry.load(trainer)
        try:
            with show_training(training, args.quiet):
                train(training.config, training)
        except Stopped as stop:
            saved_steps = f"{training.saved_steps:,}"
            logger.warning("Stopped. To go on from step %s: %s", saved_steps, resume())
            code = stop.exit_code
        except RunError as error:
            if not folder.is_run or DivergedError.START in str(error):  # A resume would not help.
                raise
            saved = f"{folder.last} is whole. " if folder.last.exists() else ""
            raise RunError(f"{error}\n{saved}To go on: {resume()}") from None
        _report(training)
    if code == 0 and training.config.log.video:
        print(f"Video:          {_film(training)}")
    return code


def _torchrun_rank() -> int | None:
    """None unless this process is one of several that torchrun started."""
    if "TORCHELASTIC_RUN_ID" not in os.environ or os.environ.get("WORLD_SIZE", "1") == "1":
        return None
    return int(os.environ["RANK"])


def _open(args: argparse.Namespace) -> Run:
    options.level_as_list(args)
    sources = options.config_sources(args)
    path = args.run_dir.expanduser() if args.run_dir else None
    # An empty folder is what a run leaves if it is killed in its first instant.
    if not args.resume or (path and path.is_dir() and RunFolder(path).is_unused):
        return start_run(args.agent, resolve(args.agent, sources), path, args.exp_name)
    if path:
        return resume_run(args.agent, RunFolder(path), sources)
    parent = log_dir(resolve(args.agent, sources, with_checkpoint=False))
    return resume_run(args.agent, RunFolder.newest(parent, args.agent, args.exp_name), sources)


def _report(training: Run) -> None:
    from sonic_agents.reports.curves import plot_curve

    if unplayed := training.logs.unplayed(training.levels):
        counts = (len(unplayed), len(set(training.levels)))
        logger.warning("%d of %d levels have no finished episode: give more --steps.", *counts)
    if training.logs.score_mean is not None:
        count = len(training.logs.recent_scores)
        print(f"Score:          {training.logs.score_mean:,.1f} (mean of {count:,} last episodes)")
    print(f"Checkpoint:     {training.folder.last}")
    if training.best:
        steps, score = training.best
        print(f"Best:           {training.folder.best} ({score:,.1f} at step {steps:,})")
    print(f"Learning curve: {plot_curve(training.locate())}")


def _film(training: Run) -> Path:
    """The best of a few episodes on the first level."""
    from sonic_agents.reports.filming import film, write_movie

    config = training.config.changed("train_params", weights_path=(str(training.folder.last),))
    path = training.folder.path / "video.mp4"
    write_movie(film(training.agent, config, training.levels[0], episodes=3), path)
    return path
