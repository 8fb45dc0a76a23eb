"""A sweep's combinations in the order of their scores, and ranking.csv."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sonic_agents.contest.scores import Mean, Score, level_means, mean_of
from sonic_agents.files import keep_copy, write_whole
from sonic_agents.runs.tables import format_rows
from sonic_agents.sweeps.space import Combination, shown


class Ranked(NamedTuple):
    """A combination, with the mean over seeds of its held-out score. One that failed has none."""

    combination: Combination
    score: Mean
    problem: str = ""


def mean_over_seeds(seeds: Sequence[Sequence[Score]]) -> Mean:
    """The report's mean score, with its standard error over seeds.

    Where a seed finished no episode of a level, the other seeds' mean stands in. Leaving the level
    out would raise that seed's score if the level is hard, and lower it if the level is easy.
    """
    levels = level_means([row for rows in seeds for row in rows])
    return mean_of(
        mean_of(levels[row.key[0]].value if row.score is None else row.score for row in rows).value
        for rows in seeds
        if any(row.score is not None for row in rows)
    )


def write_ranking(path: Path, keys: Sequence[str], results: Iterable[Ranked]) -> list[Ranked]:
    """Returns them best first."""

    def order(result: Ranked) -> float:
        return math.inf if result.score.value is None else -result.score.value

    ranking = sorted(results, key=order)
    header = ["rank", *keys, "score", "standard_error", "seeds", "problem"]
    rows = [
        [rank, *map(_cell, result.combination.values()), *result.score, result.problem]
        for rank, result in enumerate(ranking, 1)
    ]
    text = format_rows([header, *rows]).encode()
    if path.exists() and path.read_bytes() != text:
        keep_copy(path, "earlier")
    write_whole(path, text)
    return ranking


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts as a formula does."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value if isinstance(value, int | float) else shown(value)
