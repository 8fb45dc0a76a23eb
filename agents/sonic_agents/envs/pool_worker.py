"""The part of `EnvPool` that runs in each emulator process."""

from typing import Any

import numpy as np

from sonic_agents.envs.contest import ContestEnv
from sonic_agents.envs.params import EnvParams
from sonic_agents.envs.wrappers import SampleLevels, wrap
from sonic_agents.games.catalog import Level


class PoolWorker:
    def __init__(self, memory: np.ndarray, levels: list[list[str]], params: dict[str, Any]) -> None:
        settings = EnvParams(**params)
        choices = [Level(*level) for level in levels]
        game = ContestEnv(choices[0], settings.max_episode_steps)
        self._env = wrap(SampleLevels(game, choices), settings)
        self._current, self._final = memory.reshape(2, *settings.observation_shape)

    def reset(self, seed: int | None) -> None:
        self._current[:], info = self._env.reset(seed=seed)
        self._level, self._length = info["level"], 0

    def step(self, action: int) -> list[Any]:
        observation, reward, terminated, truncated, info = self._env.step(action)
        steps, self._length = info["length"] - self._length, info["length"]
        reply = [reward, terminated, truncated, self._level, info["score"], self._length, steps]
        if terminated or truncated:
            self._final[:] = observation
            self.reset(None)
        else:
            self._current[:] = observation
        return reply
