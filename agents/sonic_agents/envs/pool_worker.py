"""The part of `EnvPool` that runs in each emulator process."""

from typing import Any

import numpy as np

from sonic_agents.envs.contest import ContestEnv
from sonic_agents.envs.params import EnvParams
from sonic_agents.envs.pool import Mailbox
from sonic_agents.envs.wrappers import SampleLevels, wrap
from sonic_agents.games.catalog import Level
from sonic_agents.processes import yield_to_parent


class PoolWorker:
    def __init__(
        self,
        memory: np.ndarray,
        levels: list[list[str]],
        params: dict[str, Any],
        options: dict[str, Any],
    ) -> None:
        yield_to_parent()
        settings = EnvParams(**params)
        choices = [Level(*level) for level in levels]
        self._game = ContestEnv(choices[0], settings.max_episode_steps, "rgb_array", **options)
        self._env = wrap(SampleLevels(self._game, choices), settings)
        self._mailbox = Mailbox(memory, settings)
        self._has_variables = options.get("variables", False)

    def reset(self, seed: int | None) -> dict[str, Any]:
        """The level, and any variables."""
        self._mailbox.observation[:], info = self._env.reset(seed=seed)
        self._length = 0
        return info

    def step(self) -> list[dict[str, Any] | None] | None:
        """Most steps are told in the mailbox alone. The answer is [variables, the next start]."""
        mailbox = self._mailbox
        observation, reward, terminated, truncated, info = self._env.step(mailbox.action[0])
        score, length = info.pop("score"), info.pop("length")
        mailbox.put_result(reward, terminated, truncated, score, length, length - self._length)
        self._length = length
        if terminated or truncated:
            mailbox.final_observation[:] = observation
            return [info, self.reset(None)]
        mailbox.observation[:] = observation
        return [info, None] if self._has_variables else None

    def render(self) -> tuple[int, ...]:
        frame: np.ndarray = self._game.render()
        self._mailbox.screen[: frame.size] = frame.ravel()
        return frame.shape
