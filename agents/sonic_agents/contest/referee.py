"""The referee: it holds the game, counts the budget and keeps the scores."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from sonic_agents.contest.contestant import BudgetSpent, ResetError
from sonic_agents.envs.pads import controls_of


class Budget(NamedTuple):
    """It is spent when any part is. A reset counts as a step, and the clock starts at the first."""

    steps: float = math.inf
    seconds: float = math.inf
    episodes: float = math.inf


class Finished(NamedTuple):
    score: float
    length: int
    seconds: float


class Referee:
    """Runs `game` for one contestant, who may not end an episode early.

    Attributes:
        on_step: called after each step that the budget pays for.
        on_episode: called with each episode as it ends.
    """

    def __init__(self, game: gym.Env, budget: Budget, seed: int | None = None) -> None:
        self.observation_space, self.action_space = game.observation_space, game.action_space
        self.buttons = getattr(game.unwrapped, "buttons", None)
        self.controls = controls_of(game)
        self.pays_distance: bool = getattr(game.unwrapped, "pays_distance", True)
        self.budget, self.steps, self.episodes = budget, 0, 0
        self.on_step: Callable[[], None] = lambda: None
        self.on_episode: Callable[[Finished], None] = lambda _: None
        self._game, self._seed = game, seed
        self._started: float | None = None
        self._playing = False

    @property
    def seconds(self) -> float:
        return 0.0 if self._started is None else time.monotonic() - self._started

    def check_budget(self) -> None:
        if self.steps >= self.budget.steps or self.episodes >= self.budget.episodes:
            raise BudgetSpent
        if self.seconds >= self.budget.seconds:
            raise BudgetSpent(out_of_time=True)

    def reset(self) -> np.ndarray:
        self.check_budget()
        if self._playing:
            raise ResetError("The contest forbids a reset in the middle of an episode.")
        if self._started is None:
            self._started = time.monotonic()
        frame: np.ndarray = self._game.reset(seed=None if self.steps else self._seed)[0]
        self._playing, self._score, self._length = True, 0.0, 0
        self._count_step()
        return frame

    def step(self, action: Any) -> tuple[np.ndarray, float, bool]:
        self.check_budget()
        if not self._playing:
            raise ResetError("No episode is running: reset before the next step.")
        frame, reward, terminated, truncated, _ = self._game.step(action)
        self._score += float(reward)
        self._length += 1
        self._playing = not (terminated or truncated)
        if not self._playing:
            self.episodes += 1
            self.on_episode(Finished(self._score, self._length, self.seconds))
        self._count_step()
        return frame, float(reward), not self._playing

    def close(self, fault: str | None = None) -> None:
        self._game.close()

    def _count_step(self) -> None:
        self.steps += 1
        self.on_step()
