"""One worker's search: go back to a cell of the archive, play at random, and keep what is new."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from sonic_agents.games.catalog import Catalog, Level
from sonic_agents.games.emulator import Emulator
from sonic_agents.games.rules import FRAMES_PER_STEP, MAX_EPISODE_STEPS, is_finish
from sonic_agents.solve.archive import Archive
from sonic_agents.solve.rewinder import FRAMES_PER_ACTION, Rewinder

_MAX_ROUTE = MAX_EPISODE_STEPS * FRAMES_PER_STEP // FRAMES_PER_ACTION
_TRY_ACTIONS, _PATIENCE = 60, 12  # The longest try, and the shortest.
_CHANGE_ODDS = 0.3  # The next action is so much less likely for each button that it changes.
_CELL_PIXELS, _SPEED_PIXELS = 32, 60  # A cell's side, and its range of distances in an action.
_THUMBNAIL, _SHADES = (16, 12), 16
_TRIES_AT_ONCE = 8  # Ranking the cells takes about as long as a try.
_FRONT_CELLS, _CELLS_PER_STALL = 20, 0.5
_ARCHIVE_SHARE = 0.2  # Of the memory. The rest holds save states.


class Found(NamedTuple):
    """A route, with one byte for each action. The better of two compares as the greater."""

    is_finished: bool
    score: float
    route: bytes

    def to_json(self) -> list[Any]:
        return [self.is_finished, self.score, self.route.hex()]

    @classmethod
    def from_json(cls, values: Sequence[Any]) -> "Found":
        return cls(values[0], values[1], bytes.fromhex(values[2]))


class Explorer:
    """`actions` are the pads to choose among. `best` is the best route so far."""

    def __init__(
        self, emulator: Emulator, level: Level, actions: list[int], max_bytes: int, seed: list[int]
    ) -> None:
        emulator.start(level)
        self._emulator, self._actions = emulator, actions
        kind = Catalog().game(level.game).reward_kind()
        self._has_goal, self._is_distance = kind.has_goal, kind.is_distance
        self._has_position = {"x", "y"} <= emulator.variables().keys()
        self.archive = Archive(int(max_bytes * _ARCHIVE_SHARE))
        self._rewinder = Rewinder(emulator, actions, int(max_bytes * (1 - _ARCHIVE_SHARE)))
        self._rng = np.random.default_rng(seed)
        changed = [[(a ^ b).bit_count() for b in actions] for a in actions]
        self._likeness = _CHANGE_ODDS ** np.array(changed)
        self._paid, self._played = np.zeros(len(actions)), np.ones(len(actions))
        self.archive.offer(None, b"", 0.0)
        self.best, self._stalled_tries = Found(False, -np.inf, b""), 0

    def explore(self, tries: int) -> None:
        """The longer the best score has stood, the further back the tries start."""
        for _ in range(0, tries, _TRIES_AT_ONCE):
            among = _FRONT_CELLS + int(_CELLS_PER_STALL * self._stalled_tries)
            for way in self.archive.choose(_TRIES_AT_ONCE, among, self._rng):
                if self.best.is_finished:
                    return
                self._stalled_tries += 1
                self._play(way.route, way.score, self._random_actions(), _PATIENCE)

    def adopt(self, found: Found) -> None:
        """Add the cells along another worker's route, if that is better than any here."""
        if found[:2] > self.best[:2]:
            self._play(b"", 0.0, found.route, math.inf)

    def _random_actions(self) -> Iterator[int]:
        """A try favours the actions that have paid, or else some that it picks at random."""
        gains = np.maximum(self._paid / self._played - (self._paid / self._played).mean(), 0)
        weights = self._rng.dirichlet(np.full(len(gains), 2.0))
        if gains.any() and self._rng.random() < (
            0.8 if self._stalled_tries < _FRONT_CELLS else 0.3
        ):
            weights = 0.1 * weights + 0.9 * gains / gains.sum()
        action = self._rng.choice(len(weights), p=weights)
        changes = weights * self._likeness
        totals = changes.cumsum(1) / changes.sum(1, keepdims=True)
        for draw in self._rng.random(_TRY_ACTIONS):
            yield int(action)
            action = totals[action].searchsorted(draw)

    def _play(self, route: bytes, score: float, actions: Iterable[int], patience: float) -> None:
        """Go on from `route`, until `patience` actions in a row have found no new cell."""
        self._rewinder.go_to(route)
        place, idle = self._place(), 0
        for action in actions:
            pads = [self._actions[action]] * FRAMES_PER_ACTION
            reward, done = self._emulator.advance(pads, draw=not self._has_position)
            route, score = route + bytes([action]), score + reward
            self._paid[action] += reward
            self._played[action] += 1
            is_finished = done and self._has_goal and is_finish(score, reward)
            if (is_finished, score) > self.best[:2]:
                self.best, self._stalled_tries = Found(is_finished, score, route), 0
            if done or len(route) >= _MAX_ROUTE:
                return
            before, place = place, self._place()
            is_new = self.archive.offer(self._cell(score, before, place), route, score)
            if (idle := 0 if is_new else idle + 1) >= patience:
                return

    def _place(self) -> tuple[int, int]:
        variables = self._emulator.variables()
        return variables.get("x", 0), variables.get("y", 0)

    def _cell(self, score: float, before: tuple[int, int], place: tuple[int, int]) -> Hashable:
        if not self._has_position:
            grey = cv2.cvtColor(self._emulator.screen(), cv2.COLOR_RGB2GRAY)
            thumbnail = cv2.resize(grey, _THUMBNAIL, interpolation=cv2.INTER_AREA)
            return round(score), (thumbnail // (256 // _SHADES)).tobytes()
        x, y = place
        # The score tells apart two parts of a level that use the same coordinates.
        part = score // 1000 if self._has_goal or self._is_distance else round(score)
        # Falling past a ledge is often the quicker way to its cell, and is not standing on it.
        motion = round((x - before[0]) / _SPEED_PIXELS), y == before[1]
        return part, x // _CELL_PIXELS, y // _CELL_PIXELS, motion


class Worker:
    """The object in a worker's process. It keeps its emulator from one level to the next."""

    def __init__(self, _: np.ndarray, level: list[str], max_bytes: int) -> None:
        self._emulator, self._max_bytes = Emulator(Level(*level)), max_bytes

    def begin(self, level: list[str], actions: list[int], seed: list[int]) -> None:
        self._explorer = Explorer(self._emulator, Level(*level), actions, self._max_bytes, seed)

    def search(self, best: list[Any], tries: int) -> list[Any]:
        """Returns the best route that it knows, and its number of cells."""
        self._explorer.adopt(Found.from_json(best))
        self._explorer.explore(tries)
        return [self._explorer.best.to_json(), len(self._explorer.archive)]
