"""Walls that are sometimes open, and the places that open them.

It cannot see a switch for what it is. But any tall, thin wall that stops the hero may be a door.
If where he had been explains when it was open, he goes first to where its switch is likeliest.
"""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled
from sonic_agents.algorithms.pathfinder.extent import height_gap
from sonic_agents.algorithms.pathfinder.model.cells import CELL, REACH, SWEPT, WALL, Cells, kind_at
from sonic_agents.algorithms.pathfinder.model.harm import rarity_at
from sonic_agents.algorithms.pathfinder.model.terrain import Terrain
from sonic_agents.algorithms.pathfinder.plan.graph import FINISH, NOWHERE, Graph, spot_at
from sonic_agents.algorithms.pathfinder.plan.keys import AT, ELSEWHERE, NEAR, Keys
from sonic_agents.algorithms.pathfinder.plan.prizes import DETOUR
from sonic_agents.algorithms.pathfinder.sight.tracker import Place

_SAME_PLACE, _NEARBY = 24, 112  # Pixels.
_THICKEST, _TALL = 96, 112  # Pixels. A thicker or a lower wall is no door.
_BEYOND = range(48, 144, 16)  # Pixels. A hero who has been there has come through it.
_RARE, _PAST_IT = 30, 0.02  # A switch is so much likelier where the look is rare, or past its door.
_UNVISITED = 0.2  # The same, where he has never been. Its look is no guide there.
_NEWS, _PRESSED = 0.1, 0.5  # Chances of having pressed it: that is worth a try, and that is enough.
_PATIENCE, _IN_VAIN = 300, 0.2  # Steps in search of a switch, and what they leave of its odds.
_MOST_WALLS, _PAST_EPISODES = 100, 30


@dataclass(eq=False)
class _Wall:
    x: float  # Where it stops him.
    y: float
    way: int
    keys: Keys = field(default_factory=Keys)
    is_passed: bool = False  # In this episode.
    is_shut: bool = False  # It has stopped him in this episode.
    pushed_at: float = 0.0  # The chance that its switch was pressed, when he last went to try it.


class Locks:
    def __init__(self, graph: Graph, terrain: Terrain) -> None:
        self._graph, self._terrain = graph, terrain
        self._walls: list[_Wall] = []
        self._episode, self._past = 0, deque[np.ndarray](maxlen=_PAST_EPISODES)
        self._steps_in_vain = 0.0

    def begin_episode(self, episode: int) -> None:
        self._past.append(self._visited())
        self._episode, self._steps_in_vain = episode, 0
        for wall in self._walls:
            wall.is_passed, wall.is_shut, wall.pushed_at = False, False, 0.0
            wall.keys.begin_episode()

    def note_stop(self, place: Place, way: int) -> bool:
        """Returns whether it is a door that is locked, and so no wall to put on the map."""
        wall = self._wall_at(place, way)
        if wall is None:
            if len(self._walls) >= _MOST_WALLS or not self._is_thin(place, way):
                return False
            self._walls.append(wall := _Wall(place.x, place.y, way))
            self._recall_openings(wall)
        wall.keys.note_shut(_nearness(self._graph, self._visited()))
        wall.is_passed, wall.is_shut, wall.pushed_at = False, True, 0.0
        self._weigh(wall)
        return wall.keys.is_likely

    def note_step(self, before: Place, after: Place) -> None:
        for wall in self._walls:
            beyond = wall.x + wall.way * REACH
            has_crossed = (before.x - beyond) * wall.way < 0 <= (after.x - beyond) * wall.way
            if has_crossed and not wall.is_passed:
                if height_gap(after.y, wall.y - _TALL / 3) < _TALL * 2 / 3:
                    wall.keys.note_open(_nearness(self._graph, self._visited()))
                    self._weigh(wall)
                wall.is_passed = True

    def note_steps(self, place: Place, steps: int) -> None:
        """A switch that he cannot get to must not hold him for ever."""
        if (wall := self._locked()) is None:
            return
        spots = self._graph.spots[: len(wall.keys.chances)]
        key = spots[self._unvisited_chances(wall).argmax()]
        self._steps_in_vain += steps if abs(key["x"] - place.x) < DETOUR else steps / 4
        if self._steps_in_vain > _PATIENCE:
            gaps = np.hypot(spots["x"] - key["x"], height_gap(spots["y"], key["y"]))
            wall.keys.doubt(np.flatnonzero(gaps < _SAME_PLACE), _IN_VAIN)
            self._steps_in_vain = 0
            self._weigh(wall)

    @property
    def needs_key(self) -> bool:
        return self._locked() is not None

    def key_prizes(self) -> np.ndarray:
        """By spot, up to 1: for the door that needs its key, or else for a wall in his way."""
        prizes, locked = np.zeros(self._graph.size[0]), self._locked()
        farthest = self._graph.spots["x"][: len(prizes)][self._visited()].max(initial=0)
        suspects = (w for w in self._walls if w.is_shut and w.x > farthest - DETOUR / 4)
        for wall in [locked] if locked else (wall for wall in suspects if not wall.is_passed):
            self._weigh(wall)
            chances = self._unvisited_chances(wall)
            prizes = np.maximum(prizes, (chances / wall.keys.chances.max()) ** 2)
        return prizes

    def spots_to_try(self) -> list[int]:
        """At the walls that have stopped him, if he may have pressed their switches since."""
        walls = (wall for wall in self._walls if self._is_worth_a_try(wall))
        return [spot_at(self._graph, wall.x, wall.y, False) for wall in walls]

    def way_to_push(self, place: Place) -> int:
        """If he stands at such a wall, the side that it is on, and else 0. It says so once."""
        for way in (1, -1):
            if (wall := self._wall_at(place, way)) and self._is_worth_a_try(wall):
                wall.pushed_at = wall.keys.chance_pressed(self._visited())
                return way
        return 0

    def _locked(self) -> _Wall | None:
        doors = [wall for wall in self._walls if wall.keys.is_likely and not wall.is_passed]
        door = min(doors, key=lambda wall: wall.x, default=None)
        if door is None:
            return None
        pressed, left = door.keys.chance_pressed(self._visited()), self._unvisited_chances(door)
        return door if pressed < _PRESSED and left.sum() > pressed + _NEWS else None

    def _is_worth_a_try(self, wall: _Wall) -> bool:
        if wall.is_passed or not (wall.is_shut or wall.keys.is_likely) or self._locked() is wall:
            return False
        return wall.keys.chance_pressed(self._visited()) > wall.pushed_at + _NEWS

    def _recall_openings(self, wall: _Wall) -> None:
        """It may have been open whenever he came before."""
        beyond = [spot_at(self._graph, wall.x + wall.way * x, wall.y, False) for x in _BEYOND]
        for visited in self._past:
            if any(NOWHERE < spot < len(visited) and visited[spot] for spot in beyond):
                wall.keys.note_open(_nearness(self._graph, visited))

    def _weigh(self, wall: _Wall) -> None:
        wall.keys.weigh(_priors(self._graph, self._terrain.cells, wall.x, wall.way))

    def _unvisited_chances(self, wall: _Wall) -> np.ndarray:
        chances: np.ndarray = wall.keys.chances * ~self._visited()[: len(wall.keys.chances)]
        return chances

    def _visited(self) -> np.ndarray:
        known = self._graph.spots["last_episode"][: self._graph.size[0]]
        is_visited: np.ndarray = known == self._episode
        return is_visited

    def _wall_at(self, place: Place, way: int) -> _Wall | None:
        for wall in self._walls:
            if (
                wall.way == way
                and max(abs(wall.x - place.x), height_gap(wall.y, place.y)) < _SAME_PLACE
            ):
                return wall
        return None

    def _is_thin(self, place: Place, way: int) -> bool:
        """Whether the map has a tall wall there that does not move, and open air soon after it."""
        kinds = self._terrain.kinds
        heights = range(REACH, _TALL + 2 * REACH, CELL)
        solid = [
            any(kind_at(kinds, place.x + way * gap, place.y - up) & WALL for gap in (12, 20, 28))
            for up in heights
        ]
        moves = any(
            kind_at(kinds, place.x + way * 2 * REACH, place.y - up) & SWEPT for up in heights
        )
        if moves or np.mean(solid) < 0.7:
            return False
        xs = [place.x + way * gap for gap in range(REACH + CELL, _THICKEST, CELL)]
        return any(
            not any(kind_at(kinds, x + way * n * CELL, place.y - REACH) & WALL for n in range(3))
            for x in xs
        )


@compiled
def _nearness(graph: Graph, is_visited: np.ndarray) -> np.ndarray:
    nearness = np.full(graph.size[0], ELSEWHERE)
    for index in np.flatnonzero(is_visited):
        spot = graph.spots[index]
        for x in np.arange(spot.x - _NEARBY, spot.x + _NEARBY + 1, graph.x_bin):
            nearness[spot_at(graph, x, spot.y, False)] = NEAR
    nearness[: len(is_visited)][is_visited] = AT
    return nearness


@compiled
def _priors(graph: Graph, cells: Cells, x: float, way: int) -> np.ndarray:
    """By spot. A switch is near its door, on a floor, and like little else."""
    priors = np.full(graph.size[0], 1e-9)
    for index in range(FINISH + 1, len(priors)):
        spot = graph.spots[index]
        rarity = rarity_at(cells, spot.x, spot.y)
        if rarity >= 0:
            behind = (x - spot.x) * way
            side = 1.0 if behind > _SAME_PLACE else _PAST_IT
            side *= 1.0 if spot.episodes else _UNVISITED
            priors[index] += side * (1 + _RARE * rarity) / (1 + (behind / DETOUR) ** 4)
    return priors
