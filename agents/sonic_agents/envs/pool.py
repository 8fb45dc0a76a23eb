"""Wrapped environments in parallel, one emulator process each, with NumPy alone."""

import logging
import math
import struct
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from sonic_agents.config.env import EnvParams
from sonic_agents.config.starts import StartParams
from sonic_agents.envs.curriculum import Curriculum, Start
from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.games.catalog import Level, child_environment
from sonic_agents.games.rules import FRAMES_PER_SECOND, FRAMES_PER_STEP
from sonic_agents.machine.forking import Forker
from sonic_agents.machine.processes import ChildError

logger = logging.getLogger(__name__)

STEP_SECONDS = 60.0  # A step takes milliseconds, so a process this late is frozen.
MAX_FAILURES = 3  # Of one environment, with no episode finished in between.
SKIP = -1  # In place of an action: that environment takes no step.
_SCREEN_BYTES = 8 << 20  # Untouched, and so free, until `render` is called.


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


class Mailbox:
    """The memory that the pool shares with one of its processes."""

    _RESULT = struct.Struct("d??dqq")  # reward, terminated, truncated, score, length, steps
    _HEADER = 64

    def __init__(self, memory: np.ndarray, shape: tuple[int, ...]) -> None:
        frames, self.screen = np.split(memory[self._HEADER :], [-_SCREEN_BYTES])
        self.observation, self.final_observation = frames.reshape(2, *shape)
        self.action, self._result = memory[:8].data.cast("q"), memory[24 : self._HEADER].data
        self.next_start = memory[8:24].view(np.int64)  # A `Start`.

    @classmethod
    def bytes_for(cls, shape: tuple[int, ...]) -> int:
        return cls._HEADER + 2 * math.prod(shape) + _SCREEN_BYTES

    def put_result(self, *values: object) -> None:
        self._RESULT.pack_into(self._result, 0, *values)

    def result(self) -> tuple[float, bool, bool, float, int, int]:
        return self._RESULT.unpack_from(self._result)


class EnvPool:
    """`size` environments on levels drawn from a list. Each restarts when its episode ends.

    The bonuses are counted here and not in the processes: a level then has one table, the counts
    do not depend on which process was quicker, and they outlast a process that dies. Such a process
    is replaced; its episode is truncated at its last frame and is not scored.

    `options` are further arguments for each `ContestEnv`. A `curriculum` chooses where episodes
    start. Those from a save state are not among a step's `episodes`.

    Attributes:
        levels: for each environment, its episode's level.
        starts: for each environment, its episode's level by name, and any variables at its start.
        statistics: by environment, Gymnasium's `r`, `l` and `t` of the episodes that just ended.
        variables: by environment, the game's variables after the last step, if `options` ask.
    """

    def __init__(
        self,
        levels: Sequence[Level],
        params: EnvParams,
        size: int,
        options: Mapping[str, Any] | None = None,
        curriculum: Curriculum | None = None,
    ) -> None:
        self.curriculum, self._chosen_starts = curriculum, [Start()] * size
        self.size, self.params, self.spaces = size, params, spaces_of(params)
        shape = self.spaces.observation_shape
        self.exploration = Exploration(params.bonuses)
        self.starts: list[dict[str, Any]] = [{} for _ in range(size)]
        self.statistics: dict[int, dict[str, float]] = {}
        self.variables: dict[int, dict[str, int]] = {}
        self._frames_per_step = (options or {}).get("frames_per_step", FRAMES_PER_STEP)
        arguments: dict[str, Any] = {
            "levels": list(levels),
            "params": params.model_dump(mode="json"),
            "options": dict(options or {}),
        }
        if curriculum:
            keys = set(StartParams.model_fields)
            arguments["starts"] = curriculum.params.model_dump(mode="json", include=keys)
            arguments["routes"] = curriculum.routes
        opener, memory_bytes = "sonic_agents.envs.pool_worker:open_game", Mailbox.bytes_for(shape)
        self._forker = Forker(opener, arguments, memory_bytes, child_environment())
        self._children = [self._forker.child() for _ in range(size)]
        self._mailboxes = [Mailbox(child.memory, shape) for child in self._children]
        self._failures, self._start_times = [0] * size, [0.0] * size
        self.options = dict(options or {})
        self.levels, self._is_closed = [levels[0]] * size, False
        self._awaited: set[int] = set()  # The environments that owe an answer.
        self._sent: deque[list[int]] = deque()  # The environments of each unanswered `send`.
        self._seeds = np.random.default_rng()  # For the processes that replace lost ones.
        self._observations = np.zeros((size, *shape), np.uint8)

    def __enter__(self) -> "EnvPool":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pids(self) -> list[int]:
        return [child.process.pid for child in self._children]

    @property
    def steps_per_second(self) -> float:
        """Of the game's own time."""
        return float(FRAMES_PER_SECOND / self._frames_per_step / self.params.action_repeat)

    def reset(self, seed: int | None = None) -> np.ndarray:
        """Restart every environment, with seeds that are drawn from `seed`."""
        self._seeds = np.random.default_rng(seed)
        return self._restart([self._next_seed() for _ in range(self.size)])

    def restart(
        self, seeds: Sequence[int | None], levels: Sequence[Level | None] = ()
    ) -> np.ndarray:
        """Restart each environment with its own seed. With None, its random numbers go on.

        A seed also clears the bonuses' counts, so that the same actions give the same rewards.
        An environment that is given a level plays it for this one episode.
        """
        if given := [seed for seed in seeds if seed is not None]:
            self._seeds = np.random.default_rng([*given, 2])
            self.exploration.set_state({})
        return self._restart(seeds, levels)

    def step(self, actions: Sequence[int] | np.ndarray) -> PoolStep:
        self.send(actions)
        return self.receive()

    def send(self, actions: Sequence[int] | np.ndarray) -> None:
        """The first half of `step`. The caller may work while the emulators do.

        That work may include another `send`, to the environments that this one skips.
        """
        self._require_open()
        stepping = []
        for index, action in zip(range(self.size), np.asarray(actions).tolist(), strict=True):
            if action != SKIP:
                if index in self._awaited:
                    raise RuntimeError("The last step or reset was cut short: call reset() first.")
                self._awaited.add(index)
                self._mailboxes[index].action[0] = int(action)
                self._children[index].send_step()
                stepping.append(index)
        self._sent.append(stepping)

    def receive(self) -> PoolStep:
        """The result of the oldest `send`."""
        stepping = self._sent.popleft()
        # The last to be woken is likely to finish last, so this sleeps once and not for each.
        replies = {index: self._reply(index) for index in reversed(stepping)}
        step = PoolStep(
            np.empty_like(self._observations),
            np.zeros(self.size, np.float32),
            np.zeros(self.size, bool),
            np.zeros(self.size, bool),
            {},
            [],
            np.zeros(self.size, int),
        )
        self.statistics, self.variables = {}, {}
        for index in stepping:
            if isinstance(reply := replies[index], ChildError):
                self._replace(index, reply)
                step.truncated[index], step.steps[index] = True, 1
                step.final_observations[index] = self._observations[index].copy()
            else:
                self._record(step, index, reply)
            self._observations[index] = self._mailboxes[index].observation
        step.observations[:] = self._observations
        self._awaited.difference_update(stepping)
        return step

    def render(self) -> list[np.ndarray]:
        """Each environment's last frame, at the game's own size."""
        self._require_open()
        shapes = [child.call("render") for child in self._children]
        pairs = zip(self._mailboxes, shapes, strict=True)
        return [box.screen[: math.prod(shape)].reshape(shape).copy() for box, shape in pairs]

    def close(self) -> None:
        self._is_closed = True
        for child in self._children:
            child.close()
        self._forker.close()

    def _restart(
        self, seeds: Sequence[int | None], levels: Sequence[Level | None] = ()
    ) -> np.ndarray:
        self._require_open()
        self._sent.clear()
        for index in self._awaited:  # A call was cut short, as by Ctrl-C in a notebook.
            with suppress(ChildError):
                self._children[index].drop_answers()
        self._awaited = set(range(self.size))
        levels = levels or [None] * self.size
        for child, seed, level in zip(self._children, seeds, levels, strict=True):
            child.send("reset", seed, level)
        for index in range(self.size):
            try:
                self._begin(index, *self._children[index].receive())
            except ChildError as error:
                self._replace(index, error, levels[index])
            self._observations[index] = self._mailboxes[index].observation
        self._awaited = set()
        return self._observations.copy()

    def _require_open(self) -> None:
        if self._is_closed:
            raise gym.error.ClosedEnvironmentError("This environment is closed.")

    def _begin(
        self, index: int, level: list[str], variables: dict[str, int], start: list[int]
    ) -> None:
        self.levels[index], self._start_times[index] = Level(*level), time.monotonic()
        self.starts[index] = {"level": str(self.levels[index]), **variables}
        if self.curriculum:
            self._chosen_starts[index] = Start(*start)
            self.curriculum.begin(index, Start(*start))
            self._mailboxes[index].next_start[:] = self.curriculum.draw()

    def _reply(self, index: int) -> Any:
        try:
            return self._children[index].receive(STEP_SECONDS)
        except ChildError as error:
            return error

    def _record(self, step: PoolStep, index: int, reply: list[Any] | None) -> None:
        mailbox, level = self._mailboxes[index], self.levels[index]
        reward, terminated, truncated, score, length, step.steps[index] = mailbox.result()
        observation, (variables, has_failed, next_start) = mailbox.observation, reply or [None] * 3
        if variables:
            self.variables[index] = variables
        if next_start:
            observation = step.final_observations[index] = mailbox.final_observation.copy()
            if self.curriculum:
                self.curriculum.end(self._chosen_starts[index], has_failed)
            if not self._chosen_starts[index].is_saved:
                step.episodes.append(Episode(level, score, length))
                seconds = time.monotonic() - self._start_times[index]
                self.statistics[index] = {"r": score, "l": length, "t": seconds}
            step.terminated[index], step.truncated[index] = terminated, truncated
            self._failures[index] = 0
            self._begin(index, *next_start)
        if self.exploration.constants:
            newest = observation[..., -self.params.frame_shape[2] :]
            reward += self.exploration.visit(str(level), score, newest)
        step.rewards[index] = reward

    def _replace(self, index: int, error: ChildError, level: Level | None = None) -> None:
        while self._failures[index] < MAX_FAILURES:
            self._failures[index] += 1
            logger.warning("%s Starting another.", error)
            self._children[index].close()
            try:
                self._children[index] = self._forker.child()
                self._mailboxes[index] = Mailbox(
                    self._children[index].memory, self.spaces.observation_shape
                )
                self._begin(index, *self._children[index].call("reset", self._next_seed(), level))
                return
            except ChildError as next_error:
                error = next_error
        raise ChildError(
            f"{error} So did {MAX_FAILURES} before it, with no episode finished. "
            "Check the free memory, and the ROMs with: sonic-agents doctor"
        )

    def _next_seed(self) -> int:
        return int(self._seeds.integers(2**63))
