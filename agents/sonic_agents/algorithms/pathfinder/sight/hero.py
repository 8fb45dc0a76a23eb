"""What the hero looks like, and where he is in a picture.

For each small pattern of pixels, it counts how often that was part of him and how often it was not.
A pattern of 3 by 3 tells him from others in his colours. One of 2 by 2 carries to new poses.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled, lean
from sonic_agents.algorithms.pathfinder.sight.discovery import Sighting
from sonic_agents.algorithms.pathfinder.sight.pictures import CODES, COLOURS, code_at, pixel_at

_COARSE, _FINE = 2, 3  # The patterns' sizes.
_HIS, _OTHER = 0, 1
_HALF_HEIGHT, _HALF_WIDTH = 24, 18  # Of a box that holds any hero.
_SURROUNDINGS = 88  # Pixels. A lesson's counterexamples come from this near him.
_BLOCK = 4  # Pixels. Evidence is summed in blocks, from every second row and column.
_SEARCH_BLOCKS = 3  # On each side of a candidate's middle.
_RARE_COLOUR = 0.004  # A colour that is his less often than this is no evidence.
_LIKELY = 0.25  # Nor is a pattern that is his less often than this.
_FAINT = 0.25  # Of his usual evidence. With less, he is not seen.
_STRAY_ROWS, _STRAY_COLUMNS = 48, 16  # Pixels from where he is expected, that halve the evidence.
_FIXED = 0.5  # The share of pictures with evidence in a block, which marks it as an icon's.


class Blob(NamedTuple):
    """In the picture's pixels."""

    row: float
    column: float
    feet: float  # His lowest row.
    evidence: float


class Window(NamedTuple):
    """Where he is expected, and how much farther it is worth looking."""

    row: float
    left: float
    right: float
    more_rows: float
    more_columns: float


class Hero:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.counts = np.zeros((CODES, 2))
        self._colours = np.zeros((COLOURS, 2))
        self._is_open = np.ones((shape[0] // _BLOCK + 1, shape[1] // _BLOCK + 1), bool)
        self._usual = 0.0
        self.half_height = 0.0

    def study(self, pictures: Sequence[np.ndarray], sightings: Sequence[Sighting]) -> None:
        """Learn a new look from whole pictures, and which parts of the screen only resemble him."""
        for number, row, column in sightings:
            picture = pictures[number]
            _learn(self.counts, self._colours, picture, row, column, max(picture.shape))
        blobs, decoys = [], np.zeros(self._is_open.shape)
        self._is_open[:] = True
        for number, row, column in sightings:
            blobs.append(self._best(pictures[number], Window(row, column, column, 8, 8)))
            blocks = _evidence(
                self.counts, self._colours, self._is_open, pictures[number], 0, 0, *decoys.shape
            )
            rows, columns = np.indices(decoys.shape) * _BLOCK
            is_far = (abs(rows - row) > _HALF_HEIGHT) | (abs(columns - column) > _HALF_WIDTH)
            decoys += (blocks > 0) & is_far
        self._is_open = decoys < _FIXED * len(sightings)
        self._usual = float(np.median([blob.evidence for blob in blobs]))
        self.half_height = float(np.median([blob.feet - blob.row for blob in blobs]))

    def learn(self, picture: np.ndarray, blob: Blob) -> None:
        _learn(self.counts, self._colours, picture, blob.row, blob.column, _SURROUNDINGS)
        self._usual += (blob.evidence - self._usual) / 32

    def find(self, picture: np.ndarray, window: Window) -> Blob | None:
        blob = self._best(picture, window)
        return blob if blob.evidence > _FAINT * self._usual else None

    def is_plain(self, blob: Blob) -> bool:
        """Whether it is too strong to be something that only resembles him."""
        return blob.evidence > 2 * _FAINT * self._usual

    def _best(self, picture: np.ndarray, window: Window) -> Blob:
        looks = self.counts, self._colours, self._is_open
        return Blob(*_best_blob(*looks, picture, *map(float, window)))


@lean
def is_his(counts: np.ndarray, pattern: int) -> bool:
    return bool(counts[pattern, _HIS] > counts[pattern, _OTHER])


@compiled
def _learn(
    counts: np.ndarray,
    colours: np.ndarray,
    picture: np.ndarray,
    row: float,
    column: float,
    reach: int,
) -> None:
    height, width = picture.shape
    for r in range(max(0, int(row) - reach), min(height - _FINE, int(row) + reach)):
        for c in range(max(0, int(column) - reach), min(width - _FINE, int(column) + reach)):
            is_his = abs(r - row) <= _HALF_HEIGHT and abs(c - column) <= _HALF_WIDTH
            side = _HIS if is_his else _OTHER
            colours[picture[r, c], side] += 1
            counts[code_at(picture, r, c, _COARSE), side] += 1
            counts[code_at(picture, r, c, _FINE), side] += 1


@compiled
def _evidence(
    counts: np.ndarray,
    colours: np.ndarray,
    is_open: np.ndarray,
    picture: np.ndarray,
    top: int,
    left: int,
    rows: int,
    columns: int,
) -> np.ndarray:
    """For so many blocks, from the block at `top` and `left`."""
    blocks = np.zeros((rows, columns), np.float32)
    is_his_colour = colours[:, _HIS] > _RARE_COLOUR * colours[:, _OTHER]
    height, width = picture.shape
    for r in range(max(0, top * _BLOCK), min(height - _FINE, (top + rows) * _BLOCK), 2):
        for c in range(max(0, left * _BLOCK), min(width - _FINE, (left + columns) * _BLOCK), 2):
            if not (is_his_colour[pixel_at(picture, r, c)] and is_open[r // _BLOCK, c // _BLOCK]):
                continue
            if picture[r, c] == picture[r + 1, c + 1] == picture[r + 2, c] == picture[r, c + 2]:
                continue  # Anything may be painted in one of his colours.
            code = code_at(picture, r, c, _COARSE)
            chance = counts[code, _HIS] / (counts[code, _HIS] + counts[code, _OTHER] + 2)
            if chance > _LIKELY / 4:
                code = code_at(picture, r, c, _FINE)
                his = counts[code, _HIS]
                chance = (his + chance) / (his + counts[code, _OTHER] + 1.5)
                blocks[r // _BLOCK - top, c // _BLOCK - left] += max(0.0, chance - _LIKELY)
    return blocks


@compiled
def _best_blob(
    counts: np.ndarray,
    colours: np.ndarray,
    is_open: np.ndarray,
    picture: np.ndarray,
    row: float,
    least_column: float,
    most_column: float,
    more_rows: float,
    more_columns: float,
) -> tuple[float, float, float, float]:
    top = int(max(0, row - more_rows - _HALF_HEIGHT)) // _BLOCK
    left = int(max(0, least_column - more_columns - _HALF_WIDTH)) // _BLOCK
    rows = int(min(picture.shape[0], row + more_rows + _HALF_HEIGHT)) // _BLOCK + 1 - top
    columns = int(min(picture.shape[1], most_column + more_columns + _HALF_WIDTH)) // _BLOCK + 1
    columns -= left
    if rows <= 0 or columns <= 0:
        return row, least_column, row, 0.0
    blocks = _evidence(counts, colours, is_open, picture, top, left, rows, columns)
    best, best_row, best_column = 0.0, 0.0, 0.0
    for i in range(rows):
        for j in range(columns):
            if blocks[i, j]:
                r, c = (top + i + 0.5) * _BLOCK, (left + j + 0.5) * _BLOCK
                outside = max(0.0, least_column - c, c - most_column)
                stray = ((r - row) / _STRAY_ROWS) ** 2 + (outside / _STRAY_COLUMNS) ** 2
                score = _moments(blocks, i, j, _SEARCH_BLOCKS, _SEARCH_BLOCKS)[0] / (1 + stray)
                if score > best:
                    best, best_row, best_column = score, i, j
    if not best:
        return row, least_column, row, 0.0
    for _ in range(2):
        evidence, best_row, best_column, spread = _moments(
            blocks, round(best_row), round(best_column), _HALF_HEIGHT // _BLOCK, _SEARCH_BLOCKS + 1
        )
    middle = (top + best_row + 0.5) * _BLOCK
    feet = middle + 3**0.5 * spread * _BLOCK  # As for evidence that is spread evenly.
    return middle, (left + best_column + 0.5) * _BLOCK, feet, evidence


@compiled
def _moments(
    blocks: np.ndarray, row: int, column: int, rows: int, columns: int
) -> tuple[float, float, float, float]:
    """Of the blocks around one: their sum, mean row, mean column, and the rows' deviation."""
    total = row_sum = column_sum = squares = 1e-9
    for i in range(max(0, row - rows), min(blocks.shape[0], row + rows + 1)):
        for j in range(max(0, column - columns), min(blocks.shape[1], column + columns + 1)):
            total += blocks[i, j]
            row_sum += blocks[i, j] * i
            column_sum += blocks[i, j] * j
            squares += blocks[i, j] * i * i
    mean = row_sum / total
    return total, mean, column_sum / total, max(0.0, squares / total - mean**2) ** 0.5
