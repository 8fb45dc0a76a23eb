"""Merging the folders that differ only in their seeds, by what they record."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Level
from sonic_agents.reports.folders import MAX_DEPTH, Result, find_results, read_evaluation, read_run
from sonic_agents.runs.fingerprints import Digests, differing
from sonic_agents.runs.folder import RunFolder

_SEED_IN_NAME = re.compile(r"[-_/]seed[-_]?\d+(?=/|$)")


@dataclass(frozen=True)
class Group:
    name: str
    results: Sequence[Result]
    label: str = ""  # If the user has given one.

    @property
    def folders(self) -> list[Path]:
        return [result.path for result in self.results]

    @property
    def made_by(self) -> Digests:
        return {name: value for each in self.results for name, value in each.made_by.items()}

    @cached_property
    def episodes(self) -> pd.DataFrame:
        """Each also has its `folder`, and the `agent_seed` of its independent repeat.

        That is the training's seed where several trained agents were evaluated, and else `seed`.
        """
        agents = list(dict.fromkeys(result.checkpoints for result in self.results))
        tables = []
        for result in self.results:
            seed = _training_seed(result)
            agent_seed = agents.index(result.checkpoints) if seed is None else seed
            repeat = agent_seed if len(agents) > 1 else result.episodes.seed
            tables.append(result.episodes.assign(agent_seed=repeat, folder=result.path))
        return pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)

    @cached_property
    def flags(self) -> dict[Level, list[str]]:
        """Why a level's score may mislead, for the levels where it may."""
        flags: dict[Level, list[str]] = {}
        for result in self.results:
            for level, found in result.flags.items():
                flags[level] = list(dict.fromkeys([*flags.get(level, ()), *found]))
        return {level: found for level, found in flags.items() if found}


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
        if not (found := list(find_results(folder.resolve()))):
            raise UserError(
                f"{folder} is neither a training folder nor an evaluation folder, and holds none."
            )
        paths.update(dict.fromkeys(found, label.strip()))
    runs = [read_run(path) for path in paths if RunFolder(path).is_run]
    evaluations = [read_evaluation(path) for path in paths if not RunFolder(path).is_run]
    return _group(runs, paths), _group(evaluations, paths)


def _group(results: Sequence[Result], labels: Mapping[Path, str]) -> list[Group]:
    members: list[list[Result]] = []
    for result in results:
        alike = (
            group
            for group in members
            if labels[group[0].path] == labels[result.path]
            and all(_is_another_seed(result, other) for other in group)
        )
        if group := next(alike, None):
            group.append(result)
        else:
            members.append([result])
    names = _short_names([[result.path for result in group] for group in members])
    return [
        Group(name, group, labels[group[0].path])
        for name, group in zip(names, members, strict=True)
    ]


def _is_another_seed(one: Result, other: Result) -> bool:
    """A seed that comes twice is no independent sample, so it starts another group."""
    if one.recipe != other.recipe or differing(one.made_by, other.made_by):
        return False
    if one.checkpoints == other.checkpoints:
        return one.seeds.isdisjoint(other.seeds)
    return _training_seed(one) is None or _training_seed(one) != _training_seed(other)


def _training_seed(result: Result) -> int | None:
    return result.trainings[0].seed if result.trainings else None


def _short_names(groups: Sequence[Sequence[Path]]) -> list[str]:
    """The last part of each group's path that tells it from the others, less any seed."""
    plain = [
        list(dict.fromkeys(Path(_SEED_IN_NAME.sub("", path.as_posix())) for path in group))
        for group in groups
    ]
    for depth in range(MAX_DEPTH):
        names = [
            " + ".join(path.parts[max(0, len(path.parts) - 1 - depth)] for path in group)
            for group in plain
        ]
        if len(set(names)) == len(names):
            return names
    shared = os.path.commonpath([group[0].parent for group in groups])
    return [str(group[0].relative_to(shared)) for group in groups]
