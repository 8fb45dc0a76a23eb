"""Platforms that move: finding them, and foreseeing them from what they did the last time round."""

from dataclasses import dataclass, field

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled
from sonic_agents.algorithms.pathfinder.model.cells import CELL
from sonic_agents.algorithms.pathfinder.model.marks import mark_platform
from sonic_agents.algorithms.pathfinder.model.terrain import Terrain

FORESEEN = 32  # Steps.
NONE = np.zeros((0, FORESEEN, 3))
_WIDTHS, _THICKEST = (4, 18), 4  # Cells.
_FASTEST = 20  # Pixels a step.
_MISSED_STEPS = 2  # For which a track outlives its platform.
_TRAVEL, _MOVES = 16, 4  # In pixels and in steps, after which a ledge is taken to move.
_PACE_STEPS = 4  # Over which a platform's speed is measured.
_SAME = 14  # Pixels, in all, between two moments at which it was doing the same.
_SLOWING = 0.93  # With no such moment, it is expected to keep this share of its speed each step.
_MEMORY, _WATCH = 6000, 500  # Sightings that are kept, and pixels around them that are watched.


@dataclass(eq=False)
class _Track:
    """For each step, the x of its middle, the y of its top, and half of its width."""

    places: list[np.ndarray]
    missed: int = 0
    marked: int = 0  # How many of its places are on the map. It moves, if any are.


@dataclass
class Platforms:
    terrain: Terrain
    watched: set[int] = field(default_factory=set)  # x, in bins.
    _tracks: list[_Track] = field(default_factory=list)
    _past: list[np.ndarray] = field(default_factory=list)

    def watch_near(self, x: float) -> None:
        self.watched.update(round(x / _WATCH) + near for near in (-1, 0, 1))

    def is_watched(self, x: float) -> bool:
        return round(x / _WATCH) in self.watched

    def see(self, is_solid: np.ndarray | None, left: int = 0, top: int = 0) -> None:
        """Call it for each step, with the cells in view that now look solid, if they are known."""
        ledges = [] if is_solid is None else list(_ledges(is_solid, left, top))
        for track in self._tracks:
            gaps = [np.abs(ledge - track.places[-1]).max() for ledge in ledges]
            if gaps and min(gaps) <= _FASTEST:
                track.places.append(ledges.pop(int(np.argmin(gaps))))
                track.missed = 0
                self._mark(track)
            else:
                track.places.append(track.places[-1])
                track.missed += 1
        for track in self._tracks:
            if track.missed > _MISSED_STEPS and track.marked > 2 * _PACE_STEPS:
                self._past.append(np.array(track.places[: -track.missed][-_MEMORY // 8 :]))
                while sum(map(len, self._past)) > _MEMORY:
                    self._past.pop(0)
        self._tracks = [track for track in self._tracks if track.missed <= _MISSED_STEPS]
        self._tracks += [_Track([ledge]) for ledge in ledges]

    def futures(self) -> np.ndarray:
        """(platforms in view, steps from now, 3)."""
        moving = [np.array(t.places[-_MEMORY // 8 :]) for t in self._tracks if t.marked]
        if not moving:
            return NONE
        return np.array([_future(places, [places, *self._past]) for places in moving])

    def _mark(self, track: _Track) -> None:
        if not track.marked:
            places = np.array(track.places[-FORESEEN:])
            # Both of its ends must move, or it is a ledge that something has partly hidden.
            # Its longest step is left out, since that may be an error in the camera's place.
            travel = np.ptp(places, axis=0)
            travel[:2] -= np.abs(np.diff(places[:, :2], axis=0)).max(0)
            moves = np.count_nonzero(np.diff(places[:, :2], axis=0).any(1))
            is_known = self.terrain.is_swept(*places[-1, :2])
            is_falling = travel[0] < CELL and places[-1, 1] >= places[:, 1].max()  # Or crumbling.
            if not is_known and (
                is_falling or travel[:2].max() - travel[2] < _TRAVEL or moves < _MOVES
            ):
                return
            track.marked = max(0, len(track.places) - FORESEEN)
        for x, y, half_width in track.places[track.marked :]:
            mark_platform(self.terrain.cells, x, y, half_width)
            self.watch_near(x)
        track.marked = len(track.places)


def _future(places: np.ndarray, tracks: list[np.ndarray]) -> np.ndarray:
    now, earlier = places[-1], places[max(0, len(places) - 1 - _PACE_STEPS)]
    pace = (now - earlier) * (1, 1, 0) / max(1, min(_PACE_STEPS, len(places) - 1))
    future = now + pace * np.r_[0, (_SLOWING ** np.arange(1, FORESEEN)).cumsum()][:, None]
    best = float(_SAME)
    for track in tracks:
        starts = np.arange(_PACE_STEPS, len(track) - FORESEEN // 2)
        gaps = np.abs(track[starts, :2] - now[:2]).sum(1)
        gaps += np.abs(track[starts - _PACE_STEPS, :2] - earlier[:2]).sum(1)
        if len(gaps) and gaps.min() < best:
            best, start = gaps.min(), starts[gaps.argmin()]
            future = track[np.minimum(np.arange(start, start + FORESEEN), len(track) - 1)]
    return future


@compiled
def _ledges(is_solid: np.ndarray, left: int, top: int) -> np.ndarray:
    """Those that are wholly in view, and have open air all round. `left` and `top` are in cells."""
    columns, rows = is_solid.shape
    found, count = np.empty((columns * rows, 3)), 0
    for row in range(1, rows - _THICKEST):
        first = 0
        for column in range(columns):
            if is_solid[column, row] and column < columns - 1:
                continue
            width, middle = column - first, (first + column) // 2
            if first and not is_solid[column, row] and _WIDTHS[0] <= width <= _WIDTHS[1]:
                is_top = is_solid[first:column, row - 1].sum() <= width // 3
                if is_top and not is_solid[middle, row : row + _THICKEST + 1].all():
                    found[count, 0] = (left + (first + column) / 2) * CELL
                    found[count, 1], found[count, 2] = (top + row) * CELL, width * CELL / 2
                    count += 1
            first = column + 1
    return found[:count]
