"""The part of `EnvPool` that runs in each emulator process."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from sonic_agents.config.env import EnvParams
from sonic_agents.config.starts import StartParams
from sonic_agents.envs.contest import ContestEnv
from sonic_agents.envs.curriculum import Start
from sonic_agents.envs.pool import Mailbox
from sonic_agents.envs.saved_starts import SavedStarts
from sonic_agents.envs.wrappers import SampleLevels, wrap
from sonic_agents.games.catalog import Level
from sonic_agents.machine.processes import yield_to_parent
from sonic_agents.machine.seeding import seed_globals


def open_game(
    levels: list[list[str]],
    params: dict[str, Any],
    options: dict[str, Any],
    starts: dict[str, Any] | None = None,
    routes: Sequence[dict[str, Any]] = (),
) -> Callable[[np.ndarray], "PoolWorker"]:
    """The part of starting that all the processes share. It draws no random number."""
    yield_to_parent()
    settings, choices = EnvParams(**params), [Level(*level) for level in levels]
    game = ContestEnv(choices[0], settings.max_episode_steps, "rgb_array", **options)
    saved_starts = (
        partial(SavedStarts, params=StartParams(**starts), routes=routes) if starts else None
    )
    return partial(PoolWorker, game, choices, settings, saved_starts=saved_starts)


class PoolWorker:
    def __init__(
        self,
        game: ContestEnv,
        levels: list[Level],
        params: EnvParams,
        memory: np.ndarray,
        saved_starts: Callable[[SampleLevels], SavedStarts] | None = None,
    ) -> None:
        sampled = SampleLevels(game, levels)
        self._starts = saved_starts(sampled) if saved_starts else None
        self._game, self._env = game, wrap(self._starts or sampled, params)
        self._mailbox = Mailbox(memory, self._env.observation_space.shape or ())

    def reset(self, seed: int | None, level: list[str] | None = None) -> list[Any]:
        if seed is not None:
            # A user's wrapper may draw from them, and forks begin with the same.
            seed_globals(seed)
        if self._starts:
            self._starts.order = Start(*self._mailbox.next_start.tolist())
        options = {"level": Level(*level)} if level else None
        self._mailbox.observation[:] = self._env.reset(seed=seed, options=options)[0]
        self._length = 0
        return [
            self._game.level,
            self._game.info(),
            self._starts.start if self._starts else Start(),
        ]

    def step(self) -> list[Any] | None:
        """Most steps are told in the mailbox alone. Else: [variables, failed, the next start]."""
        mailbox = self._mailbox
        observation, reward, terminated, truncated, info = self._env.step(mailbox.action[0])
        score, length = info["score"], info["length"]
        variables = self._game.info()  # In `info`, the wrappers' names hide the game's.
        mailbox.put_result(reward, terminated, truncated, score, length, length - self._length)
        self._length = length
        if terminated or truncated:
            mailbox.final_observation[:] = observation
            return [variables, bool(self._starts and self._starts.has_failed), self.reset(None)]
        mailbox.observation[:] = observation
        return [variables, False, None] if variables else None

    def render(self) -> tuple[int, ...]:
        frame: np.ndarray = self._game.render()
        self._mailbox.screen[: frame.size] = frame.ravel()
        return frame.shape
