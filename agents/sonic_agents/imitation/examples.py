"""A movie as examples: what the policy would have seen, and the action nearest to the pad."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

import gymnasium as gym
import numpy as np

from sonic_agents.envs.pads import Buttons, action_pads
from sonic_agents.envs.wrappers import Reset, Step, wrap
from sonic_agents.games.catalog import Catalog
from sonic_agents.games.emulator import Emulator
from sonic_agents.games.hosted import HostedEmulator, open_emulator
from sonic_agents.games.movies import Movie
from sonic_agents.games.rules import BUTTONS, FRAMES_PER_STEP
from sonic_agents.imitation.config import ImitationConfig
from sonic_agents.ppo.student import Examples

_JUMPS = [BUTTONS.index(name) for name in "ABC"]


def nearest_action(pads: Sequence[int], actions: np.ndarray, buttons: Buttons) -> int:
    """The row of `actions` that differs from `pads` in the fewest presses."""
    pressed = np.array(pads)[:, None] >> np.arange(len(buttons)) & 1
    if tuple(buttons) == BUTTONS and actions[:, _JUMPS].any(0).sum() == 1:
        pressed[:, _JUMPS] = pressed[:, _JUMPS].any(1, keepdims=True)  # In Sonic, all three jump.
    return int((pressed[:, None] != actions).sum((0, 2)).argmin())


def discounted_returns(rewards: Sequence[float], gamma: float) -> np.ndarray:
    returns = np.zeros(len(rewards) + 1, np.float32)
    for t in reversed(range(len(rewards))):
        returns[t] = rewards[t] + gamma * returns[t + 1]
    return returns[:-1]


def most_examples(movies: Sequence[Movie], action_repeat: int) -> int:
    return sum(-(-len(movie.pads) // (FRAMES_PER_STEP * action_repeat)) for movie in movies)


def make_examples(
    movies: Sequence[Movie], config: ImitationConfig, observations: np.ndarray
) -> Examples:
    """It fills `observations`, which has room for `most_examples`."""
    params, env_params = config.train_params, config.env_params
    buttons = Catalog().game(movies[0].level.game).console.buttons
    actions, labels, returns = action_pads(env_params.actions, buttons), list[int](), []
    with closing(open_emulator(movies[0].level, filtered=False)) as emulator:
        for movie in movies:
            env = wrap(replay := _Replay(emulator, movie, buttons), env_params)
            observation, rewards, is_over = env.reset()[0], [], False
            while not is_over:
                observations[len(labels)], first = observation, replay.played
                observation, reward, terminated, truncated, _ = env.step(0)
                labels.append(nearest_action(movie.pads[first : replay.played], actions, buttons))
                rewards.append(float(reward))
                is_over = terminated or truncated
            returns.append(discounted_returns(rewards, params.gamma))
    smoothing = params.label_smoothing
    policies = (1 - smoothing) * np.eye(len(actions))[labels] + smoothing / len(actions)
    return Examples(
        observations[: len(labels)], policies.astype(np.float32), np.concatenate(returns)
    )


class _Replay(gym.Env):
    """A game that plays the movie's next step, whatever action it is given."""

    def __init__(self, emulator: Emulator | HostedEmulator, movie: Movie, buttons: Buttons) -> None:
        self._emulator, self._movie, self.buttons = emulator, movie, buttons
        self.observation_space = gym.spaces.Box(0, 255, emulator.screen().shape, np.uint8)
        self.action_space = gym.spaces.MultiBinary(len(buttons))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Reset:
        self._emulator.start(self._movie.level, self._movie.state)
        self.played = 0  # Frames.
        return self._emulator.screen(), {}

    def step(self, action: Any) -> Step:
        pads = self._movie.pads[self.played : self.played + FRAMES_PER_STEP]
        reward, done = self._emulator.advance(pads)
        self.played += len(pads)
        is_cut_off = self.played == len(self._movie.pads) and not done
        return self._emulator.screen(), reward, done, is_cut_off, {}
