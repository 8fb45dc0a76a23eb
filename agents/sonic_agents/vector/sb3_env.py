"""The pool as a stable-baselines3 `VecEnv`, for a user's own trainer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from sonic_agents.config.arguments import Text, checked
from sonic_agents.envs.pool import EnvPool
from sonic_agents.errors import ArgumentError
from sonic_agents.vector.arguments import (
    Games,
    checked_actions,
    checked_seeds,
    chosen_levels,
    open_pool,
)
from sonic_agents.vector.pool_vec_env import PoolVecEnv


class MonitoredVecEnv(PoolVecEnv):
    """Seeds each environment and reports its episodes as stable-baselines3's own `VecEnv`s do."""

    def __init__(self, pool: EnvPool, render_mode: str | None) -> None:
        super().__init__(pool, render_mode=render_mode)
        self.metadata.update(render_fps=pool.steps_per_second)  # type: ignore[call-overload]

    def reset(self) -> np.ndarray:
        options = self._options
        self._reset_options()  # They are for one reset, even if it refuses them.
        if not isinstance(options, list | tuple) or len(options) != self.num_envs:
            raise ArgumentError(f"set_options takes one dictionary, or a list of {self.num_envs}.")
        observations = self.pool.restart(self._seeds, chosen_levels(options, self.pool))
        self._reset_seeds()
        self.reset_infos = self.pool.starts  # The pool keeps this list up to date.
        return observations

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name == "level":
            return [self.pool.levels[index] for index in self._get_indices(indices)]
        return super().get_attr(attr_name, indices)

    def step_async(self, actions: np.ndarray) -> None:
        super().step_async(checked_actions(actions, self.pool))

    def get_images(self) -> Sequence[np.ndarray]:
        return self.pool.render()

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        """Says yes to `Monitor`, so that `evaluate_policy` reports the game's own score."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]


@checked
def make_sb3_vec_env(
    games: Games,
    n_envs: int = 8,
    *,
    seed: int | None = None,
    render_mode: Text | None = None,
    **settings: Any,
) -> MonitoredVecEnv:
    """`make_vec_env` for stable-baselines3, whose `ep_rew_mean` is then the game's own score."""
    checked_seeds(seed, 1)
    envs = MonitoredVecEnv(open_pool(games, n_envs, render_mode, **settings), render_mode)
    if seed is not None:
        envs.seed(int(seed))
    return envs
