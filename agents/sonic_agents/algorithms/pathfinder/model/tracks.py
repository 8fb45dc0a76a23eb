"""Following boxes from step to step, and foreseeing each from what has happened in its place.

A box is the x and y of a thing in the level, and half of its width and height.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled, lean

Box = Sequence[float]
FORESEEN = 40  # Steps.
NONE = np.zeros((0, FORESEEN, 4))
_FASTEST = 20  # Pixels a step.
_MISSED_STEPS = 3  # For which a track outlives its box.
_PACE_STEPS = 4  # Over which a speed is measured.
_SAME = 14  # Pixels, in all, between two moments at which it was doing the same.
_BACKWARD, _CUT_SHORT = 4, 0.2  # Added for a moment played backward, and for each step it lacks.
_SHORTEST = 6  # Steps that must follow such a moment.
_MEMORY = 8192  # Moments.
_EARLIER, _LATER, _NO_LINK = 0, 1, -1


@dataclass(eq=False)
class Track:
    boxes: deque[Box]
    moment: int = _NO_LINK  # Its last, in the memory.
    missed: int = 0
    rest: int = 0  # Steps for which it has stood still.
    is_moving: bool = False

    @property
    def expected(self) -> Box:
        steps = min(_PACE_STEPS, len(self.boxes) - 1)
        (x, y, *size), earlier = self.boxes[-1], self.boxes[-1 - steps]
        return x + (x - earlier[0]) / (steps or 1), y + (y - earlier[1]) / (steps or 1), *size


class Tracks:
    """`slowing` is the share of its speed that a box keeps each step, if the past is no guide.
    One that is hidden is followed for `hidden_steps`."""

    def __init__(self, slowing: float, hidden_steps: int) -> None:
        self.live: list[Track] = []
        self._slowing, self._hidden_steps, self._count = slowing, hidden_steps, 0
        self._places = np.full((3, _MEMORY), np.inf, np.float32)  # x, y and rest.
        self._links = np.full((_MEMORY, 2), _NO_LINK, np.int32)

    @property
    def moving(self) -> list[Track]:
        return [track for track in self.live if track.is_moving]

    def follow(
        self, boxes: Sequence[Box], is_hidden: Callable[[Box], bool] = lambda box: False
    ) -> list[tuple[Track, int]]:
        """Call it for each step. Returns the tracks that were seen, each with its box's index."""
        left, seen, live = dict(enumerate(boxes)), [], []
        for track in self.live:
            x, y, *_ = expected = track.expected
            gaps = {i: max(abs(box[0] - x), abs(box[1] - y)) for i, box in left.items()}
            nearest = min(gaps, key=gaps.__getitem__, default=None)
            if nearest is not None and gaps[nearest] <= _FASTEST:
                track.boxes.append(left.pop(nearest))
                track.missed = 0
                seen.append((track, nearest))
            elif track.missed < (self._hidden_steps if is_hidden(expected) else _MISSED_STEPS):
                track.boxes.append(self.futures([track])[0, 1].tolist())
                track.missed += 1
            else:
                continue
            live.append(track)
            track.rest = (track.rest + 1) * (track.boxes[-1][:2] == track.boxes[-2][:2])
            if track.missed > _MISSED_STEPS:
                track.moment = _NO_LINK
            elif track.is_moving:
                self._remember(track)
        new = [(Track(deque([box], FORESEEN)), i) for i, box in left.items()]
        self.live = live + [track for track, _ in new]
        return seen + new

    def futures(self, tracks: Sequence[Track]) -> np.ndarray:
        """(tracks, steps from now, a box)."""
        futures = np.empty((len(tracks), FORESEEN, 4))
        for future, track in zip(futures, tracks, strict=True):
            future[:] = track.boxes[-1]
            if track.is_moving:
                future[1] = track.expected
                _foresee(self._places, self._links, self._slowing, track.rest, future)
        return futures

    def _remember(self, track: Track) -> None:
        moment, links = self._count % _MEMORY, self._links
        self._count += 1
        if links[moment, _LATER] != _NO_LINK:
            links[links[moment, _LATER], _EARLIER] = _NO_LINK
        self._places[:, moment] = *track.boxes[-1][:2], track.rest
        links[moment] = track.moment, _NO_LINK
        if track.moment != _NO_LINK:
            links[track.moment, _LATER] = moment
        track.moment = moment


def gap_between(box: Box, other: Box) -> float:
    """It is negative if they overlap."""
    across, down = abs(box[0] - other[0]), abs(box[1] - other[1])
    return max(across - box[2] - other[2], down - box[3] - other[3])


@compiled
def _foresee(
    places: np.ndarray, links: np.ndarray, slowing: float, rest: int, future: np.ndarray
) -> None:
    """`future` has its box now, and next the one that its speed leads to."""
    x, y = future[0, 0], future[0, 1]
    across, down = future[1, 0] - x, future[1, 1] - y
    moment, way = _likest(places, links, x, y, across, down, rest)
    for step in range(1, FORESEEN):
        if moment != _NO_LINK and links[moment, way] != _NO_LINK:
            after = links[moment, way]
            x = x + places[0, after] - places[0, moment]
            y = y + places[1, after] - places[1, moment]
            moment = after
            if step >= _PACE_STEPS:
                across = (x - future[step - _PACE_STEPS, 0]) / _PACE_STEPS
                down = (y - future[step - _PACE_STEPS, 1]) / _PACE_STEPS
        else:
            across, down = across * slowing, down * slowing
            x, y = x + across, y + down
        future[step, 0], future[step, 1] = x, y


@compiled
def _likest(
    places: np.ndarray, links: np.ndarray, x: float, y: float, across: float, down: float, rest: int
) -> tuple[int, int]:
    """The moment that is most like this one, and the way in which time runs from it.

    What goes to and fro does the same on its way back, so a moment may be played backward.
    """
    best, least = (_NO_LINK, _LATER), float(_SAME)
    near: np.ndarray = np.flatnonzero(np.abs(places[0] - np.float32(x)) < _SAME)
    for moment in near:
        gap = abs(places[0, moment] - x) + abs(places[1, moment] - y)
        for way in range(2 if gap < least else 0):
            earlier, steps = _walk(links, moment, 1 - way, _PACE_STEPS)
            cost = gap + _BACKWARD * (way == _EARLIER) * (1 + rest)
            cost += abs(places[2, moment] - rest) / 2
            cost += abs(x - _PACE_STEPS * across - places[0, earlier])
            cost += abs(y - _PACE_STEPS * down - places[1, earlier])
            if steps == _PACE_STEPS and cost < least:
                steps = _walk(links, moment, way, FORESEEN // 2)[1]
                cost += _CUT_SHORT * (FORESEEN // 2 - steps)
                if steps >= _SHORTEST and cost < least:
                    best, least = (moment, way), cost
    return best


@lean
def _walk(links: np.ndarray, moment: int, way: int, most: int) -> tuple[int, int]:
    """The moment so many steps on, or else the last, and the steps to it."""
    for steps in range(most):
        if links[moment, way] == _NO_LINK:
            return moment, steps
        moment = links[moment, way]
    return moment, most
