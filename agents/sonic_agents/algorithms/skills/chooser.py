"""At test time, which skill to play: a table of places and skills, learnt from the reward."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sonic_agents.agent import Arrays
from sonic_agents.games.rules import is_finish

DISCOUNT = 0.95  # For each turn.
PATIENCE = 16  # Turns.
_LEAST_HOPE = 0.04  # An untried skill's lowest value, so that a place's last resort is tried too.
_SLOWEST_RATE = 0.2  # An outcome depends on the choices after it, which keep changing.


class _Choice(NamedTuple):
    place: int
    skill: int
    total: float  # The episode's reward before it.
    turn: int


class Chooser:
    """It tries each skill once, in `order`, and then takes the best in each place.

    A place is a stretch of `place_width` of the episode's reward so far. A choice is judged by how
    soon that reward has risen by `goal`. Standing still is then as bad as dying, whereas a cost for
    death would make it look safe.

    A turn is the play of one choice, and a speed is the reward for each turn.
    """

    def __init__(self, order: Sequence[int], place_width: float, goal: float) -> None:
        self._order, self._place_width, self._goal = list(order), place_width, goal
        self._turns, self._totals = np.zeros((2, len(order)))  # Of each skill, in all places.
        self._table: dict[int, np.ndarray] = {}  # By place: each skill's value, and its updates.
        self.begin_episode()

    def begin_episode(self) -> None:
        self._waiting: list[_Choice] = []
        self._total, self._turn = 0.0, 0
        self._farthest, self._farthest_turn = 0, 0

    @property
    def place(self) -> int:
        return math.floor(self._total / self._place_width)

    @property
    def is_stuck(self) -> bool:
        return self._turn - self._farthest_turn >= PATIENCE

    def choose(self) -> int:
        untried = (skill for skill in self._order if not self._turns[skill])
        values, speeds = self.values(self.place), self._speeds()
        return next(untried, max(self._order, key=lambda skill: (values[skill], speeds[skill])))

    def values(self, place: int) -> np.ndarray:
        """A skill that is new to the place has its hope: the worth of its speed in all places."""
        hopes = [max(self._worth(speed), _LEAST_HOPE) for speed in self._speeds()]
        values, updates = self._table.get(place, np.zeros((2, len(hopes))))
        return np.where(updates, values, hopes)

    def learn(self, skill: int, reward: float, terminated: bool, truncated: bool) -> None:
        """After each turn. A choice waits to be judged until its outcome is known."""
        choices = [*self._waiting, _Choice(self.place, skill, self._total, self._turn)]
        self._turns[skill] += 1
        self._totals[skill] += reward
        self._total, self._turn, self._waiting = self._total + reward, self._turn + 1, []
        if self.place > self._farthest:
            self._farthest, self._farthest_turn = self.place, self._turn
        for choice in choices:
            gain, turns = self._total - choice.total, self._turn - choice.turn
            if terminated and is_finish(self._total):
                gain = max(gain, self._goal)
            if terminated and gain < self._goal:
                self._judge(choice, 0.0)
            elif gain >= self._goal or turns == PATIENCE or truncated:
                self._judge(choice, self._worth(gain / turns))
            else:
                self._waiting.append(choice)

    def get_state(self) -> Arrays:
        table = {str(place): entry.copy() for place, entry in self._table.items()}
        return {"skills": np.stack([self._turns, self._totals]), **table}

    def set_state(self, arrays: Arrays) -> None:
        self._turns, self._totals = arrays["skills"].copy()
        self._table = {int(key): entry.copy() for key, entry in arrays.items() if key != "skills"}

    def _speeds(self) -> np.ndarray:
        return self._totals / np.maximum(self._turns, 1)

    def _worth(self, speed: float) -> float:
        """DISCOUNT to the power of the turns that the goal takes, at so much reward a turn.

        Going backwards is worth as much below 0.
        """
        return math.copysign(DISCOUNT ** (self._goal / abs(speed)), speed) if speed else 0.0

    def _judge(self, choice: _Choice, worth: float) -> None:
        """A mean of the hope and the first outcomes, and later a moving average."""
        old = self.values(choice.place)[choice.skill]
        values, updates = self._table.setdefault(choice.place, np.zeros((2, len(self._order))))
        updates[choice.skill] += 1
        rate = max(1 / (updates[choice.skill] + 1), _SLOWEST_RATE)
        values[choice.skill] = old + rate * (worth - old)
