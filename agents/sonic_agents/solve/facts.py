"""Finding the bytes of RAM that record the state of the world: they change seldom, and stay."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_MOST_VALUES = 8  # A byte that takes more is a counter or a position.
_MOST_CHANGES = 256  # That are learned from one action. More mean that a scene is being loaded.
_MOST_HISTORIES = 4096  # To bound the memory, the oldest is forgotten beyond this.


class Fact(NamedTuple):
    """A byte of RAM has taken a value. That may mean that a door is open, or a coin is gone."""

    place: int
    value: int


class Change(NamedTuple):
    """What one action has done to the bytes that are still watched."""

    places: np.ndarray
    before: np.ndarray
    after: np.ndarray


class LastingBytes:
    """It watches every byte, until that has gone back to an earlier value or has taken many."""

    def __init__(self, size: int) -> None:
        self._is_watched = np.ones(size, bool)
        self._successors: dict[int, dict[int, set[int]]] = {}  # By place, and then by value.

    def __contains__(self, fact: Fact) -> bool:
        return bool(self._is_watched[fact.place])

    def changes(self, fact: Fact) -> int:
        """How many different changes its byte has been seen to make. A door's makes one."""
        return max(1, sum(map(len, self._successors.get(fact.place, {}).values())))

    def compare(self, before: np.ndarray, after: np.ndarray) -> Change | None:
        """Compare two copies of RAM. Nothing is learned, since the hero may be dying."""
        places = ((before != after) & self._is_watched).nonzero()[0][:_MOST_CHANGES]
        return Change(places, before[places], after[places]) if len(places) else None

    def learn(self, change: Change) -> Iterator[Fact]:
        """The facts that have come true with this change."""
        for place, old, new in zip(*(part.tolist() for part in change), strict=True):
            if not self._is_watched[place]:
                continue
            if place not in self._successors and len(self._successors) >= _MOST_HISTORIES:
                del self._successors[next(iter(self._successors))]
            successors = self._successors.setdefault(place, {})
            successors.setdefault(old, set()).add(new)
            successors.setdefault(new, set())
            if len(successors) > _MOST_VALUES or _leads_to(successors, new, old):
                self._is_watched[place] = False
                del self._successors[place]
            else:
                yield Fact(place, new)


def _leads_to(successors: dict[int, set[int]], start: int, goal: int) -> bool:
    """The only cycle that there can be passes through `goal`, so this ends."""
    return start == goal or any(_leads_to(successors, value, goal) for value in successors[start])
