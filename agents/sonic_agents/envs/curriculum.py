"""Choosing where a pool's episodes start. `saved_starts` carries that out beside each emulator."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from sonic_agents.config.starts import StartParams
from sonic_agents.envs.level_replay import LevelReplay

_FAILURE_RATE = 0.25  # How far one episode moves the estimate at its point, and at those beside it.
_POINTS_AHEAD, _LEAST_HOPE = 3, 0.05
_LEAST_WEIGHT = 0.002  # So that a point at which the policy did well is still tried again.


class StartKind(IntEnum):
    ANY_LEVEL = 0  # The emulator's process draws one.
    LEVEL = 1
    ROUTE = 2
    RETRY = 3


class Start(NamedTuple):
    kind: int = StartKind.ANY_LEVEL
    number: int = 0  # Of the level in the list, or of the point among those of all the routes.

    @property
    def is_saved(self) -> bool:
        return self.kind in (StartKind.ROUTE, StartKind.RETRY)


def point_weights(failures: np.ndarray) -> np.ndarray:
    """Highest where the policy fails, but succeeds from a little further on: it can learn there."""
    ahead = np.concatenate([failures, np.zeros(_POINTS_AHEAD)])[_POINTS_AHEAD:]
    weights: np.ndarray = failures**3 * (1 + _LEAST_HOPE - ahead) + _LEAST_WEIGHT
    return weights


class Curriculum:
    """`routes` are as `make_routes` gives them.

    Attributes:
        failures: for each point on the routes, an estimate of how often episodes from it fail.
    """

    def __init__(
        self, levels: int, params: StartParams, routes: Sequence[Mapping[str, Any]], seed: int
    ) -> None:
        self.params, self.routes = params, routes
        self.failures = np.full(sum(len(route["points"]) for route in routes), 0.5)
        self._replay = LevelReplay(levels, params) if params.level_replay else None
        self._rng = np.random.default_rng([seed, 3])
        # By environment: the episodes that `score_rollout` has yet to meet, and the one it is in.
        self._begun: defaultdict[int, deque[Start]] = defaultdict(deque)
        self._scoring: dict[int, tuple[Start, list[float]]] = {}

    def draw(self) -> Start:
        if len(self.failures) and self._rng.random() < self.params.route_chance:
            weights = point_weights(self.failures)
            return Start(
                StartKind.ROUTE, int(self._rng.choice(len(weights), p=weights / weights.sum()))
            )
        return Start(StartKind.LEVEL, self._replay.draw(self._rng)) if self._replay else Start()

    def begin(self, env: int, start: Start) -> None:
        if self._replay:
            self._begun[env].append(start)

    def end(self, start: Start, has_failed: bool) -> None:
        if start.kind == StartKind.ROUTE:
            near = slice(max(0, start.number - 1), start.number + 2)
            self.failures[near] += _FAILURE_RATE * (has_failed - self.failures[near])

    def score_rollout(self, advantages: np.ndarray, episode_starts: np.ndarray) -> None:
        """A level's score is the mean size of its episode's advantages. Both are (steps, envs)."""
        if not self._replay:
            return
        for env, column in enumerate(np.abs(advantages).T.tolist()):
            for size, is_first in zip(column, episode_starts[:, env].tolist(), strict=True):
                if is_first:
                    start, sizes = self._scoring.get(env, (Start(), []))
                    if start.kind == StartKind.LEVEL:
                        self._replay.record(start.number, sum(sizes) / len(sizes))
                    self._scoring[env] = self._begun[env].popleft(), []
                self._scoring[env][1].append(size)

    def get_state(self) -> dict[str, np.ndarray]:
        levels = {"levels": self._replay.get_state()} if self._replay else {}
        return {"failures": self.failures.copy(), **levels}

    def set_state(self, arrays: Mapping[str, np.ndarray]) -> None:
        """A resumed run may have other routes, or none of this before."""
        if len(failures := arrays.get("failures", ())) == len(self.failures):
            self.failures = np.array(failures, float)
        if self._replay and "levels" in arrays:
            self._replay.set_state(arrays["levels"])
