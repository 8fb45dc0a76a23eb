"""Go-Explore's archive (Ecoffet et al. 2021): the best known way to each cell."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

_CELL_BYTES = 500  # About what a cell takes in memory, beside its route.
_DELAY_COST = 0.2  # Of the best route's pace: what each decision takes from a cell's rank.


@dataclass(slots=True)
class Way:
    """A route from the level's start, with one byte for each action, and its score."""

    route: bytes
    score: float
    tries: int = 0  # How often the search has gone on from its cell.
    visits: int = 0  # How often play has come back to its cell.


class Archive:
    """It keeps within `max_bytes` by forgetting the cells of lowest rank."""

    def __init__(self, max_bytes: int) -> None:
        self._ways: dict[Hashable, Way] = {}
        self._max_bytes, self._bytes = max_bytes, 0

    def __len__(self) -> int:
        return len(self._ways)

    def offer(self, cell: Hashable, route: bytes, score: float) -> bool:
        """Keep a route if it is the shortest to its cell. Returns whether the cell is new."""
        if (known := self._ways.get(cell)) is None:
            self._ways[cell] = Way(route, score)
            self._bytes += _CELL_BYTES + len(route)
            if self._bytes > self._max_bytes:
                self._forget_half()
            return True
        known.visits += 1
        if len(route) < len(known.route):
            self._bytes -= len(known.route) - len(route)
            known.route, known.score = route, score
        return False

    def choose(self, count: int, among: int, rng: np.random.Generator) -> list[Way]:
        """Seldom tried or visited cells, each among the best k for some k up to `among`."""
        ranked = [way for _, way in self._ranked()]
        tries, visits = np.array([(way.tries, way.visits) for way in ranked], float).T
        chosen = []
        for k in np.ceil(min(among, len(ranked)) * (1 - rng.random(count))).astype(int):
            weights = 1 / ((1 + tries[:k]) * np.sqrt(1 + visits[:k]))
            index = rng.choice(k, p=weights / weights.sum())
            tries[index] += 1
            ranked[index].tries += 1
            chosen.append(ranked[index])
        return chosen

    def _ranked(self) -> list[tuple[Hashable, Way]]:
        """Best first. A slow route ranks lower, since a level has a time limit."""
        best = max(self._ways.values(), key=lambda way: way.score)
        cost = _DELAY_COST * max(0.0, best.score) / max(1, len(best.route))
        return sorted(
            self._ways.items(), key=lambda item: cost * len(item[1].route) - item[1].score
        )

    def _forget_half(self) -> None:
        self._ways = dict(self._ranked()[: len(self._ways) // 2 + 1])
        self._bytes = sum(_CELL_BYTES + len(way.route) for way in self._ways.values())
