"""The replay buffer. It holds each frame once, and builds stacks and returns as it is sampled."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from sonic_agents.algorithms.rainbow.config import QParams
from sonic_agents.algorithms.rainbow.priorities import SumTree, importance_weights, priorities
from sonic_agents.config.env import EnvParams
from sonic_agents.envs.spaces import spaces_of

_BYTES_BESIDE_A_FRAME = 16  # An age, an action, a reward, a span, a death and a priority.


class Batch(NamedTuple):
    """Transitions of k steps, where k is `n_step`, or less at an episode's end."""

    observations: np.ndarray  # (batch, height, width, channels)
    actions: np.ndarray
    returns: np.ndarray  # r_0 + gamma r_1 + ... + gamma^(k - 1) r_(k - 1)
    discounts: np.ndarray  # gamma^k, or 0 after a death
    next_observations: np.ndarray


def stored_frames(env: EnvParams) -> tuple[tuple[int, int, int], int]:
    """The shape of what a slot holds, and how many slots make an observation.

    A wrapper of the user's may mix a stack's frames, so then each observation is held whole.
    """
    return (spaces_of(env).observation_shape, 1) if env.wrappers else (env.frame_shape, env.stack)


def bytes_per_slot(env: EnvParams) -> int:
    return math.prod(stored_frames(env)[0]) + _BYTES_BESIDE_A_FRAME


class Replay:
    """`buffer_size` slots, shared out in one ring (a lane) for each environment.

    A slot holds a frame, the action taken on it and that action's reward. So an episode of n steps
    takes n + 1. A slot can be drawn once its return is complete, and until its stack is broken.
    """

    def __init__(self, params: QParams, env: EnvParams, lanes: int, seed: int) -> None:
        shape, self._stack = stored_frames(env)
        self._params, self._channels = params, shape[2]
        self._length = params.buffer_size // lanes
        size = self._length * lanes
        self._frames = np.zeros((size, *shape), np.uint8)
        self._ages = np.zeros(size, np.uint8)  # The earlier frames in the slot's stack.
        self._actions = np.zeros(size, np.uint8)
        self._rewards = np.zeros(size, np.float32)
        self._spans = np.zeros(size, np.uint8)  # The steps in the slot's return.
        self._deaths = np.zeros(size, bool)
        self._tree = SumTree(size)
        self._highest = 1.0
        self._newest = [(lane + 1) * self._length - 1 for lane in range(lanes)]
        self._waiting = [0] * lanes  # Steps whose returns are not yet complete.
        self._rng = np.random.default_rng(seed)

    @property
    def is_empty(self) -> bool:
        return not self._tree.total

    @property
    def slots(self) -> np.ndarray:
        """Those that can be drawn."""
        return np.flatnonzero(self._tree.leaves)

    def begin(self, lane: int, observation: np.ndarray) -> None:
        """Start an episode. One that was still running ends as if at a time limit."""
        self._release(lane, self._waiting[lane])
        self._write(lane, observation, age=0, death=False)

    def add(
        self, lane: int, action: int, reward: float, observation: np.ndarray, terminated: bool
    ) -> None:
        """Add a step, with the observation that it led to. After an episode's last, `begin`."""
        slot = self._newest[lane]
        self._actions[slot], self._rewards[slot] = action, reward
        self._write(lane, observation, min(int(self._ages[slot]) + 1, self._stack - 1), terminated)
        self._waiting[lane] += 1
        if terminated:
            self._release(lane, self._waiting[lane])
        elif self._waiting[lane] == self._params.n_step:
            self._release(lane, 1)

    def draw(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """A slot from each of `count` equal parts of the priorities, and the slots' weights."""
        slots = self._tree.find((np.arange(count) + self._rng.random(count)) / count)
        return slots, importance_weights(self._tree.leaves[slots], self._params.priority_beta)

    def read(self, slots: np.ndarray, gamma: float) -> Batch:
        steps, spans = np.arange(self._params.n_step), self._spans[slots].astype(np.intp)
        rewards = self._rewards[self._shift(slots[:, None], steps)]
        returns = np.where(steps < spans[:, None], rewards, 0) @ gamma**steps
        later = self._shift(slots, spans)
        discounts = np.where(self._deaths[later], 0, gamma**spans)
        return Batch(
            self._observations(slots),
            self._actions[slots].astype(np.int64),
            returns.astype(np.float32),
            discounts.astype(np.float32),
            self._observations(later),
        )

    def set_errors(self, slots: np.ndarray, errors: np.ndarray) -> None:
        """Give the slots that were just drawn their new priorities."""
        params = self._params
        if params.prioritized:
            values = priorities(errors, params.priority_alpha, params.priority_epsilon)
            self._tree.set(slots, values)
            self._highest = max(self._highest, float(values.max()))

    def _write(self, lane: int, observation: np.ndarray, age: int, death: bool) -> None:
        # The slots before this one were withdrawn by earlier writes.
        slot, broken = self._shift(self._newest[lane], np.array([1, self._stack]))
        self._tree.set(broken[None], 0.0)
        self._frames[slot] = observation[..., -self._channels :]
        self._ages[slot], self._deaths[slot], self._newest[lane] = age, death, slot

    def _release(self, lane: int, count: int) -> None:
        """Let the oldest `count` waiting steps be drawn, with returns up to the newest frame."""
        spans = self._waiting[lane] - np.arange(count)
        slots = self._shift(self._newest[lane], -spans)
        self._spans[slots] = spans
        self._tree.set(slots, self._highest)
        self._waiting[lane] -= count

    def _shift(self, slots: np.ndarray | int, steps: np.ndarray) -> np.ndarray:
        """The slots that are `steps` later in the same lanes."""
        return slots - slots % self._length + (slots + steps) % self._length

    def _observations(self, slots: np.ndarray) -> np.ndarray:
        # As in `StackFrames`, an episode's first frame fills the places before it.
        back = np.minimum(np.arange(self._stack)[::-1, None], self._ages[slots])
        planes = self._frames[self._shift(slots, -back)]  # (stack, batch, height, width, channels)
        merged = cv2.merge(list(planes.reshape(self._stack, -1, *planes.shape[3:])))
        return merged.reshape(*planes.shape[1:4], -1)
