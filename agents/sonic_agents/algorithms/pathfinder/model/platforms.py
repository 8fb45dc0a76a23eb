"""Ledges that move. The y of a platform's box is that of its top."""

from collections import deque
from collections.abc import Callable

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled
from sonic_agents.algorithms.pathfinder.model.cells import CELL
from sonic_agents.algorithms.pathfinder.model.marks import mark_platform
from sonic_agents.algorithms.pathfinder.model.terrain import Terrain
from sonic_agents.algorithms.pathfinder.model.tracks import (
    FORESEEN,
    Box,
    Track,
    Tracks,
    gap_between,
)

_WIDTHS, _THICKEST = (4, 18), 4  # Cells.
_TRAVEL, _MOVES = 10, 3  # In pixels and in steps, after which a ledge is taken to move.
_DRIFT_STEPS = 2  # Over which its speed is measured.
_SLOWING = 0.93
_HIDDEN_STEPS = 28  # One may be out of view for the whole of a jump.
_WATCH = 500  # Pixels around a platform or a pit, in which it looks for platforms at every step.


class Platforms:
    def __init__(self, terrain: Terrain) -> None:
        self.terrain, self._tracks = terrain, Tracks(_SLOWING, _HIDDEN_STEPS)
        self._watched, self._crossed = set[int](), set[int]()

    def begin_episode(self) -> None:
        self._tracks.live = []
        self._feet = deque[tuple[float, float]](maxlen=FORESEEN)

    def watch_near(self, x: float) -> None:
        self._watched.update(round(x / _WATCH) + near for near in (-1, 0, 1))

    def is_watched(self, x: float) -> bool:
        return round(x / _WATCH) in self._watched

    def is_crossed(self, x: float) -> bool:
        """Whether one goes sideways near there."""
        return any(round(x / _WATCH + near) in self._crossed for near in (-0.3, 0.3))

    def see(
        self,
        known: list[Box],
        ledges: list[Box],
        view: Box,
        feet: tuple[float, float],
        has_stirred: Callable[[Box], bool],
    ) -> None:
        """Call it for each step. Those `known` by their look are exact, and `ledges` are rough."""

        def is_hidden(box: Box) -> bool:
            return gap_between(box, view) > -2 * box[2]

        self._feet.append(feet)
        known = [box for box in known if not self.terrain.is_buried(*box[:2])]
        boxes = known + [box for box in ledges if all(gap_between(box, b) > 0 for b in known)]
        for track, index in self._tracks.follow(boxes, is_hidden):
            unmarked = [track.boxes[-1]] if track.is_moving else track.boxes
            if not track.is_moving and self._moves(track) and not self._follows_him(track):
                track.is_moving = index < len(known) or has_stirred(boxes[index])
            (x, *_), (first_x, *_) = track.boxes[-1], track.boxes[0]
            if track.is_moving and abs(x - first_x) > 2 * track.boxes[-1][2]:
                self._crossed.add(round(x / _WATCH))
            for x, y, half_width, _ in unmarked if track.is_moving else ():
                mark_platform(self.terrain.cells, x, y, half_width, index < len(known))
                self.watch_near(x)

    def boxes(self) -> list[Box]:
        return [track.boxes[-1] for track in self._tracks.moving]

    def is_under(self, x: float, y: float) -> bool:
        return any(_bears(box, x, y) for box in self.boxes())

    def carried(self) -> float:
        """How far one has taken him to the right in the last step. Its places may be rough."""
        for track in self._tracks.moving if len(self._feet) > 1 else ():
            steps = min(len(track.boxes) - 1, _DRIFT_STEPS)
            is_aboard = all(_bears(track.boxes[i], *self._feet[i]) for i in (-1, -2))
            if is_aboard and not self.terrain.has_floor(*self._feet[-1]):
                return (track.boxes[-1][0] - track.boxes[-1 - steps][0]) / steps
        return 0.0

    def futures(self) -> np.ndarray:
        """(platforms in view, steps from now, a box)."""
        return self._tracks.futures(self._tracks.moving)

    def _follows_him(self, track: Track) -> bool:
        """As a score above his head does. It then moves less beside him than in the level."""
        places = np.array(track.boxes)[:, :2]
        gaps = places - np.array(self._feet)[-len(places) :]
        is_under_him = abs(gaps[-1, 1]) < 1.5 * CELL
        beside_him, in_level = (np.ptp(way, axis=0).max() for way in (gaps, places))
        return not is_under_him and bool(beside_him < in_level / 2)

    def _moves(self, track: Track) -> bool:
        if len(track.boxes) > 1 and self.terrain.is_swept(*track.boxes[-1][:2]):
            return True
        if len(track.boxes) <= _MOVES or track.boxes[-1] == track.boxes[-2]:
            return False
        # Both of its ends must move, or it is a ledge that something has partly hidden.
        # Its longest step is left out, since that may be an error in the camera's place.
        boxes = np.array(track.boxes)
        travel, steps = np.ptp(boxes, axis=0), np.abs(np.diff(boxes[:, :2], axis=0))
        travel[:2] -= steps.max(0)
        is_falling = travel[0] < CELL and boxes[-1, 1] >= boxes[:, 1].max()  # Or crumbling.
        has_travelled = travel[:2].max() - travel[2] >= _TRAVEL
        return bool(has_travelled and steps.any(1).sum() >= _MOVES and not is_falling)


def _bears(platform: Box, x: float, y: float) -> bool:
    return abs(x - platform[0]) < platform[2] + CELL and abs(y - platform[1]) < 1.5 * CELL


def middled(platform: Box) -> Box:
    x, top, half_width, half_height = platform
    return x, top + half_height, half_width, half_height


def is_on(sprite: Box, platform: Box) -> bool:
    """Whether a sprite is a part of it."""
    return gap_between((*sprite[:2], 0, 0), middled(platform)) < CELL / 2


@compiled
def find_ledges(is_solid: np.ndarray, left: int, top: int) -> np.ndarray:
    """Those that are wholly in view, and have open air all round. `left` and `top` are in cells."""
    columns, rows = is_solid.shape
    found, count = np.empty((columns * rows, 4)), 0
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
                    found[count, 3] = CELL
                    count += 1
            first = column + 1
    return found[:count]
