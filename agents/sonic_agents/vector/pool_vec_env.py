"""A pool of environments as a stable-baselines3 `VecEnv`."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from sonic_agents.envs.pool import EnvPool, Episode


class PoolVecEnv(VecEnv):
    """Tells `on_step` of every step: how many were taken, and the episodes that ended."""

    def __init__(
        self,
        pool: EnvPool,
        on_step: Callable[[int, Sequence[Episode]], None] | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.pool, self.on_step = pool, on_step
        self.render_mode = render_mode
        observations = gym.spaces.Box(0, 255, pool.spaces.observation_shape, np.uint8)
        super().__init__(pool.size, observations, gym.spaces.Discrete(pool.spaces.actions))

    def reset(self) -> np.ndarray:
        observations = self.pool.reset(self._seeds[0])
        self._reset_seeds()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        step = self.pool.step(self._actions)
        infos: list[dict[str, Any]] = [
            {**self.pool.variables.get(i, {})} for i in range(self.num_envs)
        ]
        for index, statistics in self.pool.statistics.items():
            infos[index]["episode"] = statistics
        for index, observation in step.final_observations.items():
            infos[index]["terminal_observation"] = observation
            infos[index]["TimeLimit.truncated"] = bool(step.truncated[index])
        if self.on_step:
            self.on_step(int(step.steps.sum()), step.episodes)
        return step.observations, step.rewards, step.terminated | step.truncated, infos

    def close(self) -> None:
        self.pool.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError("A pool's environments are in other processes, and cannot be changed.")

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> list[Any]:
        raise AttributeError("A pool's environments are in other processes, and take no calls.")
