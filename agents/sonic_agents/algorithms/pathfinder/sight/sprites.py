"""What moves or changes in the picture, other than the hero.

A pixel is a sprite's if it differs from the same place of the level in the last picture. So does a
background's, but only while the camera moves. So does the scenery that a sprite has just uncovered,
but that pattern seldom changes elsewhere.
"""

from collections.abc import Sequence

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled, lean
from sonic_agents.algorithms.pathfinder.sight.camera import Camera
from sonic_agents.algorithms.pathfinder.sight.hero import Blob, Hero, is_his
from sonic_agents.algorithms.pathfinder.sight.pictures import CODES, COLOURS, code_at, pixel_at

PATTERNS = 12  # That are kept of each sprite.
# A box is the x and y of its middle in the level, and half of its width and height.
SPRITE = np.dtype([("box", np.float64, 4), ("patterns", np.int32, PATTERNS)])
NO_SPRITES = np.zeros(0, SPRITE)
_PATTERN, _BLOCK = 3, 4  # Pixels each way.
_JOIN = 2  # Blocks so near each other are of one sprite.
_FEWEST, _LARGEST, _MOST = 5, 72, 12  # Pixels that are judged, pixels each way, and sprites.
_SLIM = 0.8  # The hero's width, beside his height. Nothing is looked for in that box,
_LIMBS = 20  # and for so many pixels around it, his own patterns are left out.
_STILL, _SCROLLING = 0, 1
_LIVELY = 0.25  # A sprite's pattern has changed in at least this share of its sightings.
_LOOSE, _COMMON, _CALM = 0.5, 0.003, 0.1  # A background's colour: fixed, seen and changed so often.
_STIRRED = 0.06  # The share of a ledge's pixels that change when it moves, at the least.
_SPARSE, _DENSE = 11, 2  # Pixels between those that are learnt from.
_EARLY_STEPS, _STEPS_PER_STUDY = 12, 32  # With a still camera, in which it learns from many.


class Sprites:
    def __init__(self) -> None:
        # By pattern and then by colour, and by the camera's state: sightings, and changes.
        self._counts = np.zeros((CODES + COLOURS, 2, 2))
        self._last: tuple[np.ndarray, int, int] | None = None
        # The last two pictures, and how far the camera has moved between them.
        self.pair: tuple[np.ndarray, np.ndarray, tuple[int, int]] | None = None
        self._turn = self._still_steps = 0

    def find(
        self, picture: np.ndarray | None, camera: Camera, hero: Hero, blob: Blob
    ) -> np.ndarray:
        """Call it for each step."""
        last, self._last = self._last, None if picture is None else (picture, camera.x, camera.y)
        self.pair = None
        if last is None or picture is None:
            return NO_SPRITES
        shift = camera.x - last[1], camera.y - last[2]
        hidden = float(blob.column), float(blob.row), hero.half_height * _SLIM, hero.half_height
        self.pair, self._turn = (last[0], picture, shift), self._turn + 1
        self._still_steps += shift == (0, 0)
        is_due = self._still_steps < _EARLY_STEPS or self._still_steps % _STEPS_PER_STUDY == 0
        spacing = _DENSE if is_due and shift == (0, 0) else _SPARSE
        _count(self._counts, last[0], picture, shift, hidden, spacing, self._turn)
        chances, corner = camera.scenery.chances, (camera.x, camera.y)
        return _sprites(self._counts, hero.counts, chances, last[0], picture, shift, hidden, corner)

    def has_stirred(self, box: Sequence[float], camera: Camera) -> bool:
        """Whether the pixels there have changed in the last step."""
        return camera.is_sure and self._share_changed(box, camera) > _STIRRED

    def has_rested(self, box: Sequence[float], camera: Camera) -> bool:
        return self._share_changed(box, camera) < _STIRRED / 2

    def _share_changed(self, box: Sequence[float], camera: Camera) -> float:
        """It is NaN if that cannot be told."""
        if self.pair is None:
            return np.nan
        on_screen = box[0] - camera.x, box[1] - camera.y, float(box[2]), float(box[3])
        return _changed(_background(self._counts, camera.scenery.chances), *self.pair, on_screen)


@lean
def _changed(
    is_behind: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    shift: tuple[int, int],
    box: tuple[float, float, float, float],
) -> float:
    (height, width), (across, down), (x, y, half_width, half_height) = after.shape, shift, box
    changed = count = 0
    for row in range(
        max(int(y - half_height), 0, -down), min(int(y + half_height), height - max(0, down))
    ):
        for column in range(
            max(int(x - half_width), 0, -across), min(int(x + half_width), width - max(0, across))
        ):
            now, then = after[row, column], before[row + down, column + across]
            if not (is_behind[now] and is_behind[then]):
                changed, count = changed + (now != then), count + 1
    return changed / count if count > half_width * half_height else np.nan


@lean
def _count(
    counts: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    shift: tuple[int, int],
    hidden: tuple[float, float, float, float],
    spacing: int,
    turn: int,
) -> None:
    (height, width), (across, down) = after.shape, shift
    state = _SCROLLING if across or down else _STILL
    for row in range(max(1, -down) + turn % spacing, height - max(1, down), spacing):
        first = max(1, -across) + (turn // spacing + row) % spacing
        for column in range(first, width - max(1, across), spacing):
            if abs(column - hidden[0]) > hidden[2] or abs(row - hidden[1]) > hidden[3]:
                has_changed = after[row, column] != before[row + down, column + across]
                pattern = code_at(after, row - 1, column - 1, _PATTERN)
                for entry in (pattern, CODES + after[row, column]):
                    counts[entry, state, 0] += 1
                    counts[entry, state, 1] += has_changed


@lean
def _is_lively(counts: np.ndarray, pattern: int) -> bool:
    for state in (_STILL, _SCROLLING):
        if counts[pattern, state, 1] + 0.4 < _LIVELY * (counts[pattern, state, 0] + 1):
            return False
    return True


@compiled
def _background(counts: np.ndarray, fixed_chances: np.ndarray) -> np.ndarray:
    """By colour."""
    seen, changed = counts[CODES:, _STILL, 0], counts[CODES:, _STILL, 1]
    is_calm: np.ndarray = (seen > _COMMON * seen.sum()) & (changed < _CALM * seen)
    return is_calm & (fixed_chances < _LOOSE)


@compiled
def _sprites(
    counts: np.ndarray,
    hero_counts: np.ndarray,
    fixed_chances: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    shift: tuple[int, int],
    hidden: tuple[float, float, float, float],
    corner: tuple[int, int],
) -> np.ndarray:
    (height, width), (across, down) = after.shape, shift
    is_behind = _background(counts, fixed_chances)
    # For each block: how many of its pixels are a sprite's, and the pattern of one.
    blocks = np.zeros((height // _BLOCK + 1, width // _BLOCK + 1, 2), np.int32)
    for row in range(max(1, -down), height - max(1, down), 2):
        for column in range(max(1, -across), width - max(1, across), 2):
            colour = pixel_at(after, row, column)
            if colour == pixel_at(before, row + down, column + across) or is_behind[colour]:
                continue
            if abs(column - hidden[0]) > hidden[2] or abs(row - hidden[1]) > hidden[3]:
                pattern = code_at(after, row - 1, column - 1, _PATTERN)
                is_far = max(abs(column - hidden[0]), abs(row - hidden[1])) > _LARGEST
                if is_far and pattern == code_at(before, row - 1, column - 1, _PATTERN):
                    continue  # It keeps its place on the screen, as a score does.
                is_near = max(abs(column - hidden[0]), abs(row - hidden[1])) < hidden[3] + _LIMBS
                if _is_lively(counts, pattern) and not (is_near and is_his(hero_counts, pattern)):
                    blocks[row // _BLOCK, column // _BLOCK, 0] += 1
                    blocks[row // _BLOCK, column // _BLOCK, 1] = pattern
    return _grouped(blocks, corner)


@compiled
def _grouped(blocks: np.ndarray, corner: tuple[int, int]) -> np.ndarray:
    rows, columns, _ = blocks.shape
    sprites, count = np.zeros(_MOST, SPRITE), 0
    members = np.empty((rows * columns, 2), np.int32)
    for row in range(rows):
        for column in range(columns):
            if not blocks[row, column, 0] or count == _MOST:
                continue
            size, pixels = _flood(blocks, row, column, members)
            top, bottom = members[:size, 0].min(), members[:size, 0].max() + 1
            left, right = members[:size, 1].min(), members[:size, 1].max() + 1
            if pixels >= _FEWEST and max(bottom - top, right - left) * _BLOCK <= _LARGEST:
                box, half = sprites[count].box, _BLOCK / 2
                box[0], box[1] = (
                    corner[0] + (left + right) * half,
                    corner[1] + (top + bottom) * half,
                )
                box[2], box[3] = (right - left) * half, (bottom - top) * half
                for i in range(PATTERNS):
                    member = members[i * size // PATTERNS]
                    sprites[count].patterns[i] = blocks[member[0], member[1], 1]
                count += 1
    return sprites[:count]


@lean
def _flood(blocks: np.ndarray, row: int, column: int, members: np.ndarray) -> tuple[int, int]:
    """Move the blocks that are joined to one into `members`. Returns how many, and their pixels."""
    size, pixels, done = 1, blocks[row, column, 0], 0
    members[0, 0], members[0, 1], blocks[row, column, 0] = row, column, 0
    while done < size:
        row, column = members[done, 0], members[done, 1]
        for i in range(max(0, row - _JOIN), min(blocks.shape[0], row + _JOIN + 1)):
            for j in range(max(0, column - _JOIN), min(blocks.shape[1], column + _JOIN + 1)):
                if blocks[i, j, 0]:
                    members[size, 0], members[size, 1] = i, j
                    size, pixels, blocks[i, j, 0] = size + 1, pixels + blocks[i, j, 0], 0
        done += 1
    return size, pixels
