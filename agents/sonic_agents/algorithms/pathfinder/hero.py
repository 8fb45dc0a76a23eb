"""Where the hero is in the picture, from colours that are learnt in play.

The camera follows the hero, so while the level scrolls, the hero's colours stay in one narrow band
of columns and the scenery's pass through them all. Pixels that do not change, such as a score's,
are not counted.
"""

import numpy as np

_COLOURS = 512  # Three bits of each channel, which is all that a Genesis has.
_BANDS, _HERO_BANDS = 40, 5  # Across the picture, and that the hero stays within.
_WINDOWS = ((52, 20), (100, 48))  # Rows and columns on each side of its last place, tried in turn.
_SIZE = 20  # Half of the hero's height and width, at most.
_FEWEST_PIXELS = 4  # Of the quarter that is looked at.
_EARLY_LESSONS, _LESSON_PIXELS = 30, (1, 100)  # New ground between early lessons, and later ones.
_LOST_STEPS = 4  # Between lessons while the hero is not seen, as after a change of palette.
_SCROLLING = 0.04  # The share of the pixels that must have changed.
_NARROW = 0.85  # The share of a colour's pixels that must lie in the hero's bands.


class Hero:
    """Attributes:
    row, column: the middle of the hero in the picture, or where it was last seen.
    is_seen: whether the last picture showed the hero.
    """

    def __init__(self) -> None:
        self.row, self.column, self.is_seen, self.lessons = 0.0, 0.0, False, 0
        self._usual_pixels = 0.0
        self._counts = np.zeros((_COLOURS, _BANDS))
        self._is_hero = np.zeros(_COLOURS, bool)
        self._taught_to = self._steps_unseen = 0

    def learn(self, before: np.ndarray, frame: np.ndarray, x: int) -> None:
        """Give it two pictures between which the hero has run, to `x`.

        It learns from each stretch of the level once, lest scenery that the hero lingers by
        should seem to follow it. Only a hero who has been lost is studied again.
        """
        stride = _LESSON_PIXELS[self.lessons >= _EARLY_LESSONS]
        if x < self._taught_to + stride and self._steps_unseen % _LOST_STEPS < _LOST_STEPS - 1:
            return
        colours = _colours(frame, slice(None), slice(None))
        has_changed = colours != _colours(before, slice(None), slice(None))
        if has_changed.mean() < _SCROLLING:
            return
        self.lessons, self._taught_to = self.lessons + 1, max(x, self._taught_to)
        bands = np.arange(colours.shape[1]) * _BANDS // colours.shape[1]
        changed = (colours * _BANDS + bands)[has_changed]
        self._counts += np.bincount(changed, minlength=self._counts.size).reshape(_COLOURS, -1)
        sums = np.pad(self._counts, ((0, 0), (1, 0))).cumsum(1)
        inside = sums[:, _HERO_BANDS:] - sums[:, :-_HERO_BANDS]  # By colour and first band.
        is_narrow = inside > _NARROW * sums[:, -1:] + 8
        pixels, edge = (inside * is_narrow).sum(0), _BANDS // 6
        self._is_hero = is_narrow[:, edge + pixels[edge:-edge].argmax()].copy()

    def find(self, frame: np.ndarray, anywhere: bool = False) -> None:
        windows = () if anywhere else _WINDOWS
        self.is_seen = any(self._look(frame, *window) for window in windows) or (
            (anywhere or self._steps_unseen % 4 == 0) and self._look(frame, *frame.shape[:2])
        )
        self._steps_unseen = 0 if self.is_seen else self._steps_unseen + 1

    def _look(self, frame: np.ndarray, rows: int, columns: int) -> bool:
        row, column = int(self.row), int(self.column)
        top, left = max(0, row - rows) & ~1, max(0, column - columns) & ~1
        colours = _colours(frame, slice(top, row + rows), slice(left, column + columns))
        ys, xs = np.divmod(self._is_hero.take(colours).ravel().nonzero()[0], colours.shape[1] or 1)
        if len(ys) < max(_FEWEST_PIXELS, self._usual_pixels / 3 * (rows == _WINDOWS[0][0])):
            return False
        if (rows, columns) == _WINDOWS[0]:
            if ys[-1] - ys[0] > _SIZE or ys[0] == 0 or ys[-1] == len(colours) - 1:
                return False  # It is partly outside, or something else has its colours.
        else:
            some = slice(None, None, len(ys) // 32 + 1)
            near = np.maximum(abs(ys - ys[some, None]), abs(xs - xs[some, None])) <= _SIZE // 2
            crowd = near[near.sum(1).argmax()]
            ys, xs = ys[crowd], xs[crowd]
        self._usual_pixels += (len(ys) - self._usual_pixels) / 8
        self.row, self.column = (
            top + 2.0 * int(ys[len(ys) // 2]),
            left + 2 * int(xs.sum()) / len(xs),
        )
        return True


def _colours(frame: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
    """Each pixel's colour as a number, for every second row and column of a window."""
    height, width, _ = frame.shape
    pixels = np.ndarray((height, width - 1), "<u4", frame.data, strides=(3 * width, 3))
    top_bits = pixels[rows, columns][::2, ::2] & 0xE0E0E0
    colours: np.ndarray = top_bits * np.uint32(1 << 18 | 1 << 13 | 1 << 8) >> 23
    return colours
