import argparse
import logging
import math
from pathlib import Path

from sonic_agents import registry
from sonic_agents.cli import options
from sonic_agents.cli.progress import ProgressDisplay, time_left
from sonic_agents.cli.tables import print_table
from sonic_agents.contest.evaluation import Evaluation, evaluate
from sonic_agents.contest.scores import Mean, Score, ScoreFolder, level_means, mean_of
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import PLAIN_VARIABLE, Game, Level
from sonic_agents.games.importing import require_roms
from sonic_agents.games.level_lists import read_levels
from sonic_agents.games.origins import own_rule_files
from sonic_agents.processes import available_cores
from sonic_agents.runs.checkpoints import read_description
from sonic_agents.runs.config import Config

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_playing_arguments(parser)
    add = parser.add_argument
    add("--games", metavar="LIST", help="a CSV file or a bundled name")
    options.add_level_arguments(parser)
    add(
        "--run-dir",
        type=Path,
        required=True,
        metavar="DIR",
        help="finished levels here are skipped",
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
    options.level_as_list(args)
    if args.games is None:
        raise UserError("Give the levels to play: --games LIST, or --game and --state for one.")
    config, levels = options.playing_config(args), read_levels(args.games)
    if config.train_params.seed + args.seeds > 2**32 or args.seeds > 1000:
        raise UserError("--seeds is at most 1,000, and every seed must be below 2^32.")
    games = require_roms(level.game for level in levels)
    options.check_games(games, (args.agent, config))
    jobs = min(args.jobs or available_cores(), 256, len(set(levels)) * args.seeds)
    devices = _devices(args.agent, config, jobs)
    registry.check(args.agent, config, len(devices) or jobs)
    trained_on: set[Level] = set()
    if (entry := registry.find_agent(args.agent)).train or entry.prior:
        for path in config.train_params.checkpoints:
            trained_on.update(read_description(path).levels)

    folders = [args.run_dir.expanduser()]
    evaluation = Evaluation(args.agent, config, levels, args.seeds, args.seconds, devices)
    with ProgressDisplay(args.quiet) as display:

        def show(share: float) -> None:
            left = time_left(display.seconds / share * (1 - share) if share else None)
            display.update(share, lambda: f"{share:.0%} of {len(evaluation.trials)} trials  {left}")

        scores = evaluate(evaluation, folders[0], jobs, show, folders.append)
    folder = folders[-1]
    unconfirmed = _warn_of_differences(scores, ScoreFolder(folder))
    _print_scores(scores, trained_on, games, unconfirmed)
    print(f"Scores: {folder / 'scores.csv'}")


def _devices(agent: str, config: Config, jobs: int) -> list[str]:
    """Only the agents that train have a network on the config's device."""
    if not registry.find_agent(agent).train:
        return []
    from sonic_agents.networks.gpus import job_devices

    return job_devices(config.train_params.device, jobs)


def _warn_of_differences(scores: list[Score], folder: ScoreFolder) -> set[Level]:
    """The levels whose best episode scores otherwise with none of the emulator's shortcuts."""
    levels = set()
    for level, seed in (row.key for row in scores):
        if difference := folder.read_difference(level, seed):
            levels.add(level)
            logger.warning(
                "%s, seed %d: the best episode scored %.1f, but its replay on the plain path %.1f. "
                "Score it again in another --run-dir, with %s=1.",
                *(level, seed, *difference, PLAIN_VARIABLE),
            )
    return levels


def _figure(mean: Mean) -> str:
    if mean.value is None:
        return "no finished episode"
    error = "" if mean.standard_error is None else f" +- {mean.standard_error:,.1f}"
    return f"{mean.value:,.1f}{error}"


def _print_scores(
    scores: list[Score], trained_on: set[Level], games: list[Game], unconfirmed: set[Level]
) -> None:
    stand_ins = {game.name for game in games if game.is_stand_in}
    own_rules = {game.name for game in games if own_rule_files(game)}
    means = level_means(scores)
    table = [("game", "state", "episodes", "steps", "score", "")]
    for level, mean in means.items():
        rows = [row for row in scores if row.key[0] == level]
        notes = {
            "trained on": level in trained_on,
            "stand-in ROM": level.game in stand_ins,
            "your own scenario": level.game in own_rules,
            "differs on the plain path": level in unconfirmed,
            f"{mean.samples} of {len(rows)} seeds finished an episode": 0
            < mean.samples
            < len(rows),
        }
        episodes, steps = sum(row.episodes for row in rows), sum(row.steps for row in rows)
        flags = ", ".join(note for note, applies in notes.items() if applies)
        table.append((*level, f"{episodes:,}", f"{steps:,}", _figure(mean), flags))
    print_table(table, right=(2, 3, 4))
    overall = mean_of(mean.value for mean in means.values())
    print(f"Mean: {_figure(overall)} ({overall.samples} of {len(means)} levels; +- standard error)")
