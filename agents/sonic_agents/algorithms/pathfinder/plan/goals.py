"""What the hero is after: new ground, a door's key, the finish, or the end of the episode."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sonic_agents.algorithms.pathfinder.model.terrain import Terrain
from sonic_agents.algorithms.pathfinder.plan.graph import MOST_SPOTS, Graph, spot_at
from sonic_agents.algorithms.pathfinder.plan.locks import Locks
from sonic_agents.algorithms.pathfinder.plan.prizes import (
    DETOUR,
    Novelty,
    spot_chances,
    take_prizes,
    worths_at,
)
from sonic_agents.algorithms.pathfinder.sight.tracker import Place

_FINISH_CHANCE, _DOOR_CHANCE = 30.0, 0.2  # Beside new ground's, which is 1.
_PROGRESS, _NEAR_FRONT = 32, 200  # Pixels.
_LETDOWN, _LETDOWN_BINS = 0.5, 3


class Goals:
    """Attributes:
    stalled_steps: that he has spent near the front, since he got there.
    finish_x: where the level has been seen to finish, or infinity.
    needs_key: whether he must go to a door's switch before anything else.
    worths: by spot, as they were at the last plan.
    """

    def __init__(self, graph: Graph, novelty: Novelty, terrain: Terrain) -> None:
        self._graph, self._novelty, self._terrain = graph, novelty, terrain
        self.locks, self.worths = Locks(graph, terrain), np.zeros(MOST_SPOTS)
        self.stalled_steps, self.finish_x = 0, np.inf
        self._episode, self._scale = 0, (0.0, 0)
        self._at_front = 0  # The last episode in which he was.

    @property
    def front(self) -> float:
        """The x of the farthest floor that he has stood on."""
        return float(self._novelty.front[0])

    @property
    def knows_finish(self) -> bool:
        return self.finish_x < np.inf

    @property
    def is_curious(self) -> bool:
        return not (self.is_ending or self.needs_key)

    def begin_episode(self) -> None:
        self._episode, self.is_ending, self.needs_key = self._episode + 1, False, False
        self._leftmost = -np.inf  # Where the screen's edge has stopped him.
        self.locks.begin_episode(self._episode)

    def update(self, is_ending: bool) -> bool:
        """Returns whether he is now after something else.

        An episode scores the x at which it ends, so if it `is_ending`, only that counts.
        """
        before = self.is_ending, self.needs_key
        self.is_ending, self.needs_key = is_ending, not is_ending and self.locks.needs_key
        return (self.is_ending, self.needs_key) != before

    def prizes(self, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By spot: that of being there, and the worth of a trial from there. Only those in `order`
        need be right."""
        spots = self._graph.spots[: self._graph.size[0]]
        # If he has not lately got to the front, it is the way there that holds him up.
        is_stuck = self._episode - self._at_front <= 1 and not self.is_ending
        self._scale = self.front, self.stalled_steps * is_stuck
        worths, hopes = self.worths[: len(spots)], 1 / (1 + spots["letdowns"]) ** 2
        hopes *= spots["x"] > self._leftmost
        if self.needs_key:
            worths[:] = 1
            return self.locks.key_prizes() * hopes, np.zeros(len(spots))
        worths[:] = worths_at(np.minimum(spots["x"], self.finish_x), *self._scale)
        if self.is_ending:
            chances = spots["episodes"] > 0
        else:
            chances = spot_chances(self._graph, self._novelty.is_touched, order, self._episode)
            keys = self.locks.key_prizes()
            keys[self.locks.spots_to_try()] = 1
            chances = np.maximum(chances, _DOOR_CHANCE * keys) * hopes
        prizes = worths * np.where(spots["x"] >= self.finish_x, _FINISH_CHANCE, chances)
        return prizes, worths * hopes * self.is_curious

    def finish_prize(self) -> float:
        is_sought = self.knows_finish and not self.needs_key
        return _FINISH_CHANCE * self.worth_at(self.finish_x) if is_sought else 0.0

    def worth_at(self, x: float) -> float:
        return float(worths_at(np.array(x), *self._scale))

    def visit(self, places: Sequence[Place]) -> tuple[int, float]:
        """Take the prizes along a move. Returns how many were new ground, and the best one."""
        end, trail = places[-1], np.array([place[:2] for place in places])
        if end.x > self.front + _PROGRESS and self._terrain.has_floor(end.x, end.y):
            self._novelty.front[0], self.stalled_steps = end.x, 0
        elif end.x > self.front - DETOUR and not self.knows_finish:
            self.stalled_steps += len(places) - 1
        if end.x > self.front - _NEAR_FRONT:
            self._at_front = self._episode
        if end.is_at_left_edge and not end.speed and end.x > 0:
            self._leftmost = end.x - self._graph.x_bin
        self._leftmost = min(self._leftmost, end.x - self._graph.x_bin)
        if self.needs_key:
            self.locks.note_steps(end, len(places) - 1)
        is_touched, kinds = self._novelty.is_touched, self._terrain.kinds
        return take_prizes(self._graph, is_touched, kinds, trail, self._episode, self.worths)

    def retrace(self, places: Sequence[Place]) -> None:
        """The way by which he has come in this episode, before the planner had its turn."""
        for before, after in pairwise(places):
            self.visit([before, after])
            self.locks.note_step(before, after)

    def note_letdown(self, x: float, y: float, weight: float) -> None:
        """A prize that he keeps coming close to, and never takes, must not hold him for ever."""
        graph = self._graph
        for bins in range(-_LETDOWN_BINS, _LETDOWN_BINS + 1) if x < self.finish_x else ():
            spot = spot_at(graph, x + bins * graph.x_bin, y, False)
            graph.spots["letdowns"][spot] += weight * _LETDOWN
