"""The speed at which holding the pad stops making the hero faster, in pixels a step."""

import numpy as np

_SPEEDS = np.arange(0, 64.5, 0.5)
_ROUNDING = 1.5  # By which his speed may seem to change, since his x is a whole number.
_KICK = 8  # A larger gain is a spring's doing.
_HOPED_FOR, _SLOWEST = 1.25, 2.5  # Times his fastest run, and the least that is hoped for.
_FEWEST = 2  # Steps at a speed, after which he is taken to keep it.


class TopSpeed:
    def __init__(self) -> None:
        self._counts, self._gains, self._kept = np.zeros((3, len(_SPEEDS)))

    def note(self, before: float, after: float, is_in_air: bool) -> None:
        """A step with the pad along his way, on no slope. Many heroes gain nothing in the air."""
        index = min(round(before + after), len(_SPEEDS) - 1)
        self._kept[index] += abs(after - before) < _ROUNDING / 2 or not is_in_air
        if -_ROUNDING <= after - before <= _KICK and not is_in_air:  # Or something has struck him.
            self._counts[index] += 1
            self._gains[index] += after - before

    def estimate(self) -> float:
        """Below it he gains speed, and from it on he does not.

        Until he has kept a speed, it is taken to be above his fastest, so that he tries for more.
        """
        if not self._gains.any() and self._kept.max() >= _FEWEST:  # He needs no run-up.
            return float(_SPEEDS[max(int(self._kept.argmax()), 1)])
        weights = np.sqrt(self._counts)
        gains = self._gains / np.maximum(self._counts, 1)
        acceleration = max(0.0, float(gains @ weights / max(weights.sum(), 1)))
        gaining = _SPEEDS[((gains - acceleration / 2) * self._counts).cumsum().argmax()]
        hoped = max(gaining * _HOPED_FOR, gaining + gains.max(), _SLOWEST)
        kept = self._kept * (gaining < _SPEEDS) * (hoped >= _SPEEDS)
        return float(_SPEEDS[kept.argmax()] if kept.max() >= _FEWEST else hoped)
