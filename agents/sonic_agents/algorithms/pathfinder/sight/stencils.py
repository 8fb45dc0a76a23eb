"""The exact looks of flat things that move, and where a picture has them.

A platform has the same pixels wherever it is. So once its look is known, it is found to the pixel,
even while it rests, or is half out of view. A *stencil* is a few of those pixels.
"""

from collections.abc import Sequence

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled, lean
from sonic_agents.algorithms.pathfinder.sight.pictures import COLOURS, pixel_at

_MOST, _MOST_FOUND, _PROBES = 8, 16, 32  # Stencils, their finds in a picture, and their pixels.
_ACROSS, _DOWN = 80, 24  # Pixels around a sprite, in which its whole shape must lie.
_BEHIND = 6  # Pixels of that frame. A colour with so many is of what is behind the shape.
_NARROWEST, _FLAT = 28, 2.0  # Pixels, and its width beside its height.
_HOLE = 3  # Pixels that a row of it may lack.
_TOP, _BODY = 0.8, 0.3  # The shares of its width that its top row fills, and that each other does.
_PROVEN = 4  # Steps in which it has moved, less those in which it has not.
_FASTEST = 20  # Pixels a step.
_MISSES, _FEWEST = 0.2, 8  # The share of its pixels that may be hidden, and how many must be seen.

# Its first two pixels are the ends of its top row.
_STENCIL = np.dtype(
    [("width", np.int64), ("height", np.int64)]
    + [(name, np.int16, _PROBES) for name in ("down", "across", "colour")]
)
_NONE = np.zeros((0, 5))  # Each find is a box, and its stencil's index.


class Stencils:
    """A stencil is on trial until its shape has moved for some steps while the camera stood still.
    A cloud in the background never does."""

    def __init__(self) -> None:
        self._stencils, self._moves = np.zeros(0, _STENCIL), list[int]()
        self._last = _NONE

    def study(self, before: np.ndarray, after: np.ndarray, box: Sequence[float]) -> None:
        """Something has changed in this `box` of the screen, while the camera has stood still. If
        that is a flat shape, and it has moved, it gets a stencil."""
        cut = np.zeros(1, _STENCIL)
        is_cut = _cut_out(cut, before, after, int(box[0]), int(box[1]), int(box[2]))
        if is_cut and not len(np.intersect1d(self._last[:, 2], cut["width"] / 2)):  # Or on trial.
            if len(self._moves) == _MOST:
                self._drop(int(np.argmin(self._moves)))
            self._stencils, self._moves = np.append(self._stencils, cut), [*self._moves, 1]

    def find(
        self, picture: np.ndarray, x: int, y: int, is_still: bool
    ) -> Sequence[Sequence[float]]:
        """Call it for each step. Returns the boxes in the level, where the picture's top left is
        (x, y). The y of a box is that of its top."""
        if not self._moves:
            return []
        last, self._last = self._last, _find(self._stencils, picture, x, y)
        boxes = [box[:4] for box in self._last.tolist() if self._moves[int(box[4])] >= _PROVEN]
        if is_still and min(self._moves) < _PROVEN:
            self._judge(last)
        return boxes

    def _judge(self, last: np.ndarray) -> None:
        for index in reversed(range(len(self._moves))):
            then, now = (found[found[:, 4] == index] for found in (last, self._last))
            if self._moves[index] < _PROVEN and len(then) == len(now) > 0:
                self._moves[index] += -1 if np.array_equal(then, now) else 1
                if self._moves[index] < 0:
                    self._drop(index)

    def _drop(self, index: int) -> None:
        self._stencils, self._last = np.delete(self._stencils, index), _NONE
        del self._moves[index]


@compiled
def _cut_out(
    cut: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    column: int,
    row: int,
    half_width: int,
) -> bool:
    top, left = max(row - _DOWN, 0), max(column - _ACROSS, 0)
    window = after[top : row + _DOWN, left : column + _ACROSS]
    if min(window.shape) < _NARROWEST:
        return False
    is_shape = _in_front(window)
    first, last, widest = _longest_run(is_shape, column - left, half_width)
    fills = is_shape[:, first : last + 1].sum(1) / (last + 1 - first)
    upper = lower = widest
    while upper and fills[upper - 1] > _TOP:
        upper -= 1
    while lower + 1 < len(fills) and fills[lower + 1] > _BODY:
        lower += 1
    width, height = last + 1 - first, lower + 1 - upper
    is_flat = width >= max(_NARROWEST, _FLAT * height) and height > _HOLE and fills[upper] > _TOP
    is_cut_off = first <= _HOLE or last >= window.shape[1] - 1 - _HOLE
    if not is_flat or is_cut_off or (upper > _HOLE and fills[upper - _HOLE] > _BODY):
        return False
    downs, acrosses = np.nonzero(is_shape[upper : lower + 1, first : last + 1])
    stencil, ends = cut[0], np.array([0, np.count_nonzero(downs == 0) - 1])
    chosen = np.concatenate((ends, np.arange(2, _PROBES) * 7919 % len(downs)))
    stencil.width, stencil.height = width, height
    for i, pixel in enumerate(chosen):
        stencil.down[i], stencil.across[i] = downs[pixel], acrosses[pixel]
        stencil.colour[i] = window[upper + downs[pixel], first + acrosses[pixel]]
    top, left = top + upper, left + first
    is_here = _is_at(stencil, after, top, left)
    return is_here and _has_moved(stencil, before, top, left)


@compiled
def _in_front(window: np.ndarray) -> np.ndarray:
    counts = np.zeros(COLOURS, np.int64)
    for side in (window[0, :], window[-1, :], window[:, 0], window[:, -1]):
        for colour in side:
            counts[colour] += 1
    is_shape = np.empty(window.shape, np.bool_)
    for row in range(window.shape[0]):
        for column in range(window.shape[1]):
            is_shape[row, column] = counts[window[row, column]] < _BEHIND
    return is_shape


@lean
def _longest_run(is_shape: np.ndarray, column: int, reach: int) -> tuple[int, int, int]:
    """The first and last column and the row, among the runs that come within reach of a column."""
    best = 0, 0, 0
    for row in range(len(is_shape)):
        first = last = -2 * _HOLE
        for at in range(is_shape.shape[1]):
            if is_shape[row, at]:
                first, last = first if at - last <= _HOLE + 1 else at, at
                if last - first > best[1] - best[0] and first - reach <= column <= last + reach:
                    best = first, last, row
    return best


@lean
def _has_moved(stencil: np.recarray, before: np.ndarray, top: int, left: int) -> bool:
    """Whether it was near that place, and not in it."""
    nearest = _FASTEST
    for down in range(-_FASTEST, _FASTEST + 1):
        for across in range(-_FASTEST, _FASTEST + 1):
            if _is_at(stencil, before, top + down, left + across):
                nearest = min(nearest, max(abs(down), abs(across)))
    return 1 < nearest < _FASTEST


@compiled
def _find(stencils: np.ndarray, picture: np.ndarray, x: int, y: int) -> np.ndarray:
    boxes, count = np.empty((_MOST_FOUND, 5)), 0
    is_an_end = np.zeros(COLOURS, np.bool_)
    for stencil in stencils:
        is_an_end[stencil.colour[0]] = is_an_end[stencil.colour[1]] = True
    for top in range(1, len(picture)):
        for column in range(picture.shape[1]):
            colour = pixel_at(picture, top, column)
            if not is_an_end[colour] or pixel_at(picture, top - 1, column) == colour:
                continue
            for index, stencil in enumerate(stencils):
                for end in range(2):
                    left = column - stencil.across[end]
                    if stencil.colour[end] == colour and _is_at(stencil, picture, top, left):
                        middle, is_new = x + left + stencil.width / 2, count < _MOST_FOUND
                        for box in boxes[:count]:
                            is_new &= abs(box[0] - middle) > box[2] or y + top > box[1] + 2 * box[3]
                        if is_new:
                            boxes[count, 4] = index
                            boxes[count, :4] = (
                                middle,
                                float(y + top),
                                stencil.width / 2,
                                stencil.height / 2,
                            )
                            count += 1
    return boxes[:count]


@lean
def _is_at(stencil: np.recarray, picture: np.ndarray, top: int, left: int) -> bool:
    """Its top row must stop where it should, or this is a longer ledge of the same look."""
    height, width = picture.shape
    if not 0 <= top < height:
        return False
    for end in range(2):
        beyond = left + stencil.across[end] + 2 * end - 1
        if 0 <= beyond < width and picture[top, beyond] == stencil.colour[end]:
            return False
    seen = missed = 0
    for i in range(_PROBES):
        row, column = top + stencil.down[i], left + stencil.across[i]
        if row < height and 0 <= column < width:
            is_seen = picture[row, column] == stencil.colour[i]
            seen, missed = seen + is_seen, missed + (not is_seen)
            if missed > _MISSES * _PROBES or (missed == 2 and i == 1):
                return False
    return seen >= _FEWEST and missed <= _MISSES * (seen + missed)
