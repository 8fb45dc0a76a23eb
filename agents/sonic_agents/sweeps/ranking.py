"""A sweep's combinations in the order of their scores, and ranking.csv."""

import logging
import math
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sonic_agents.evaluation.scores import Mean, Score, level_means, mean_of
from sonic_agents.games.catalog import Level
from sonic_agents.machine.files import keep_copy, require_inside, write_whole
from sonic_agents.runs.tables import format_rows
from sonic_agents.sweeps.space import Combination, shown

logger = logging.getLogger(__name__)


class Outcome(NamedTuple):
    combination: Combination
    seeds: Sequence[Sequence[Score]]  # Empty if it diverged.
    flags: Sequence[str]

    def level_scores(self) -> dict[Level, float]:
        """Of the levels on which an episode ended."""
        means = level_means([row for rows in self.seeds for row in rows])
        return {level: mean.value for level, mean in means.items() if mean.value is not None}


class Ranked(NamedTuple):
    """A combination, with the mean over seeds of its held-out score. One that failed has none."""

    combination: Combination
    score: Mean
    problem: str
    levels: int  # Those that the score covers.
    flags: Sequence[str]


class RelativeScores:
    """Scores for a search, which compare even where an outcome lacks some levels.

    Each level counts by how far it is above the first score that it got.
    """

    def __init__(self) -> None:
        self._first: dict[Level, float] = {}

    def __call__(self, outcome: Outcome) -> float | None:
        scores = outcome.level_scores().items()
        return mean_of(score - self._first.setdefault(at, score) for at, score in scores).value


def rank(outcomes: Sequence[Outcome], levels: Collection[Level]) -> list[Ranked]:
    """Best first, by the mean over the levels on which an episode of every combination ended."""
    played = [set(outcome.level_scores()) for outcome in outcomes]
    common = set(levels).intersection(*filter(None, played))
    if missing := len(set(levels)) - len(common):
        logger.warning(
            "On %d of the %d held-out levels, a combination has no episode that ended. Those "
            "levels are left out of every score. To rank on them all, give more --eval-steps.",
            *(missing, len(set(levels))),
        )
    ranking = []
    for (combination, seeds, flags), own in zip(outcomes, played, strict=True):
        score = mean_over_seeds([[row for row in rows if row.key[0] in common] for rows in seeds])
        problems = {"diverged": seeds, "no episode ended": own, "no level in common": common}
        problem = next((name for name, needed in problems.items() if not needed), "")
        ranking.append(Ranked(combination, score, problem, 0 if problem else len(common), flags))
    return sorted(
        ranking, key=lambda row: math.inf if row.score.value is None else -row.score.value
    )


def mean_over_seeds(seeds: Sequence[Sequence[Score]]) -> Mean:
    """The report's mean score, with its standard error over seeds.

    Where no episode of a seed ended on a level, the other seeds' mean stands in. Leaving the level
    out would raise that seed's score if the level is hard, and lower it if the level is easy.
    """
    levels = level_means([row for rows in seeds for row in rows])
    return mean_of(
        mean_of(levels[row.key[0]].value if row.score is None else row.score for row in rows).value
        for rows in seeds
        if any(row.score is not None for row in rows)
    )


def write_ranking(path: Path, keys: Sequence[str], ranking: Sequence[Ranked]) -> None:
    header = ["rank", *keys, "score", "standard_error", "seeds", "problem", "levels", "flags"]
    rows = [
        [place, *map(_cell, values.values()), *score, problem, levels, "; ".join(flags)]
        for place, (values, score, problem, levels, flags) in enumerate(ranking, 1)
    ]
    text = format_rows([header, *rows]).encode()
    if require_inside(path, path.parent).exists() and path.read_bytes() != text:
        keep_copy(path, "earlier")
    write_whole(path, text)


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts as a formula does."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value if isinstance(value, int | float) else shown(value)
