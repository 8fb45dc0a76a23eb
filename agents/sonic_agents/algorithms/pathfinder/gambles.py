"""When the plan is getting him nowhere, he sometimes tries a move that cannot be foreseen."""

from collections.abc import Sequence

import numpy as np

from sonic_agents.algorithms.pathfinder.player import Step
from sonic_agents.algorithms.pathfinder.repertoire import Repertoire

_PATIENCE = 48  # Steps in which he has not got far, and since his last gamble.
_FAR = 10  # Steps at his top speed.
_SLOW = 0.25  # Of his top speed.
_STRIDE = 4  # Steps between the places of his trail that are looked at.


class Gambles:
    def __init__(self, repertoire: Repertoire, rng: np.random.Generator) -> None:
        self._repertoire, self._rng, self._last = repertoire, rng, 0

    def begin_episode(self) -> None:
        self._last = 0

    def draw(self, trail: Sequence[Step], top_speed: float) -> int | None:
        """A move's chance is its appeal, so they die out where they do not pay."""
        if len(trail) < self._last + _PATIENCE:
            return None
        if abs(trail[-1].place.speed) > _SLOW * top_speed:
            return None
        places = [step.place[:2] for step in trail[-_PATIENCE::_STRIDE]]
        if np.ptp(places, axis=0).max() > _FAR * top_speed:
            return None
        self._last, first = len(trail), self._repertoire.improvising
        totals = self._repertoire.appeals()[first:].cumsum()
        drawn = int(totals.searchsorted(self._rng.random() * max(1.0, totals[-1])))
        return first + drawn if drawn < len(totals) else None
