"""Waiting before a deadly place, for the moment at which its platform or its trap is right.

A game may start such a thing's timer when the camera nears it. So a wait is counted from the step
at which the episode first comes that near. Each wait is an arm of a bandit, and so is not waiting.
"""

from dataclasses import dataclass

import numpy as np

_DEATHS = 5  # In one place, after which waits are tried.
_SAME_PLACE = 160  # Pixels.
_BEFORE = 48  # Pixels before the start of a fatal move, at which he waits.
_BEYOND = 100  # Pixels past the deaths, at which he has got through.
_SHORTEST = 8  # Steps. He needs them to stop.
_LIKENESS = 0.3  # Of the results of two waits that are next to each other.
_UNTRIED = 0.2, 0.35  # The least and the most that an untried wait is expected to get through.
_WAIT_COST = 0.25  # What any wait takes from its chance of success. It may spoil a run-up.


@dataclass(eq=False)
class _Peril:
    begin: float  # x
    end: float
    results: np.ndarray  # (waits, 2): got through, and died.
    deaths: int = 0
    wait: int | None = None  # The one that this episode is trying.
    is_met: bool = False  # In this episode.


class Timing:
    def __init__(self, count: int, longest: int, rng: np.random.Generator) -> None:
        self._waits = np.r_[0, np.linspace(longest, min(longest, _SHORTEST), count)[::-1]].round()
        self._perils: list[_Peril] = []
        self._rng = rng

    def begin_episode(self) -> None:
        for peril in self._perils:
            peril.wait, peril.is_met = None, False

    def wait_at(self, x: float, next_x: float) -> int:
        """The steps to wait, before a move from `x` to `next_x`."""
        for peril in self._perils:
            if peril.wait is not None and x > peril.end + _BEYOND:
                peril.results[peril.wait, 0] += 1
                peril.wait = None
            if not peril.is_met and next_x >= peril.begin:
                peril.is_met, peril.wait = True, 0
                if peril.deaths >= _DEATHS and x < peril.end:
                    peril.wait = self._draw(peril)
                    return int(self._waits[peril.wait])
        return 0

    def note_death(self, start_x: float, x: float) -> None:
        """The fatal move began at `start_x`, and he died at `x`."""
        near = (p for p in self._perils if p.begin <= x < p.end + _SAME_PLACE)
        if (peril := next(near, None)) is None:
            peril = _Peril(min(start_x, x) - _BEFORE, x, np.zeros((len(self._waits), 2)), wait=0)
            self._perils.append(peril)
        peril.deaths += 1
        peril.end = max(peril.end, min(x, peril.begin + 4 * _SAME_PLACE))
        if peril.wait is not None:
            peril.results[peril.wait, 1] += 1

    def _draw(self, peril: _Peril) -> int:
        """Thompson sampling. An untried wait is expected to do about as well as the others have."""
        results = peril.results.copy()
        results[2:] += _LIKENESS * peril.results[1:-1]
        results[1:-1] += _LIKENESS * peril.results[2:]
        passed, died = peril.results.sum(0)
        rate = np.clip((passed + 1) / (passed + died + 2), *_UNTRIED)
        chances = self._rng.beta(results[:, 0] + 3 * rate, results[:, 1] + 3 * (1 - rate))
        return int((chances - _WAIT_COST * (self._waits > 0)).argmax())
