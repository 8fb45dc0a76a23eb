"""The wrappers that all agents share, in order from the emulator outward."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, SupportsFloat

import cv2
import gymnasium as gym
import numpy as np

from sonic_agents.config.env import SONIC_ACTIONS, EnvParams
from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.pads import action_pads, buttons_of, choice_number, controls_of
from sonic_agents.envs.spaces import wrap_in_own
from sonic_agents.games.catalog import Level
from sonic_agents.games.rules import FULL_WIDTH_REWARD

Reset = tuple[Any, dict[str, Any]]
Step = tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]
# In the `info` of a reset to a save state: the episode's score by then, and its highest.
SAVED_START = "saved_start"


class SampleLevels(gym.Wrapper):
    """Plays each episode on a level drawn from a list, and names it in `info["level"]`."""

    def __init__(self, env: gym.Env, levels: Sequence[Level]) -> None:
        super().__init__(env)
        self.levels = levels  # A copy would cost each forked process the memory of a long list.
        self._rng = np.random.default_rng()
        self.skip_next_picture = getattr(env, "skip_next_picture", None)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Reset:
        if seed is not None:
            self._rng = np.random.default_rng([seed, 1])  # Apart from the sticky actions' stream.
        options = {
            "level": self.levels[int(self._rng.integers(len(self.levels)))],
            **(options or {}),
        }
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, {**info, "level": options["level"]}


class RecordScore(gym.Wrapper):
    """Puts the episode's `score` and `length` so far in `info`, before wrappers reshape them."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Reset:
        observation, info = self.env.reset(seed=seed, options=options)
        self._score, self._length = info.get(SAVED_START, (0.0, 0.0))[0], 0
        return observation, info

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._score, self._length = self._score + float(reward), self._length + 1
        info = {**info, "score": self._score, "length": self._length}
        return observation, reward, terminated, truncated, info


class DiscreteActions(gym.ActionWrapper):
    """Offers a few combinations of buttons as a `Discrete` space."""

    def __init__(self, env: gym.Env, actions: Sequence[Sequence[str]] = SONIC_ACTIONS) -> None:
        super().__init__(env)
        self._pads_for = cache(partial(action_pads, actions, buttons_of(env)))
        self._pads = self._pads_for(controls_of(env))
        self.action_space = gym.spaces.Discrete(len(actions))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Reset:
        start = self.env.reset(seed=seed, options=options)
        self._pads = self._pads_for(controls_of(self))  # Each episode may be of another game.
        return start

    def action(self, action: Any) -> np.ndarray:
        return self._pads[choice_number(action, len(self._pads))].copy()


class AllowBacktracking(gym.Wrapper):
    """Pays only for new ground, so that going left is free.

    With `only_distance`, an episode whose reward is not a distance keeps it, penalties and all.
    """

    def __init__(self, env: gym.Env, only_distance: bool = False) -> None:
        super().__init__(env)
        self._only_distance = only_distance

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Reset:
        observation, info = self.env.reset(seed=seed, options=options)
        self._total, self._best = info.get(SAVED_START, (0.0, 0.0))
        # Each episode may be of another game. One that does not say is taken for the contest's.
        self._applies = not self._only_distance or getattr(self.unwrapped, "pays_distance", True)
        return observation, info

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if not self._applies:
            return observation, reward, terminated, truncated, info
        self._total += float(reward)
        gain = max(0.0, self._total - self._best)
        self._best = max(self._best, self._total)
        return observation, gain, terminated, truncated, info


class ShapeReward(gym.Wrapper):
    """Weighs the reward, and charges for lost ground, time and death. It needs a `RecordScore`."""

    def __init__(
        self, env: gym.Env, weight: float, retreat_cost: float, step_cost: float, death_cost: float
    ) -> None:
        super().__init__(env)
        self._weight, self._costs = weight, (retreat_cost, step_cost, death_cost)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Reset:
        observation, info = self.env.reset(seed=seed, options=options)
        self._score = info.get(SAVED_START, (0.0, 0.0))[0]
        return observation, info

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        lost, self._score = max(0.0, self._score - info["score"]), info["score"]
        # A contestant is not told of a death. It is an end that comes short of the level's.
        died = terminated and self._score < FULL_WIDTH_REWARD
        cost = sum(rate * n for rate, n in zip(self._costs, (lost, 1, died), strict=True))
        return observation, self._weight * float(reward) - cost, terminated, truncated, info


class ScaleReward(gym.RewardWrapper):
    """Multiplies the reward."""

    def __init__(self, env: gym.Env, scale: float = 0.01) -> None:
        super().__init__(env)
        self.scale = scale

    def reward(self, reward: SupportsFloat) -> float:
        return float(reward) * self.scale


class RepeatActions(gym.Wrapper):
    """Holds each action for `count` steps, or to the episode's end, and sums their rewards.

    `before_unseen` is called before each step whose frame will be dropped.
    """

    def __init__(
        self, env: gym.Env, count: int, before_unseen: Callable[[], None] | None = None
    ) -> None:
        super().__init__(env)
        self._count, self._before_unseen = count, before_unseen

    def step(self, action: Any) -> Step:
        total = 0.0
        for number in range(1, self._count + 1):
            if self._before_unseen and number < self._count:
                self._before_unseen()
            observation, reward, terminated, truncated, info = self.env.step(action)
            total += float(reward)
            if terminated or truncated:
                break
        return observation, total, terminated, truncated, info


class ShrinkFrames(gym.ObservationWrapper):
    """Averages an RGB frame down to `size` (height, width), in one grey channel unless `color`."""

    def __init__(self, env: gym.Env, size: tuple[int, int] = (84, 84), color: bool = False) -> None:
        super().__init__(env)
        self._color = color
        self._shape = (*size, 3 if color else 1)
        self.observation_space = gym.spaces.Box(0, 255, self._shape, np.uint8)

    def observation(self, observation: np.ndarray) -> np.ndarray:
        frame = observation if self._color else cv2.cvtColor(observation, cv2.COLOR_RGB2GRAY)
        height, width, _ = self._shape
        # OpenCV halves a frame several times as fast as it shrinks one by any other factor.
        while frame.shape[0] % (2 * height) == 0 and frame.shape[1] % (2 * width) == 0:
            frame = cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        rows, columns = frame.shape[:2]
        if (rows, columns) == (height, width):
            return frame.reshape(self._shape)
        if frame.ndim == 2 and rows % 4 == height % 4 == 0 and rows > height and columns > width:
            # Four bands of the frame, as four channels, give the same bytes in two thirds the time.
            bands = cv2.merge(list(frame.reshape(4, -1, columns)))
            bands = cv2.resize(bands, (width, height // 4), interpolation=cv2.INTER_AREA)
            return bands.transpose(2, 0, 1).reshape(self._shape)
        return cv2.resize(frame, (width, height), interpolation=cv2.INTER_AREA).reshape(self._shape)


class ExplorationBonus(gym.Wrapper):
    """Adds the bonuses of `exploration`. It needs a `RecordScore` somewhere beneath it."""

    def __init__(self, env: gym.Env, exploration: Exploration) -> None:
        super().__init__(env)
        self.exploration = exploration

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Reset:
        observation, info = self.env.reset(seed=seed, options=options)
        self._level = str(info.get("level", ""))
        return observation, info

    def step(self, action: Any) -> Step:
        frame, reward, terminated, truncated, info = self.env.step(action)
        if "score" not in info:
            raise ValueError("Wrap the game in RecordScore before ExplorationBonus.")
        bonus = self.exploration.visit(self._level, info["score"], frame)
        return frame, float(reward) + bonus, terminated, truncated, info


class StackFrames(gym.Wrapper):
    """Joins the last `count` frames along the channels, oldest first."""

    def __init__(self, env: gym.Env, count: int = 4) -> None:
        super().__init__(env)
        height, width, channels = env.observation_space.shape or ()
        self._count, self._shape = count, (height, width, channels * count)
        self._frames: deque[np.ndarray] = deque(maxlen=count)
        self.observation_space = gym.spaces.Box(0, 255, self._shape, np.uint8)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Reset:
        frame, info = self.env.reset(seed=seed, options=options)
        self._frames.extend([frame] * self._count)
        return self._stack(), info

    def step(self, action: Any) -> Step:
        frame, reward, terminated, truncated, info = self.env.step(action)
        self._frames.append(frame)
        return self._stack(), reward, terminated, truncated, info

    def _stack(self) -> np.ndarray:
        # Several times faster than np.concatenate along the last axis.
        return cv2.merge(list(self._frames)).reshape(self._shape)


class Tally(gym.Wrapper):
    """Keeps every finished episode's score and length, the `score` in play, and all the `steps`."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self.episodes: list[tuple[float, int]] = []
        self.steps = 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Reset:
        self.score, self._length = 0.0, 0
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.steps += info["length"] - self._length
        self.score, self._length = info["score"], info["length"]
        if terminated or truncated:
            self.episodes.append((self.score, self._length))
        return observation, reward, terminated, truncated, info


def wrap(env: gym.Env, params: EnvParams, exploration: Exploration | None = None) -> gym.Env:
    """Apply the shared wrappers as `params` says, with the bonuses of `exploration` if given."""
    # Only the game itself offers this, and not a wrapper around it, which may want every frame.
    skip_next_picture = getattr(env, "skip_next_picture", None)
    env = DiscreteActions(RecordScore(env), params.actions)
    if params.backtracking:
        env = AllowBacktracking(env, only_distance=params.backtracking == "auto")
    if params.is_shaped:
        env = ShapeReward(env, *params.reward_terms)
    if params.scale_rew:
        env = ScaleReward(env, params.reward_scale)
    if params.action_repeat > 1:
        env = RepeatActions(env, params.action_repeat, skip_next_picture)
    env = ShrinkFrames(env, params.frame_shape[:2], params.color)
    if exploration is not None:
        env = ExplorationBonus(env, exploration)
    return wrap_in_own(StackFrames(env, params.stack), params)
