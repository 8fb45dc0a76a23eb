"""What an agent sees and chooses among, once any wrappers of the user's have had their say."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from sonic_agents.config.env import MAX_ACTIONS, EnvParams
from sonic_agents.errors import UserError
from sonic_agents.machine import imports


class Spaces(NamedTuple):
    observation_shape: tuple[int, int, int]  # (height, width, channels)
    actions: int


class _Unplayed(gym.Env):
    """Our wrappers' spaces, with no game beneath them."""

    def __init__(self, spaces: Spaces) -> None:
        self.observation_space = gym.spaces.Box(0, 255, spaces.observation_shape, np.uint8)
        self.action_space = gym.spaces.Discrete(spaces.actions)


class _Checked(gym.ObservationWrapper):
    """Goes above the user's wrappers. Floats would be stored as bytes, and so as black frames."""

    def __init__(self, env: gym.Env, names: str) -> None:
        super().__init__(env)
        self._names, self._space = names, env.observation_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        try:
            return super().reset(seed=seed, options=options)
        except UserError as error:
            raise UserError(
                f"{error} If {self._names} ends episodes early, play without it: "
                "--set env_params.wrappers=[]"
            ) from None

    def observation(self, observation: Any) -> np.ndarray:
        frames = np.asarray(observation)
        if (frames.shape, frames.dtype) != (self._space.shape, self._space.dtype):
            raise UserError(
                f"env_params.wrappers: {self._names} gives observations {frames.shape} of "
                f"{frames.dtype}, but the observation_space is {self._space}."
            )
        return np.ascontiguousarray(frames)


def wrap_in_own(env: gym.Env, params: EnvParams) -> gym.Env:
    for name in params.wrappers:
        kind = imports.load_class(name, gym.Wrapper, "env_params.wrappers")
        imports.require_arguments(kind, 1, f"env_params.wrappers: {name} is made as Class(env)")
        env = kind(env)
    return _Checked(env, " or ".join(params.wrappers)) if params.wrappers else env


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
    if not isinstance(actions, gym.spaces.Discrete) or actions.start or actions.n > MAX_ACTIONS:
        raise UserError(
            f"env_params.wrappers must leave up to {MAX_ACTIONS} discrete actions, but give "
            f"{actions}."
        )
    height, width, channels = map(int, frames.shape)
    if frames.shape != ours.observation_shape and params.bonuses.keys() & {"obs", "hash"}:
        raise UserError("The obs and hash bonuses do not work with a wrapper that resizes frames.")
    return Spaces((height, width, channels), int(actions.n))
