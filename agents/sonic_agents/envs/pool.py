"""Wrapped environments in parallel, one emulator process each, with NumPy alone."""

import logging
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.params import EnvParams
from sonic_agents.games.catalog import Level, child_environment
from sonic_agents.processes import Child, ChildError

logger = logging.getLogger(__name__)

STEP_SECONDS = 60.0  # A step takes milliseconds, so a process this late is frozen.
MAX_FAILURES = 3  # Of one environment, with no episode finished in between.


class Episode(NamedTuple):
    level: Level
    score: float
    length: int


class PoolStep(NamedTuple):
    """One step of every environment. The arrays are the caller's to keep."""

    observations: np.ndarray  # (envs, height, width, channels); after an end, the next episode's
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    final_observations: dict[int, np.ndarray]  # by environment, where an episode ended
    episodes: list[Episode]
    steps: np.ndarray  # of the game: `action_repeat`, or fewer at an episode's end


class EnvPool:
    """`size` environments on levels drawn from a list. Each restarts when its episode ends.

    The bonuses are counted here and not in the processes: a level then has one table, the counts
    do not depend on which process was quicker, and they outlast a process that dies. Such a process
    is replaced; its episode is truncated at its last frame and is not scored.
    """

    def __init__(self, levels: Sequence[Level], params: EnvParams, size: int) -> None:
        self.size, self.params = size, params
        self.exploration = Exploration(params.bonuses)
        self._arguments = {"levels": list(levels), "params": params.model_dump(mode="json")}
        self._shape = (2, *params.observation_shape)  # The current frames, and an episode's last.
        self._children = [self._spawn() for _ in range(size)]
        self._failures = [0] * size

    def __enter__(self) -> "EnvPool":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pids(self) -> list[int]:
        return [child.process.pid for child in self._children]

    def reset(self, seed: int | None = None) -> np.ndarray:
        self._seeds = np.random.default_rng(seed)
        for child in self._children:
            child.send("reset", self._next_seed())
        for index, child in enumerate(self._children):
            try:
                child.receive()
            except ChildError as error:
                self._replace(index, error)
        self._observations = np.stack([self._frames(index)[0] for index in range(self.size)])
        return self._observations.copy()

    def step(self, actions: Sequence[int] | np.ndarray) -> PoolStep:
        self.send(actions)
        return self.receive()

    def send(self, actions: Sequence[int] | np.ndarray) -> None:
        """The first half of `step`. The caller may work while the emulators do."""
        for child, action in zip(self._children, actions, strict=True):
            child.send("step", int(action))

    def receive(self) -> PoolStep:
        step = PoolStep(
            np.empty_like(self._observations),
            np.zeros(self.size, np.float32),
            np.zeros(self.size, bool),
            np.zeros(self.size, bool),
            {},
            [],
            np.ones(self.size, int),
        )
        for index, child in enumerate(self._children):
            try:
                self._record(step, index, child.receive(STEP_SECONDS))
            except ChildError as error:
                self._replace(index, error)
                step.truncated[index] = True
                step.final_observations[index] = self._observations[index].copy()
            step.observations[index] = self._frames(index)[0]
        self._observations[:] = step.observations
        return step

    def close(self) -> None:
        for child in self._children:
            child.close()

    def _record(self, step: PoolStep, index: int, reply: list[Any]) -> None:
        reward, terminated, truncated, names, score, length, step.steps[index] = reply
        level, observation = Level(*names), self._frames(index)[0]
        if terminated or truncated:
            observation = step.final_observations[index] = self._frames(index)[1].copy()
            step.episodes.append(Episode(level, score, length))
            step.terminated[index], step.truncated[index] = terminated, truncated
            self._failures[index] = 0
        newest = observation[..., -self.params.frame_shape[2] :]
        step.rewards[index] = reward + self.exploration.visit(str(level), score, newest)

    def _replace(self, index: int, error: ChildError) -> None:
        while self._failures[index] < MAX_FAILURES:
            self._failures[index] += 1
            logger.warning("%s Starting another.", error)
            self._children[index].close()
            self._children[index] = self._spawn()
            try:
                self._children[index].call("reset", self._next_seed())
                return
            except ChildError as next_error:
                error = next_error
        raise ChildError(
            f"{error} So did {MAX_FAILURES} before it, with no episode finished. "
            "Check the free memory, and the ROMs with: sonic-agents doctor"
        )

    def _spawn(self) -> Child:
        worker = "sonic_agents.envs.pool_worker:PoolWorker"
        return Child(worker, self._arguments, math.prod(self._shape), child_environment())

    def _frames(self, index: int) -> np.ndarray:
        return self._children[index].memory.reshape(self._shape)

    def _next_seed(self) -> int:
        return int(self._seeds.integers(2**63))
