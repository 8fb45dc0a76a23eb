"""A report's rows. Each has one label, one colour, and the conditions under which it played."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd
from pydantic import ValidationError

from sonic_agents.contest.scores import ScoreFolder
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Level
from sonic_agents.games.rules import MAX_EPISODE_STEPS
from sonic_agents.reports.folders import Group, listed_levels
from sonic_agents.reports.labels import Recipe, name_rows
from sonic_agents.reports.style import colour
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.history import Training, flat_settings, of_run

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
    counts = Counter(
        (naming.label, kind, each.conditions.budget)
        for naming, kind, each in zip(namings, is_run, facts, strict=True)
    )
    rows: list[Row] = []
    colours: dict[str, str] = {}
    for group, kind, each, (label, differences) in zip(
        [*runs, *evaluations], is_run, facts, namings, strict=True
    ):
        if counts[label, kind, each.conditions.budget] > 1:  # Only their folders tell them apart.
            label = f"{label} ({group.name})"
        ink = colours.setdefault(label, colour(len(colours)))
        agent = each.recipe.agent
        rows.append(Row(group, agent, label, ink, differences, each.conditions, each.training))
    return rows[: len(runs)], rows[len(runs) :]


def played_levels(episodes: pd.DataFrame) -> frozenset[Level]:
    return frozenset(map(Level, episodes.game, episodes.state))


def _of_runs(group: Group) -> _Facts:
    folders = [RunFolder(path) for path in group.folders]
    trainings, record = list(map(of_run, folders)), folders[0].read_provenance()
    settings = trainings[0].settings
    limit = settings.get(_EPISODE_LIMIT, MAX_EPISODE_STEPS)
    conditions = Conditions(frozenset(listed_levels(folders[0])), limit, _rules(record))
    training = _budget(trainings) if all(each.steps for each in trainings) else UNKNOWN
    return _Facts(Recipe(record["agent"], group.label, settings, {}), conditions, training)


def _of_evaluations(group: Group) -> _Facts:
    records = [ScoreFolder(path).read_record() for path in group.folders]
    try:
        trainings = [Training(**each) for record in records for each in record.get("trainings", ())]
    except (ValidationError, TypeError):
        raise UserError(f"The evaluation.json of {group.name} is damaged.") from None
    terms = records[0]["terms"]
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
    limits = terms[_EPISODE_LIMIT], _rules(records[0]), terms[_BUDGET], terms.get("seconds")
    return _Facts(recipe, Conditions(played_levels(group.episodes), *limits), training)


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
