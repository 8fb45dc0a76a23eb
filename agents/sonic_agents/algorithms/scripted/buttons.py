"""`random` and `simple`: random buttons, the floor that any agent should beat."""

from collections.abc import Callable, Sequence
from pathlib import Path

import gymnasium as gym
import numpy as np

from sonic_agents.agent import AgentSpec
from sonic_agents.algorithms.scripted.config import ButtonsConfig
from sonic_agents.config.sections import Config
from sonic_agents.envs.pads import action_pads, buttons_of, controls_of
from sonic_agents.loops.episode import play_episode


def play_random(env: gym.Env, config: Config, checkpoints: Sequence[Path]) -> None:
    env.action_space.seed(_own_seed(config))
    _play(env, env.action_space.sample)


def play_simple(env: gym.Env, config: Config, checkpoints: Sequence[Path]) -> None:
    """RIGHT is held, and LEFT released because the two would cancel."""
    env.action_space.seed(_own_seed(config))
    left, right = pad_of(env, "LEFT"), pad_of(env, "RIGHT")
    _play(env, lambda: env.action_space.sample() & ~left | right)


def pad_of(env: gym.Env, *names: str) -> np.ndarray:
    """The action that holds these buttons or roles, on the game's own pad."""
    pad: np.ndarray = action_pads([names], buttons_of(env), controls_of(env))[0]
    return pad


def _own_seed(config: Config) -> int:
    return config.train_params.seed + 2**32  # Apart from the stream of the referee's sticky frames.


def _play(env: gym.Env, choose: Callable[[], np.ndarray]) -> None:
    while True:
        play_episode(_Blind(choose), env)


class _Blind:
    def __init__(self, choose: Callable[[], np.ndarray]) -> None:
        self._choose = choose

    def reset(self) -> None:
        """It remembers nothing."""

    def act(self, observation: np.ndarray) -> np.ndarray:
        return self._choose()


RANDOM = AgentSpec(config=ButtonsConfig, play=play_random, kind="scripted")
SIMPLE = AgentSpec(config=ButtonsConfig, play=play_simple, kind="scripted")
