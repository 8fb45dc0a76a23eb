"""Walls that are sometimes open, and the places that open them.

It cannot see a switch for what it is. But if a wall has stopped the hero, and lets him through
after he has been somewhere new, that place may be its *key*. Each later visit tests this.
"""

from dataclasses import dataclass, field

import numpy as np

from sonic_agents.algorithms.pathfinder.model.cells import CELL, REACH, WALL, kind_at
from sonic_agents.algorithms.pathfinder.model.terrain import Terrain
from sonic_agents.algorithms.pathfinder.plan.graph import MOST_SPOTS, NOWHERE, Graph, spot_at
from sonic_agents.algorithms.pathfinder.plan.prizes import DETOUR
from sonic_agents.algorithms.pathfinder.sight.tracker import Place

_SAME_PLACE = 24  # Pixels.
_THICKEST = 96  # Pixels. A thicker wall is no door, unless he has been through it.
_TALL = 112  # Pixels.
_NEWS = 4  # Spots that he must have been to since, for another visit to be another test.
_APART = 64  # Pixels. A key is at least so far from where he had been while the wall was shut.
_REMOTENESS = (
    0.1  # Of two likely keys, the way to the one farther from the wall may pass the other.
)
_MOST_WALLS, _MOST_FAILURES = 200, 6


def _counts() -> np.ndarray:
    return np.zeros(MOST_SPOTS, np.int16)


@dataclass(eq=False)
class _Wall:
    x: float  # Where it stops him.
    y: float
    way: int
    # By spot: in how many tests, of each result, he had been there in the episode.
    shut: np.ndarray = field(default_factory=_counts)
    opened: np.ndarray = field(default_factory=_counts)
    candidates: np.ndarray | None = None  # For its key, once it has opened.
    key: int = NOWHERE
    failures: int = 0  # Since it last opened.
    tested_after: int = 0  # The spots that this episode had been to, at its last test.
    pushed_after: int = 0  # The same, when he last went there to test it.
    is_passed: bool = False  # In this episode.


class Locks:
    def __init__(self, graph: Graph, terrain: Terrain) -> None:
        self._graph, self._terrain = graph, terrain
        self._walls: list[_Wall] = []
        self._episode = 0

    def begin_episode(self, episode: int) -> None:
        self._episode = episode
        for wall in self._walls:
            wall.tested_after, wall.pushed_after, wall.is_passed = 0, 0, False

    def note_stop(self, place: Place, way: int) -> bool:
        """Returns whether it is a door that is locked, and so no wall to put on the map."""
        wall = self._wall_at(place, way)
        if wall is None:
            if len(self._walls) >= _MOST_WALLS or not self._is_thin(place, way):
                return False
            self._walls.append(wall := _Wall(place.x, place.y, way))
        visited = self._visited()
        if not wall.tested_after or visited.sum() >= wall.tested_after + _NEWS:
            wall.shut[: len(visited)] += visited
        elif wall.key != NOWHERE and not visited[wall.key]:
            return True  # He has yet to set off for the key.
        wall.tested_after, wall.failures = int(visited.sum()), wall.failures + 1
        if wall.failures > _MOST_FAILURES:
            wall.candidates = None  # It is taken for a wall that has never opened.
        wall.key = self._likeliest_key(wall)
        return wall.key != NOWHERE

    def note_step(self, before: Place, after: Place) -> None:
        for wall in self._walls:
            beyond = wall.x + wall.way * REACH
            has_crossed = (before.x - beyond) * wall.way < 0 <= (after.x - beyond) * wall.way
            if has_crossed and -_TALL < after.y - wall.y < _SAME_PLACE and not wall.is_passed:
                visited = self._visited()
                wall.opened[: len(visited)] += visited
                wall.is_passed, wall.failures = True, 0
                if wall.candidates is None or not len(wall.candidates):
                    # He may already have been beyond it, since a move is learnt from late.
                    xs = self._graph.spots["x"][: len(visited)]
                    spots = np.flatnonzero(visited & ((xs - wall.x) * wall.way < 0))
                    wall.candidates = spots[self._gaps(wall, spots) >= _APART]

    def key_to_fetch(self) -> int:
        """The spot to go to before anything else, or NOWHERE."""
        locked = [wall for wall in self._walls if wall.key != NOWHERE and not wall.is_passed]
        if not locked:
            return NOWHERE
        key = min(locked, key=lambda wall: wall.x).key
        return NOWHERE if self._graph.spots["last_episode"][key] == self._episode else key

    def give_up(self, key: int) -> None:
        """He cannot get there, so the next likeliest is taken."""
        for wall in self._walls:
            if wall.key == key and wall.candidates is not None:
                spots = self._graph.spots[wall.candidates]
                there = self._graph.spots[key]
                gaps = np.hypot(spots["x"] - there["x"], spots["y"] - there["y"])
                wall.candidates = wall.candidates[gaps > _SAME_PLACE]
                wall.key = self._likeliest_key(wall)

    def spots_to_try(self) -> list[int]:
        """At the walls that have stopped him, if he has been somewhere new since."""
        walls = (wall for wall in self._walls if self._is_worth_a_try(wall))
        return [spot_at(self._graph, wall.x, wall.y, False) for wall in walls]

    def untested_spots(self, front: float) -> list[int]:
        """Where an earlier episode went, but then ended before it could try a wall that is shut."""
        known = self._graph.spots[: self._graph.size[0]]
        untested: list[int] = []
        for wall in self._walls:
            if wall.candidates is None and wall.x > front - DETOUR / 4:
                is_near = np.abs(known["x"] - wall.x) < DETOUR
                is_old = (known["episodes"] > 0) & ~self._visited() & (wall.shut[: len(known)] == 0)
                spots = np.flatnonzero(
                    is_near & is_old & (known["x"] * wall.way < wall.x * wall.way)
                )
                untested += spots[self._gaps(wall, spots) >= _APART].tolist()
        return untested

    def way_to_push(self, place: Place) -> int:
        """If he stands at such a wall, the side that it is on, and else 0. It says so once."""
        for way in (1, -1):
            if (wall := self._wall_at(place, way)) and self._is_worth_a_try(wall):
                wall.pushed_after = int(self._visited().sum())
                return way
        return 0

    def _is_worth_a_try(self, wall: _Wall) -> bool:
        if wall.is_passed or not wall.failures or self.key_to_fetch() != NOWHERE:
            return False
        visited = self._visited()
        is_new = visited & (wall.shut[: len(visited)] == 0)
        return bool(is_new.sum() >= 3 * _NEWS and visited.sum() >= wall.pushed_after + _NEWS)

    def _visited(self) -> np.ndarray:
        is_visited: np.ndarray = self._graph.spots["last_episode"] == self._episode
        return is_visited[: self._graph.size[0]]

    def _wall_at(self, place: Place, way: int) -> _Wall | None:
        for wall in self._walls:
            if wall.way == way and max(abs(wall.x - place.x), abs(wall.y - place.y)) < _SAME_PLACE:
                return wall
        return None

    def _is_thin(self, place: Place, way: int) -> bool:
        """Whether the map has open air soon after it."""
        kinds = self._terrain.kinds
        heights = range(REACH, _TALL + 2 * REACH, CELL)
        solid = [
            any(kind_at(kinds, place.x + way * gap, place.y - up) & WALL for gap in (12, 20, 28))
            for up in heights
        ]
        if np.mean(solid) < 0.7:
            return False
        xs = [place.x + way * gap for gap in range(REACH + CELL, _THICKEST, CELL)]
        return any(
            not any(kind_at(kinds, x + way * n * CELL, place.y - REACH) & WALL for n in range(3))
            for x in xs
        )

    def _gaps(self, wall: _Wall, spots: np.ndarray) -> np.ndarray:
        """From each of these to the nearest spot that he had been to while the wall was shut."""
        here, shut = self._graph.spots[spots], self._graph.spots[np.flatnonzero(wall.shut)]
        gaps = np.hypot(here["x"][:, None] - shut["x"], here["y"][:, None] - shut["y"])
        nearest: np.ndarray = gaps.min(1, initial=MOST_SPOTS)
        return nearest

    def _likeliest_key(self, wall: _Wall) -> int:
        if wall.candidates is None:
            return NOWHERE
        spots = wall.candidates[~self._visited()[wall.candidates]]
        if not len(spots):
            # He has been to them all, and may have passed the switch without pressing it.
            self._graph.spots["last_episode"][wall.candidates] = self._episode - 1
            spots = wall.candidates
        if not len(spots):
            return NOWHERE
        record = wall.opened[spots] - wall.shut[spots]
        spots = spots[record == record.max()]
        remoteness = np.abs(self._graph.spots["x"][spots] - wall.x)
        return int(spots[(self._gaps(wall, spots) + _REMOTENESS * remoteness).argmax()])
