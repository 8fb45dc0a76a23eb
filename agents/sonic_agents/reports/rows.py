"""A report's rows. Each has one label, one colour, and the conditions under which it played."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd

from sonic_agents.evaluation.scores import ScoreFolder
from sonic_agents.games.catalog import Level
from sonic_agents.games.rules import MAX_EPISODE_STEPS
from sonic_agents.reports.groups import Group
from sonic_agents.reports.labels import Recipe, name_rows
from sonic_agents.reports.style import colour
from sonic_agents.runs import fingerprints
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.history import Training, flat_settings

NO_TRAINING, UNKNOWN = "none", "not recorded"
_EPISODE_LIMIT, _BUDGET = "env_params.max_episode_steps", "env_params.budget"


class Rules(NamedTuple):
    game: str
    rom: str  # A digest, as `scenario` is.
    scenario: str
    is_changed: bool  # The ROM is a stand-in, or the scenario is the user's.


class Conditions(NamedTuple):
    """What two rows must share before they stand in one figure."""

    levels: frozenset[Level]
    episode_limit: int
    rules: tuple[Rules, ...]
    budget: int = 0  # An evaluation's steps on each level.
    seconds: float | None = None  # And its time limit.

    @property
    def is_standard(self) -> bool:
        """Whether the scores can stand beside published ones."""
        is_changed = any(rules.is_changed for rules in self.rules)
        return self.episode_limit == MAX_EPISODE_STEPS and not is_changed


@dataclass(frozen=True)
class Row:
    group: Group
    agent: str
    label: str
    colour: str
    differences: dict[str, str]
    conditions: Conditions
    training: str  # Its training budget, in words. Rows are ranked together only if it is equal.

    @property
    def episodes(self) -> pd.DataFrame:
        return self.group.episodes

    def flags_on(self, levels: Collection[Level]) -> Counter[str]:
        """Each reason why its scores may mislead, and on how many of these levels."""
        return Counter(flag for level in levels for flag in self.group.flags.get(level, ()))

    @property
    def labelled_group(self) -> Group:
        return replace(self.group, name=self.label)


class _Facts(NamedTuple):
    recipe: Recipe
    conditions: Conditions
    training: str


def make_rows(runs: Sequence[Group], evaluations: Sequence[Group]) -> tuple[list[Row], list[Row]]:
    facts = [*map(_of_runs, runs), *map(_of_evaluations, evaluations)]
    namings = name_rows([each.recipe for each in facts])
    is_run = [True] * len(runs) + [False] * len(evaluations)
    groups = [*runs, *evaluations]
    namesakes: dict[tuple[str, bool, int], list[Group]] = {}
    for group, kind, each, naming in zip(groups, is_run, facts, namings, strict=True):
        namesakes.setdefault((naming.label, kind, each.conditions.budget), []).append(group)
    rows: list[Row] = []
    colours: dict[str, str] = {}
    for group, kind, each, (label, differences) in zip(groups, is_run, facts, namings, strict=True):
        if len(others := namesakes[label, kind, each.conditions.budget]) > 1:
            label = f"{label} ({group.name})"  # No setting tells them apart.
            differences = differences | _differing_files(group, others)
        ink = colours.setdefault(label, colour(len(colours)))
        agent = each.recipe.agent
        rows.append(Row(group, agent, label, ink, differences, each.conditions, each.training))
    return rows[: len(runs)], rows[len(runs) :]


def played_levels(episodes: pd.DataFrame) -> frozenset[Level]:
    return frozenset(map(Level, episodes.game, episodes.state))


def _differing_files(group: Group, others: Sequence[Group]) -> dict[str, str]:
    own, *theirs = (fingerprints.with_package_as_one(each.made_by) for each in (group, *others))
    return {name: own[name][-8:] for each in theirs for name in fingerprints.differing(own, each)}


def _of_runs(group: Group) -> _Facts:
    trainings = [training for result in group.results for training in result.trainings]
    record, settings = RunFolder(group.folders[0]).read_provenance(), trainings[0].settings
    limit = settings.get(_EPISODE_LIMIT, MAX_EPISODE_STEPS)
    conditions = Conditions(group.results[0].levels, limit, _rules(record))
    training = _budget(trainings) if all(each.steps for each in trainings) else UNKNOWN
    return _Facts(Recipe(record["agent"], group.label, settings, {}), conditions, training)


def _of_evaluations(group: Group) -> _Facts:
    trainings = [training for result in group.results for training in result.trainings]
    record = ScoreFolder(group.folders[0]).read_record()
    terms = record["terms"]
    test = {key: value for key, value in terms.items() if "." in key and key != _BUDGET}
    test |= flat_settings({"agent_params": terms.get("agent_params")})
    if not terms["checkpoints"]:
        test["checkpoint"], training = "none", NO_TRAINING
    elif trainings:
        test["checkpoint"] = "+".join(dict.fromkeys(each.checkpoint for each in trainings))
        training = _budget(trainings)
    else:
        training = UNKNOWN
    recipe = Recipe(terms["agent"], group.label, trainings[0].settings if trainings else {}, test)
    limits = terms[_EPISODE_LIMIT], _rules(record), terms[_BUDGET], terms.get("seconds")
    return _Facts(recipe, Conditions(group.results[0].levels, *limits), training)


def _budget(trainings: Iterable[Training]) -> str:
    (low, unit), *others = sorted({training.budget for training in trainings})
    if not others:
        return f"{low:,.0f} {unit}"
    high, high_unit = others[-1]
    return f"{low:,.0f} {unit} to {high:,.0f} {high_unit}"


def _rules(record: Mapping[str, Any]) -> tuple[Rules, ...]:
    """The first release recorded no scenarios."""
    scenarios = {game: record.get("scenarios", {}).get(game, {}) for game in record["roms"]}
    return tuple(
        Rules(
            game,
            rom["sha1"],
            scenarios[game].get("sha1", ""),
            bool(rom["stand_in"] or scenarios[game].get("own_files")),
        )
        for game, rom in sorted(record["roms"].items())
    )
