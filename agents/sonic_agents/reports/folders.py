"""Finding the folders that a report is about, and reading each one."""

import logging
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from sonic_agents.contest.monitor import MONITOR_FILE, read_monitor
from sonic_agents.errors import UserError
from sonic_agents.evaluation.scores import ScoreFolder, game_flags
from sonic_agents.games.catalog import Level
from sonic_agents.games.seed_ranges import covered, is_range
from sonic_agents.reports.references import pays_for_distance
from sonic_agents.runs import fingerprints, history
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.logs import read_log

logger = logging.getLogger(__name__)

COLUMNS = ["game", "state", "seed", "steps", "score"]  # `steps` is when the episode ended.
MAX_DEPTH = 6


@dataclass(frozen=True)
class Result:
    """One run's or evaluation's folder."""

    path: Path
    recipe: str  # A digest that folders share if they differ only in their seeds.
    made_by: fingerprints.Digests
    levels: frozenset[Level]  # Whether or not an episode ended on them.
    episodes: pd.DataFrame  # `COLUMNS`, and `has_goal`.
    seeds: frozenset[int]
    flags: Mapping[Level, list[str]]
    trainings: list[history.Training]  # The run's own, or those of the evaluated checkpoints.
    checkpoints: tuple[str, ...] = ()  # An evaluation's, as digests.


def find_results(path: Path, depth: int = MAX_DEPTH) -> Iterator[Path]:
    if RunFolder(path).is_run or ScoreFolder(path).is_evaluation:
        yield path
    elif depth and path.is_dir():
        for child in sorted(path.iterdir()):
            if child.name.startswith(".") or not os.access(child, os.R_OK | os.X_OK):
                continue
            if not child.is_symlink():
                yield from find_results(child, depth - 1)
            elif child.is_dir() and not child.resolve().is_relative_to(path):
                logger.warning("%s is a link, so it is left out. To include it, name it.", child)


def read_run(path: Path) -> Result:
    folder = RunFolder(path)
    folder.check_links()
    record, levels = folder.read_provenance(), history.listed_levels(folder)
    return Result(
        path,
        history.recipe_of(folder),
        folder.read_fingerprint().made_by,
        frozenset(levels),
        _with_goals(training_episodes(path), record),
        frozenset([history.seed_of(folder)]),
        {level: game_flags(record, level.game) for level in levels},
        [history.of_run(folder)],
    )


def read_evaluation(path: Path) -> Result:
    folder = ScoreFolder(path)
    record, scores = folder.read_record(), folder.read()
    try:
        trainings = [history.Training(**each) for each in record.get("trainings", ())]
        checkpoints = tuple(record["terms"]["checkpoints"])
    except (ValidationError, TypeError, KeyError):
        raise UserError(f"The evaluation.json of {path} is damaged.") from None
    terms, recipes = record["terms"], list(map(_recipe_of_checkpoint, trainings))
    if len(recipes) == len(checkpoints) and all(recipes):
        terms = terms | {"checkpoints": recipes}
    levels = frozenset(row.key[0] for row in scores)
    return Result(
        path,
        fingerprints.of_value([terms, sorted(levels)]),
        record["made_by"],
        levels,
        _with_goals(evaluation_episodes(path), record),
        frozenset(row.seed for row in scores),
        folder.read_flags(),
        trainings,
        checkpoints,
    )


def training_episodes(path: Path, log: str = "episodes") -> pd.DataFrame:
    """The levels of a range count as one level, under the range's name.

    With `log="eval"`, these are the episodes on the run's held-out levels.
    """
    folder = RunFolder(path)
    episodes = pd.DataFrame(read_log(path, log).rows, columns=COLUMNS)
    played = [Level(*pair) for pair in zip(episodes.game, episodes.state, strict=True)]
    ranges = filter(is_range, history.listed_levels(folder))
    names = {level: name for name in ranges for level in covered([name], played)}
    states = [names.get(level, level).state for level in played]
    return episodes.assign(state=states, seed=history.seed_of(folder))


def evaluation_episodes(path: Path) -> pd.DataFrame:
    """Of the trials that have a score."""
    folder, tables = ScoreFolder(path), []
    for row in (row for row in folder.read() if row.episodes):
        trial_dir = folder.trial_file(*row.key, MONITOR_FILE).parent
        monitor = pd.DataFrame(read_monitor(trial_dir), columns=["r", "l"])
        ends = (monitor.l + 1).cumsum()  # A reset costs a step.
        cells = (row.game, row.state, row.seed, ends, monitor.r)
        tables.append(pd.DataFrame(dict(zip(COLUMNS, cells, strict=True))))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)


def _recipe_of_checkpoint(training: history.Training) -> list[Any] | None:
    """What checkpoints share if only their training's seed differs. None if it is not known."""
    # Release 0.4 recorded no recipe, but it did record all the settings of a checkpoint's run.
    has_all_settings = "train_params.max_steps" in training.settings
    recipe = training.recipe or (training.settings if has_all_settings else None)
    return [recipe, training.budget, training.checkpoint == "best"] if recipe else None


def _with_goals(episodes: pd.DataFrame, record: Mapping[str, Any]) -> pd.DataFrame:
    """Release 0.4 did not record which games have a goal, so there the game's name decides."""
    scenarios = record.get("scenarios", {})
    goals = {
        game: scenarios.get(game, {}).get("has_goal", pays_for_distance(game))
        for game in episodes.game.unique()
    }
    return episodes.assign(has_goal=episodes.game.map(goals).astype(bool))
