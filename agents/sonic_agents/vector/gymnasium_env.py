"""The pool as a Gymnasium `VectorEnv`. It needs no torch."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from sonic_agents.config.arguments import Switch, Text, checked
from sonic_agents.envs.pool import SKIP, EnvPool
from sonic_agents.errors import ArgumentError
from sonic_agents.vector.arguments import (
    Games,
    checked_actions,
    checked_seeds,
    chosen_levels,
    open_pool,
)

Info = dict[str, Any]


class PoolVectorEnv(VectorEnv):
    """`make_vec_env` describes it."""

    single_action_space: gym.spaces.Discrete

    def __init__(
        self,
        pool: EnvPool,
        mode: AutoresetMode,
        render_mode: str | None,
        seed: int | None,
        episode_statistics: bool,
    ) -> None:
        self._first_seed, self._reports_episodes = seed, episode_statistics
        self.pool, self.num_envs, self.render_mode = pool, pool.size, render_mode
        self.metadata = {
            "autoreset_mode": mode,
            "render_modes": ["rgb_array"],
            "render_fps": pool.steps_per_second,
        }
        shape = pool.spaces.observation_shape
        self.single_observation_space = gym.spaces.Box(0, 255, shape, np.uint8)
        self.single_action_space = gym.spaces.Discrete(pool.spaces.actions)
        self.observation_space = batch_space(self.single_observation_space, pool.size)
        self.action_space = batch_space(self.single_action_space, pool.size)
        self._resets_next_step = mode is AutoresetMode.NEXT_STEP
        self._ended: list[int] = []  # Whose next step only shows the new episode's first frame.

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        levels = chosen_levels([options] * self.num_envs, self.pool)
        seeds = checked_seeds(self._first_seed if seed is None else seed, self.num_envs)
        self._first_seed = None
        super().reset(seed=seeds[0])
        observations = self.pool.restart(seeds, levels)
        self._ended, infos = [], dict[str, Any]()
        for index in range(self.num_envs):
            self._add_start(infos, index)
        return observations, infos

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        orders, infos = checked_actions(actions, self.pool), dict[str, Any]()
        for index in self._ended:
            orders[index] = SKIP
            self._add_start(infos, index)
        step = self.pool.step(orders)
        for index, variables in self.pool.variables.items():
            if self._resets_next_step or index not in step.final_observations:
                self._add_info(infos, variables, index)
        for index, observation in step.final_observations.items():
            if self._reports_episodes and index in self.pool.statistics:
                self._add_info(infos, {"episode": self.pool.statistics[index]}, index)
            if self._resets_next_step:
                step.observations[index] = observation
            else:
                final = {"final_obs": observation, "final_info": self.pool.variables.get(index, {})}
                self._add_info(infos, final, index)
                self._add_start(infos, index)
        if self._resets_next_step:
            self._ended = list(step.final_observations)
        return step.observations, step.rewards, step.terminated, step.truncated, infos

    def render(self) -> Any:
        return tuple(self.pool.render()) if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        self.pool.close()

    def __enter__(self) -> "PoolVectorEnv":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _add_start(self, infos: Info, index: int) -> None:
        self._add_info(infos, self.pool.starts[index], index)


@checked
def make_vec_env(
    games: Games,
    num_envs: int = 8,
    *,
    seed: int | None = None,
    episode_statistics: Switch = True,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    render_mode: Text | None = None,
    **settings: Any,
) -> PoolVectorEnv:
    """Environments in parallel, with the default PPO's frames, actions and reward.

    Each episode is on a level drawn from `games`. When one ends, `info["episode"]` has the game's
    own score as `r`, the game's steps as `l`, and the seconds as `t`.

    Args:
        games: a level list's name or path, a game's name, or (game, state) pairs.
        num_envs: how many. Each has a process of its own.
        seed: for the first `reset`, if that is given none.
        episode_statistics: False leaves `info["episode"]` to a wrapper of your own.
        autoreset_mode: Gymnasium's `NextStep` or `SameStep`.
        render_mode: `rgb_array`, for `render()` to return the frames at the game's own size.
        settings: any key of `env_params`, by itself or in a dictionary `env_params`; and
            `variables`, `scenario`, `frames_per_step` and `sticky_probability`, as in `make_env`.
    """
    modes = (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP)
    mode = next((mode for mode in modes if str(autoreset_mode) in (str(mode), mode.value)), None)
    if mode is None:
        raise ArgumentError(f"autoreset_mode must be NextStep or SameStep, not {autoreset_mode!r}.")
    checked_seeds(seed, 1)
    pool = open_pool(games, num_envs, render_mode, **settings)
    return PoolVectorEnv(pool, mode, render_mode, seed, episode_statistics)
