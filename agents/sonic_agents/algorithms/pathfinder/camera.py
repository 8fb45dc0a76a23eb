"""Where the camera is in the level, from landmarks that are remembered across episodes.

Only every 23rd column of the level is looked at. A corner of some detail there becomes a landmark
once it has been seen in the same place of the level from two camera positions. That does not happen
to a parallax background, a water line, a score or a sprite, so those cannot mislead. Each picture
is then placed where it shows the landmarks, which is why errors do not add up.
"""

import math
from typing import NamedTuple

import numpy as np

_SPACING = 23  # Pixels between the columns. It shares no factor with the size of a tile.
_COLUMNS, _ROWS = 2048, 8192  # Of the memory. A level wraps around in it, as some of Sonic's do.
_NEAR, _FAR = 66, 400  # Rows searched above and below: for each step since the last look, and most.
_ROUGH, _SIDEWAYS = 7, 40  # Pixels searched to each side, with a rough x and without.
_FEWEST, _MOST = 6, 128  # Landmarks that make a match, and that are counted in a search.
# Shares of the landmarks in view that are seen: enough for no search, for no wider one, and at all.
_CLEAR, _SURE, _FAIR = 0.96, 0.7, 0.5
_TRUSTED, _STRONGEST = 3, 7  # A landmark's strength gains 1 when it is seen, and loses 2 when not.
_SURPRISE = 0.0012  # What each pixel from the expected height takes from a match's fit.
_MOVED = 6  # Pixels.
# Looks without a match: between sideways searches, and until the scenery is taken to have changed.
_PATIENCE, _CHANGED = 8, 100
_UPDATES = 6  # From one place. After those, its landmarks are seldom updated.
_HASH = np.uint64(0x9E3779B97F4A7C15)


class _Match(NamedTuple):
    fit: float  # For ranking. It is `share`, less something for few landmarks or an unlikely place.
    share: float  # Of the landmarks in view, those that were seen.
    x: int
    y: int


_NO_MATCH = _Match(-math.inf, 0.0, 0, 0)


class Camera:
    """`x` and `y` are the picture's place, in pixels right of and below the level's first."""

    def __init__(self) -> None:
        self._updates: dict[tuple[int, int], int] = {}
        self._last_heights: dict[int, int] = {}  # By x, in bins.
        # By column and row. Memory that is never written to costs nothing.
        self._codes = np.zeros((_COLUMNS + 64, _ROWS), np.uint16)
        self._strengths = np.zeros(self._codes.shape, np.int8)
        # The camera's x and y when each code was first seen, modulo 2^16.
        self._origins = [np.zeros(self._codes.shape, np.int16) for _ in "xy"]
        self._landmarks = np.zeros(self._codes.shape, np.uint16)  # The trusted codes, and else 0.
        self.restart()

    @property
    def is_lost(self) -> bool:
        return self._looks_lost > 0

    def begin(self, frame: np.ndarray) -> None:
        """Take in the level's first picture."""
        self._frame, self._details_by_phase = frame, dict[int, np.ndarray]()
        self._update()

    def restart(self) -> None:
        self.x = self.y = self._looks_lost = 0
        self._speed = self._updated_at = 0, 0

    def follow(
        self, frame: np.ndarray, steps: int, hero_dx: int, rough_x: float | None, dy: int
    ) -> None:
        """Place the next picture.

        Args:
            steps: since the last one.
            hero_dx: how far the hero has moved. The camera has most likely done the same.
            rough_x: the camera's x to within a few pixels, if that is known.
            dy: how far down the camera would have moved, had the hero kept its speed.
        """
        self._frame, self._details_by_phase = frame, {}
        self._steps, self._dy = steps, dy
        x, y = self._find(steps, hero_dx, rough_x)
        self._speed = (x - self.x) // steps, int((y - self.y) / steps)
        reach = _ROWS // 2 - _FAR - len(frame)
        self.x, self.y = x, (y + reach) % (2 * reach) - reach
        self._last_heights[x // 8] = self.y
        if self._is_worth_updating():
            self._update()

    def _find(self, steps: int, hero_dx: int, rough_x: float | None) -> tuple[int, int]:
        steady = self.x + self._speed[0] * steps
        expected = self.x + hero_dx if hero_dx else steady
        middle, margin = (expected, _SIDEWAYS) if rough_x is None else (round(rough_x), _ROUGH)
        guesses = dict.fromkeys((self.x + hero_dx, self.x, steady))
        likely = [x for x in guesses if abs(x - middle) <= margin + 3] or [middle]
        first, near = likely[0], min(_NEAR * steps, _FAR // 2)
        for y in () if self._dy else {self.y: 0, self._last_heights.get(first // 8, self.y): 0}:
            if self._is_clear(first, y):
                self._looks_lost = 0
                return first, y
        best = _NO_MATCH
        for x, rows in [*((x, near) for x in likely), (first, _FAR)]:
            if (best := max(best, self._search(x, rows))).share >= _SURE:
                break
        if best.share < _FAIR and (self._looks_lost < 2 or self._looks_lost % _PATIENCE == 0):
            others = sorted(
                range(middle - margin, middle + margin + 1), key=lambda x: abs(x - middle)
            )
            matches = (self._search(x, near) for x in others if x not in likely)
            # A few landmarks may fit by chance, which is no reason to doubt the odometer.
            least = 0.0 if rough_x is None else _FAIR
            best = next((m for m in matches if m.share >= _SURE + 0.1 and m.fit >= least), best)
        self._looks_lost = 0 if best.share >= _FAIR else self._looks_lost + 1
        if self._looks_lost:  # Then go by the details that have been seen only once.
            best = max(self._search(x, near, untrusted=True) for x in likely)
            if not best.share:
                return first, self.y + int(0.75 * self._dy)
        return best.x, best.y

    def _is_clear(self, x: int, y: int) -> bool:
        expected = self._view(self._landmarks, x, y)
        count = np.count_nonzero(expected)
        if count < 2 * _FEWEST:
            return False
        return bool(np.count_nonzero(expected == self._details(x)) >= _CLEAR * count - 1)

    def _search(self, x: int, rows: int, untrusted: bool = False) -> _Match:
        """The best height for the camera at `x`, within `rows` of where it was."""
        memory = self._view(self._codes if untrusted else self._landmarks, x, self.y, rows)
        found = (memory != 0).ravel().nonzero()[0]
        if len(found) < _FEWEST:
            return _NO_MATCH
        stride = len(found) // (_MOST * (1 + untrusted)) + 1
        columns, places = np.divmod(found[::stride], memory.shape[1])
        details = self._details(x)
        count, height = details.shape
        padded = np.zeros((count, height + 4 * rows), np.uint16)
        padded[:, 2 * rows : -2 * rows] = details
        # shown[landmark, i] is the detail in its place if the camera is at self.y + rows - i.
        shape, strides = (count, height + 2 * rows, 2 * rows + 1), (padded.strides[0], 2, 2)
        shown = np.ndarray(shape, np.uint16, padded.data, 0, strides)[columns, places]
        hits = (shown == memory[columns, places][:, None]).ravel().nonzero()[0]
        seen = np.bincount(hits % shape[2], minlength=shape[2])
        above = np.bincount(places + 1, minlength=height + 2 * rows + 1).cumsum()
        in_view = (above[height:] - above[:-height])[::-1]
        fit = seen / len(places) * 10 if untrusted else seen / (in_view + 2 * _FEWEST)
        # A level repeats itself, so of two heights that fit alike, the likelier must win.
        surprise = abs(np.arange(self._dy - rows, self._dy + rows + 1)) / self._steps**0.5
        fit = np.where(seen < _FEWEST, -math.inf, fit - _SURPRISE * surprise)
        best = int(fit.argmax())
        if seen[best] < _FEWEST + untrusted * 2 * np.sort(seen)[-len(seen) // 6]:  # As by chance.
            return _NO_MATCH
        return _Match(fit[best], seen[best] / (in_view[best] + 1), x, self.y + rows - best)

    def _is_worth_updating(self) -> bool:
        x, y = self.x, self.y
        if abs(x - self._updated_at[0]) + abs(y - self._updated_at[1]) < _MOVED:
            return False
        if self._looks_lost:
            return True
        count = self._updates[x // 64, y // 32] = self._updates.get((x // 64, y // 32), 0) + 1
        return count <= _UPDATES or count % 64 == 0

    def _update(self) -> None:
        """Strengthen the details that are where they were, and weaken or replace the others."""
        x, y = self._updated_at = self.x, self.y
        pixels = self._pixels(x)
        # A row of one colour, or of two that alternate, would seem to move with the level.
        varies = ((pixels ^ pixels >> 24) << 24 != 0) & ((pixels ^ pixels >> 48) << 48 != 0)
        is_corner = varies[:, 1:] & (pixels[:, 1:] != pixels[:, :-1])
        details = self._details(x) * is_corner
        codes, strengths = self._view(self._codes, x, y), self._view(self._strengths, x, y)
        origins = [self._view(memory, x, y) for memory in self._origins]
        here, is_same = np.array([x, y]).astype(np.int16), (codes == details) & is_corner
        # From the same place, the background is where it was too. And without landmarks, it may be
        # the background that the camera's height has been taken from.
        has_moved = abs(origins[0] - here[0]) >= _MOVED
        if not self._looks_lost:
            has_moved |= abs(origins[1] - here[1]) >= _MOVED
        is_missed = ~is_same
        if 0 < self._looks_lost <= _CHANGED:  # A wrong guess must not wipe out good landmarks.
            is_missed &= strengths < _TRUSTED
        strengths += (is_same & has_moved).view(np.int8) - 2 * is_missed.view(np.int8)
        is_free = strengths <= 0
        for memory, new in zip((codes, *origins), (details, *here), strict=True):
            np.copyto(memory, new, where=is_free)
        np.minimum(np.maximum(strengths, is_corner.view(np.int8)), _STRONGEST, out=strengths)
        np.multiply(codes, strengths >= _TRUSTED, out=self._view(self._landmarks, x, y))

    def _view(self, memory: np.ndarray, x: int, y: int, margin: int = 0) -> np.ndarray:
        """What `memory` holds of the picture at (x, y), and of `margin` rows above and below."""
        height, width, _ = self._frame.shape
        column, top = (-(-x // _SPACING) + _COLUMNS // 8) % _COLUMNS, y + _ROWS // 2
        count = (width - 3) // _SPACING
        return memory[column : column + count, top - margin : top + height - 1 + margin]

    def _pixels(self, x: int) -> np.ndarray:
        """(columns, rows): eight bytes from each place, which is nearly three pixels."""
        height, width, _ = self._frame.shape
        shape, strides = ((width - 3) // _SPACING, height), (3 * _SPACING, 3 * width)
        return np.ndarray(shape, "<u8", self._frame.data, 3 * (-x % _SPACING), strides).copy()

    def _details(self, x: int) -> np.ndarray:
        """A code for the pixels of each place and those below them. It is never 0."""
        phase = x % _SPACING
        if phase not in self._details_by_phase:
            codes = (self._pixels(x) * _HASH).view("<u2")[:, 3::4]
            self._details_by_phase[phase] = (codes[:, :-1] * 31 + codes[:, 1:]) | 1
        return self._details_by_phase[phase]
