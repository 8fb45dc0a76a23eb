"""At test time, which skill to play: Q-learning on a table of places and skills."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sonic_agents.agent import Arrays

DISCOUNT = 0.9  # For each turn.
_SLOWEST_RATE = 0.3  # A value follows those after it, which keep changing.


class Turn(NamedTuple):
    """One skill, played for some decisions. A place is a stretch of the episode's reward so far."""

    place: int
    skill: int
    reward: float
    next_place: int | None  # None if the game ended the episode.


class Chooser:
    """It tries each skill once, in `order`, and then takes the best in each place."""

    def __init__(self, order: Sequence[int]) -> None:
        self._order = list(order)
        self._turns, self._totals = np.zeros((2, len(order)))  # Of each skill, in all places.
        self._table: dict[int, np.ndarray] = {}  # By place: each skill's value, and its updates.

    def choose(self, place: int) -> int:
        untried = (skill for skill in self._order if not self._turns[skill])
        return next(untried, max(self._order, key=self.values(place).__getitem__))

    def values(self, place: int) -> np.ndarray:
        """A skill that is new to the place is worth its mean reward, and then the place's value.

        So it is tried only where the known skills do badly. A new place is worth the best skill's
        mean reward at every turn.
        """
        means = self._totals / np.maximum(self._turns, 1)
        values, updates = self._table.get(place, np.zeros((2, len(means))))
        later = values[updates > 0].max() if updates.any() else means.max() / (1 - DISCOUNT)
        return np.where(updates, values, means + DISCOUNT * later)

    def learn(self, turn: Turn) -> None:
        self._turns[turn.skill] += 1
        self._totals[turn.skill] += turn.reward
        self.back_up(turn)

    def back_up(self, turn: Turn) -> None:
        """Q(place, skill) moves towards reward + DISCOUNT max Q(next place)."""
        later = 0.0 if turn.next_place is None else self.values(turn.next_place).max()
        values, updates = self._table.setdefault(turn.place, np.zeros((2, len(self._order))))
        updates[turn.skill] += 1
        rate = max(1 / updates[turn.skill], _SLOWEST_RATE)
        values[turn.skill] += rate * (turn.reward + DISCOUNT * later - values[turn.skill])

    def get_state(self) -> Arrays:
        table = {str(place): entry.copy() for place, entry in self._table.items()}
        return {"skills": np.stack([self._turns, self._totals]), **table}

    def set_state(self, arrays: Arrays) -> None:
        self._turns, self._totals = arrays["skills"].copy()
        self._table = {int(key): entry.copy() for key, entry in arrays.items() if key != "skills"}
