"""Scores to read an agent's against: random play, and the best that is known."""

from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from statistics import fmean

from sonic_agents.errors import UserError
from sonic_agents.games.catalog import CONTEST_GAMES, PRACTICE_GAMES, Catalog, Level
from sonic_agents.runs.saved_tables import Row, read_table

FILE_NAME = "references.csv"  # In a game's folder. A `state` may hold *, for many levels.
RANDOM, BEST, LIMIT = "random play", "known best", "the highest possible"
_KINDS = {"state": str, "random": float | None, "best": float | None}
_HIGHEST_SCORE = 10_000.0  # The whole width, and the whole bonus for speed.
_PAYS_FOR_DISTANCE = (*CONTEST_GAMES, *PRACTICE_GAMES)

Lines = Mapping[str, float]  # Scores by what they are.


def pays_for_distance(game: str) -> bool:
    """By its name alone, so that a report needs none of its games."""
    return game.startswith(tuple(name.partition("-")[0] for name in _PAYS_FOR_DISTANCE))


class References:
    """`measured` has the scores of `random`, by level, from the report's own evaluations."""

    def __init__(self, measured: Mapping[Level, float]) -> None:
        self._measured = measured
        self._tables: dict[str, Sequence[Row]] = {}

    def lines(self, levels: Collection[Level]) -> Lines:
        """Means over the levels. A line is left out unless every level has a score for it."""
        scores = {
            RANDOM: [self._measured.get(level, self._stored(level, "random")) for level in levels],
            BEST: [self._stored(level, "best") for level in levels],
        }
        known = {name: [s for s in each if s is not None] for name, each in scores.items()}
        lines = {name: fmean(each) for name, each in known.items() if len(each) == len(levels)}
        if BEST not in lines and all(pays_for_distance(level.game) for level in levels):
            lines[LIMIT] = _HIGHEST_SCORE
        return lines

    def _stored(self, level: Level, column: str) -> float | None:
        if level.game not in self._tables:
            try:
                path = Catalog().game(level.game).file(FILE_NAME)
            except UserError:  # The game is not on this machine.
                path = None
            self._tables[level.game] = read_table(path, _KINDS).rows if path else []
        rows = self._tables[level.game]
        return next((row[column] for row in rows if fnmatchcase(level.state, row["state"])), None)
