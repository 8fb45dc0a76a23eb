"""A movie as examples: what the policy would have seen, and the action nearest to the pad."""

import logging
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import gymnasium as gym
import numpy as np

from sonic_agents.algorithms.imitation.config import ImitationConfig
from sonic_agents.envs.pads import Buttons, action_pads
from sonic_agents.envs.wrappers import Reset, Step, wrap
from sonic_agents.games.catalog import Catalog
from sonic_agents.games.controls import controls_of_game, jumps_on_b
from sonic_agents.games.emulator import Emulator
from sonic_agents.games.hosted import HostedEmulator, open_emulator
from sonic_agents.games.movies import Movie
from sonic_agents.games.rules import BUTTONS, FRAMES_PER_STEP
from sonic_agents.ppo.student import Examples

logger = logging.getLogger(__name__)

_UNCLEAR_SHARE = 0.1
_JUMPS = [BUTTONS.index(name) for name in "ABC"]


def nearest_actions(pads: Sequence[int], actions: np.ndarray, all_jump: bool) -> np.ndarray:
    """Equal chances for the rows of `actions` that differ from `pads` in the fewest presses.

    So with no action for standing still, that is learnt as neither LEFT nor RIGHT. `all_jump`
    says that A, B and C all jump, as in Sonic.
    """
    pressed = np.array(pads)[:, None] >> np.arange(actions.shape[1]) & 1
    if all_jump and actions[:, _JUMPS].any(0).sum() == 1:
        pressed[:, _JUMPS] = pressed[:, _JUMPS].any(1, keepdims=True)
    differences = (pressed[:, None] != actions).sum((0, 2))
    is_nearest: np.ndarray = differences == differences.min()
    return is_nearest / np.count_nonzero(is_nearest)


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
    labels, returns = list[np.ndarray](), []
    with closing(open_emulator(movies[0].level, filtered=False)) as emulator:
        for movie in movies:
            env = wrap(replay := _Replay(emulator, movie, buttons), env_params)
            actions = action_pads(env_params.actions, buttons, replay.controls)
            observation, rewards, is_over = env.reset()[0], [], False
            while not is_over:
                observations[len(labels)], first = observation, replay.played
                observation, reward, terminated, truncated, _ = env.step(0)
                pads = movie.pads[first : replay.played]
                labels.append(nearest_actions(pads, actions, jumps_on_b(movie.level.game)))
                rewards.append(float(reward))
                is_over = terminated or truncated
            returns.append(discounted_returns(rewards, params.gamma))
    if (unclear := np.mean(np.max(labels, 1) < 1)) > _UNCLEAR_SHARE:
        logger.warning(
            "For %.0f%% of the examples, no one action is nearest to what was pressed. "
            "Add such combinations as NOOP and jump to env_params.actions.",
            100 * unclear,
        )
    smoothing = params.label_smoothing
    policies = (1 - smoothing) * np.array(labels) + smoothing / len(actions)
    return Examples(
        observations[: len(labels)], policies.astype(np.float32), np.concatenate(returns)
    )


class _Replay(gym.Env):
    """A game that plays the movie's next step, whatever action it is given."""

    def __init__(self, emulator: Emulator | HostedEmulator, movie: Movie, buttons: Buttons) -> None:
        self._emulator, self._movie, self.buttons = emulator, movie, buttons
        game = Catalog().game(movie.level.game)
        self.controls, self.pays_distance = controls_of_game(game), game.reward_kind().is_distance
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
