"""What an agent sees and chooses among, once any wrappers of the user's have had their say."""

import inspect
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from sonic_agents import imports
from sonic_agents.config.env import EnvParams
from sonic_agents.errors import UserError


class Spaces(NamedTuple):
    observation_shape: tuple[int, int, int]  # (height, width, channels)
    actions: int


class _Unplayed(gym.Env):
    """Our wrappers' spaces, with no game beneath them."""

    def __init__(self, spaces: Spaces) -> None:
        self.observation_space = gym.spaces.Box(0, 255, spaces.observation_shape, np.uint8)
        self.action_space = gym.spaces.Discrete(spaces.actions)


def wrap_in_own(env: gym.Env, params: EnvParams) -> gym.Env:
    for name in params.wrappers:
        kind = imports.load_class(name, gym.Wrapper, "env_params.wrappers")
        try:
            inspect.signature(kind).bind(env)
        except TypeError as error:
            raise UserError(
                f"env_params.wrappers: {name} is made as Class(env), but {error}. "
                "Name a subclass that supplies its other arguments."
            ) from None
        env = kind(env)
    return env


def spaces_of(params: EnvParams) -> Spaces:
    ours = Spaces(params.observation_shape, len(params.actions))
    if not params.wrappers:
        return ours
    env = wrap_in_own(_Unplayed(ours), params)
    frames, actions = env.observation_space, env.action_space
    if not (
        isinstance(frames, gym.spaces.Box) and frames.dtype == np.uint8 and len(frames.shape) == 3
    ):
        raise UserError(
            f"env_params.wrappers must leave observations as (height, width, channels) of uint8, "
            f"but they give {frames}. Convert them in an encoder instead."
        )
    if not isinstance(actions, gym.spaces.Discrete) or actions.start or actions.n > 256:
        raise UserError(
            f"env_params.wrappers must leave up to 256 discrete actions, but give {actions}."
        )
    height, width, channels = map(int, frames.shape)
    if frames.shape != ours.observation_shape and params.bonuses.keys() & {"obs", "hash"}:
        raise UserError("The obs and hash bonuses do not work with a wrapper that resizes frames.")
    return Spaces((height, width, channels), int(actions.n))
