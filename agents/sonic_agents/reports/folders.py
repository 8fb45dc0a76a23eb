"""The folders that a report is about, read into tables and grouped over their seeds."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from sonic_agents.config.layers import read_file
from sonic_agents.contest.fingerprints import without_states
from sonic_agents.contest.monitor import read_monitor
from sonic_agents.contest.scores import ScoreFolder
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Level
from sonic_agents.games.seed_ranges import covered, is_range
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.logs import read_log
from sonic_agents.runs.saved_tables import read_table

COLUMNS = ["game", "state", "seed", "steps", "score"]  # `steps` is when the episode ended.
_SEED_IN_NAME = re.compile(r"[-_/]seed[-_]?\d+(?=/|$)")
_MAX_DEPTH = 6


@dataclass(frozen=True)
class Group:
    """Folders that differ only in their seeds, and all their episodes, as `COLUMNS`."""

    name: str
    folders: list[Path]
    episodes: pd.DataFrame
    label: str = ""  # If the user has given one.


def read_groups(
    folders: Sequence[Path], labels: Sequence[str] = ()
) -> tuple[list[Group], list[Group]]:
    """The training runs and the evaluations in `folders`, or beneath them."""
    if labels and len(labels) != len(folders):
        raise UserError(
            f"Give one --label for each folder: there are {len(labels)} for {len(folders)}."
        )
    paths: dict[Path, str] = {}
    for folder, label in zip(folders, labels or [""] * len(folders), strict=True):
        if not (found := list(_find(folder.resolve(), _MAX_DEPTH))):
            raise UserError(
                f"{folder} is neither a training folder nor an evaluation folder, and holds none."
            )
        paths.update(dict.fromkeys(found, label.strip()))
    runs = [path for path in paths if RunFolder(path).is_run]
    evaluations = [path for path in paths if path not in runs]
    return (
        _group([(path, _recipe(path), training_episodes(path)) for path in runs], paths),
        _group([(path, _terms(path), evaluation_episodes(path)) for path in evaluations], paths),
    )


def training_episodes(path: Path, log: str = "episodes") -> pd.DataFrame:
    """The levels of a range count as one level, under the range's name.

    With `log="eval"`, these are the episodes on the run's held-out levels.
    """
    seed = read_file(RunFolder(path).config).values.get("train_params", {}).get("seed", 0)
    episodes = pd.DataFrame(read_log(path, log).rows, columns=COLUMNS).assign(seed=seed)
    played = [Level(*pair) for pair in zip(episodes.game, episodes.state, strict=True)]
    ranges = filter(is_range, listed_levels(RunFolder(path)))
    names = {level: name for name in ranges for level in covered([name], played)}
    return episodes.assign(state=[names.get(level, level).state for level in played])


def evaluation_episodes(path: Path) -> pd.DataFrame:
    """Of the trials that have finished."""
    folder, tables = ScoreFolder(path), []
    for row in (row for row in folder.read() if row.episodes):
        monitor = pd.DataFrame(read_monitor(folder.trial_dir(*row.key)), columns=["r", "l"])
        ends = (monitor.l + 1).cumsum()  # A reset costs a step.
        cells = (row.game, row.state, row.seed, ends, monitor.r)
        tables.append(pd.DataFrame(dict(zip(COLUMNS, cells, strict=True))))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)


def _find(path: Path, depth: int) -> Iterator[Path]:
    if RunFolder(path).is_run or ScoreFolder(path).is_evaluation:
        yield path
    elif depth and path.is_dir():
        for child in sorted(path.iterdir()):
            if not child.name.startswith(".") and os.access(child, os.R_OK | os.X_OK):
                yield from _find(child.resolve(), depth - 1)


def _recipe(path: Path) -> str:
    """All that two training runs share if they differ only in their seeds."""
    folder = RunFolder(path)
    config = read_file(folder.config).values
    params = {key: value for key, value in config.get("train_params", {}).items() if key != "seed"}
    levels = listed_levels(folder)
    shared = [folder.read_provenance()["agent"], params, config.get("env_params"), levels]
    shared.append(config.get("agent_params"))
    return json.dumps(shared, sort_keys=True, default=str)


def listed_levels(folder: RunFolder) -> list[Level]:
    """As the folder names them, so that a report needs none of their games."""
    rows = read_table(folder.levels, {"game": str, "state": str}).rows
    return [Level(row["game"], row["state"]) for row in rows]


def _terms(path: Path) -> str:
    """The same for evaluations. Where folders are named for seeds, each may have its checkpoint."""
    record = ScoreFolder(path).read_record()
    terms = record["terms"] | {"made_by": without_states(record["made_by"])}
    if _SEED_IN_NAME.search(path.as_posix()):
        terms["checkpoints"] = _SEED_IN_NAME.sub("", path.as_posix())
    return json.dumps(terms, sort_keys=True)


def _group(
    folders: Sequence[tuple[Path, str, pd.DataFrame]], labels: Mapping[Path, str]
) -> list[Group]:
    """A seed that comes twice starts another group, as it is no independent sample."""
    members: dict[tuple[str, str, int], dict[Path, pd.DataFrame]] = {}
    for path, kind, episodes in folders:
        for number in range(len(folders)):
            group = members.setdefault((labels[path], kind, number), {})
            if not any(set(episodes.seed) & set(other.seed) for other in group.values()):
                group[path] = episodes
                break
    names = _short_names([list(group) for group in members.values()])
    return [
        Group(name, list(group), pd.concat(group.values(), ignore_index=True), label)
        for name, ((label, *_), group) in zip(names, members.items(), strict=True)
    ]


def _short_names(groups: Sequence[Sequence[Path]]) -> list[str]:
    """The last part of each group's path that tells it from the others, less any seed."""
    plain = [
        list(dict.fromkeys(Path(_SEED_IN_NAME.sub("", path.as_posix())) for path in group))
        for group in groups
    ]
    for depth in range(_MAX_DEPTH):
        names = [
            " + ".join(path.parts[max(0, len(path.parts) - 1 - depth)] for path in group)
            for group in plain
        ]
        if len(set(names)) == len(names):
            return names
    shared = os.path.commonpath([group[0].parent for group in groups])
    return [str(group[0].relative_to(shared)) for group in groups]
