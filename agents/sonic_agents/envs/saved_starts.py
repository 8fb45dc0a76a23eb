"""Training episodes that start from save states: on a route, or shortly before a failure."""

from collections import deque
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import gymnasium as gym
import numpy as np

from sonic_agents.config.starts import StartParams
from sonic_agents.envs.contest import ContestEnv
from sonic_agents.envs.curriculum import Start, StartKind
from sonic_agents.envs.routes import Moment, moment_at
from sonic_agents.envs.wrappers import SAVED_START, Reset, SampleLevels, Step
from sonic_agents.games.catalog import Catalog
from sonic_agents.games.rules import is_finish

_SAVE_STEPS = 8  # The least between two saves.
_SAVES_KEPT = 4


class SavedStarts(gym.Wrapper):
    """It saves the game now and then, but only after new ground has been gained.

    So the last saves lie before the failure, whether that is a quick death, a slow one, or a wall
    at which the policy stood until the time ran out.

    Attributes:
        order: where the next episode should start, unless it is a retry.
        start: where this one did.
        has_failed: the episode has ended short of the goal, by a death or with no recent progress.
    """

    def __init__(
        self, env: SampleLevels, params: StartParams, routes: Sequence[Mapping[str, Any]]
    ) -> None:
        super().__init__(env)
        assert isinstance(env.unwrapped, ContestEnv)
        self._game, self._levels = env.unwrapped, env.levels
        self._params, self._routes = params, routes
        self._has_goal = cache(lambda game: Catalog().game(game).has_goal)
        self.order, self.start, self.has_failed = Start(), Start(), False
        self._moments: deque[Moment] = deque(maxlen=_SAVES_KEPT)
        self._rng = np.random.default_rng()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Reset:
        if seed is not None:
            self._rng, self.has_failed = np.random.default_rng([seed, 4]), False
        moment, options = self._choose_start(), dict(options or {})
        self._score, self._best = (moment.score, moment.best) if moment else (0.0, 0.0)
        self._steps = self._gained_at = self._saved_at = 0
        self.has_failed = False
        if moment:
            options |= {"level": moment.saved.level, "saved": (moment.saved, moment.pads)}
        elif self.start.kind == StartKind.LEVEL:
            options["level"] = self._levels[self.start.number]
        frame, info = self.env.reset(seed=seed, options=options)
        return frame, {**info, SAVED_START: (self._score, self._best)}

    def skip_next_picture(self) -> None:
        """But not the episode's last, whose value is needed."""
        if not self._is_cut_off(self._steps + 1):
            self._game.skip_next_picture()

    def step(self, action: Any) -> Step:
        is_due = self._gained_at > self._saved_at and self._steps >= self._saved_at + _SAVE_STEPS
        saved = self._game.save() if is_due and self._params.retry_chance else None
        frame, reward, terminated, truncated, info = self.env.step(action)
        self._steps, self._score = self._steps + 1, self._score + float(reward)
        if self._score > self._best:
            self._best, self._gained_at = self._score, self._steps
        if saved and not (terminated or truncated):
            pads = self._game.pads[-self._game.frames_per_step :]
            self._moments.append(Moment(saved, pads, self._score, self._best))
            self._saved_at = self._steps
        truncated |= self._is_cut_off(self._steps) and not terminated
        if terminated:
            self.has_failed = not (
                self._has_goal(self._game.level.game) and is_finish(self._score, float(reward))
            )
        elif truncated:
            self.has_failed = self._steps - self._gained_at >= self._params.start_steps // 3
        return frame, reward, terminated, truncated, info

    def _is_cut_off(self, steps: int) -> bool:
        return self.start.is_saved and steps >= self._params.start_steps

    def _choose_start(self) -> Moment | None:
        moments = self._moments
        if self.has_failed and moments and self._rng.random() < self._params.retry_chance:
            # The newest save may be too late for any action to help.
            for _ in range(self._rng.integers(1, len(moments)) if len(moments) > 1 else 0):
                moments.pop()
            self.start = Start(StartKind.RETRY)
            return moments[-1]
        moments.clear()
        self.start = self.order
        if self.start.kind != StartKind.ROUTE:
            return None
        moments.append(moment_at(self._routes, self.start.number, self._rng))
        return moments[-1]
