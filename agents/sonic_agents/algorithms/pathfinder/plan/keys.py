"""Where the switch of one door may be, by Bayes' rule.

Each time that he comes to the door is a test. If it is open, the switch is among the spots that he
has been to in the episode. If it is shut, the switch is probably among the others.
"""

import numpy as np

from sonic_agents.algorithms.pathfinder.plan.graph import MOST_SPOTS

# How likely a result is, if the switch is at a spot where he has been, near one, or elsewhere.
AT, NEAR, ELSEWHERE = range(3)
_SHUT, _OPEN = np.array([0.1, 0.5, 1.0]), np.array([1.0, 0.4, 0.03])
_NO_SWITCH = 0.15  # The odds, at first, that it opens in some other way, and half of the time.
_CERTAIN = 1e100  # Odds that are kept from overflowing.
_STILL_SHUT = 0.8  # The chance that such a wall stops him again, in the same episode.


class Keys:
    """`nearness` is always by spot: AT, NEAR or ELSEWHERE, so far in the episode.

    Attributes:
        chances: by spot, of being the switch's, if there is one.
        is_likely: whether there is thought to be one.
    """

    def __init__(self) -> None:
        self._odds, self._no_switch, self._has_opened = np.ones(MOST_SPOTS), _NO_SWITCH, False
        self.chances, self.is_likely = np.zeros(0), False
        self.begin_episode()

    def begin_episode(self) -> None:
        self._tested = np.full(MOST_SPOTS, ELSEWHERE)

    def note_shut(self, nearness: np.ndarray) -> None:
        """A spot counts once in an episode, however often he tries the door."""
        nearness = _padded(nearness)
        self._odds *= _SHUT[nearness] / _SHUT[self._tested]
        self._no_switch *= 0.5 if (self._tested == ELSEWHERE).all() else _STILL_SHUT
        self._tested = nearness

    def note_open(self, nearness: np.ndarray) -> None:
        is_stale = self._tested == AT  # It was still shut after he had been there.
        self._odds *= _OPEN[np.where(is_stale, NEAR, _padded(nearness))]
        self._no_switch, self._has_opened = self._no_switch / 2, True

    def doubt(self, spots: np.ndarray, share: float) -> None:
        self._odds[spots] *= share

    def weigh(self, priors: np.ndarray) -> None:
        weights = self._odds[: len(priors)] * priors / priors.sum()
        self.chances = weights / weights.sum()
        self.is_likely = self._has_opened and weights.sum() > self._no_switch
        scale = self._odds.max()  # Only their ratio matters.
        self._odds, self._no_switch = self._odds / scale, min(self._no_switch / scale, _CERTAIN)

    def chance_pressed(self, is_visited: np.ndarray) -> float:
        """Since the last test."""
        count = len(self.chances)
        return float(self.chances[is_visited[:count] & (self._tested[:count] != AT)].sum())


def _padded(nearness: np.ndarray) -> np.ndarray:
    return np.pad(nearness, (0, MOST_SPOTS - len(nearness)), constant_values=ELSEWHERE)
