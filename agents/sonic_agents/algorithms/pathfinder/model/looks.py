"""Judging cells by their pixels.

The cells that the hero has stood on or passed through show what solid ground and open air look like
in this game. Each small pattern of pixels is counted in both kinds, and so is each colour.
"""

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import lean
from sonic_agents.algorithms.pathfinder.model.cells import (
    CELL,
    COLUMNS,
    ROWS,
    Cells,
    judge,
    unsweep,
)
from sonic_agents.algorithms.pathfinder.model.harm import judge_harm, note_pattern
from sonic_agents.algorithms.pathfinder.sight.pictures import CODES, COLOURS, code_at

_UNKNOWN, _SOLID, _OPEN, _SUBSOIL = range(-1, 3)  # What a cell is an example of.
_SUBSOIL_CELLS = 4  # So far under a floor, what is no background is solid too.
_FIXED = 0.55  # The chance of being fixed in the level, above which a colour is no background's.
_UPPER, _LOWER = ((1, 1), (1, 5)), ((5, 2), (5, 6))  # The pixels of a cell that are judged.
_PATTERN = 2  # Pixels each way.
_HUNCH = 4  # The weight, in examples, of what a colour says of a pattern.
_LOOKS_SOLID, _HYSTERESIS = 0.5, 0.08
_STEADIEST = 4  # Sightings over which a cell's look is averaged.
_STILL = 24  # Sightings. What looks solid for so long is no moving platform.
_FORSAKEN = 250  # Sightings. No platform stays away for so long.
_SPRITE = 28  # Pixels around the hero, in which he hides the level.


def new_examples() -> np.ndarray:
    """For each pattern and then each colour: how often it was solid, and open."""
    return np.zeros((CODES + COLOURS, 2))


@lean
def look(
    cells: Cells,
    examples: np.ndarray,
    fixed_chances: np.ndarray,
    is_tinted: np.ndarray,
    picture: np.ndarray,
    camera: tuple[int, int],
    hero: tuple[float, float],
    sprites: np.ndarray,
    learns: bool,
    is_solid: np.ndarray,
) -> None:
    """Fill `is_solid`, whose first cell is the first that is wholly in view.

    `camera` is the picture's x and y, and `hero` his column and row in it. Nothing is learnt from
    the boxes of `sprites`.
    """
    x, y = camera
    for i in range(is_solid.shape[0]):
        for j in range(is_solid.shape[1]):
            column, row = x // CELL + 1 + i, y // CELL + 1 + j
            top, left = row * CELL - y, column * CELL - x
            if abs(left - hero[0]) < _SPRITE and -_SPRITE < top - hero[1] < _SPRITE / 4:
                continue
            is_lesson = learns and not _is_covered(
                sprites, (column + 0.5) * CELL, (row + 0.5) * CELL
            )
            column, row = column % COLUMNS, row % ROWS
            label = _label(cells, column, row) if is_lesson else _UNKNOWN
            chance = 0.0
            for pixels in (_UPPER, _LOWER):  # A ledge may be thinner than a cell.
                half = 0.0
                for down, across in pixels:
                    at = top + down, left + across
                    half += _solid_chance(examples, fixed_chances, picture, at, label) / len(pixels)
                chance = max(chance, half)
            is_solid[i, j] = chance > _LOOKS_SOLID
            _note_stillness(cells, column, row, is_solid[i, j])
            if is_lesson:
                cells.records[column, row].is_tinted = is_tinted[j]
                _note_look(cells, column, row, chance)
                _note_patterns(cells, column, row, picture, top, left)


@lean
def _is_covered(sprites: np.ndarray, x: float, y: float) -> bool:
    is_covered = False
    for box in sprites:
        is_covered |= abs(x - box[0]) < box[2] + CELL / 2 and abs(y - box[1]) < box[3] + CELL / 2
    return is_covered


@lean
def _label(cells: Cells, column: int, row: int) -> int:
    cell, above = cells.records[column, row], cells.records[column, (row - _SUBSOIL_CELLS) % ROWS]
    if cell.is_swept:
        return _UNKNOWN
    if cell.stood > cell.fell + cell.passed or cell.bumped > cell.passed + 1:
        return _SOLID
    if not (cell.stood or cell.hides) and (cell.passed > cell.bumped or cell.fell > 1):
        return _OPEN
    is_under_floor = above.stood > above.fell + above.passed
    return _SUBSOIL if is_under_floor and not (cell.passed or cell.fell) else _UNKNOWN


@lean
def _solid_chance(
    examples: np.ndarray,
    fixed_chances: np.ndarray,
    picture: np.ndarray,
    at: tuple[int, int],
    label: int,
) -> float:
    """It also counts the pixel as an example. With none, what is fixed in the level is solid."""
    chance = fixed_chances[picture[at]]
    if label == _SUBSOIL:
        label = _SOLID if chance > _FIXED else _UNKNOWN
    for entry in (CODES + picture[at], code_at(picture, at[0], at[1], _PATTERN)):
        if label != _UNKNOWN:
            examples[entry, label] += 1
        solid = examples[entry, _SOLID]
        chance = (solid + _HUNCH * chance) / (solid + examples[entry, _OPEN] + _HUNCH)
    return chance


@lean
def _note_patterns(
    cells: Cells, column: int, row: int, picture: np.ndarray, top: int, left: int
) -> None:
    for i, (down, across) in enumerate(_UPPER + _LOWER):
        for size in (1, _PATTERN):
            pattern = code_at(picture, top + down, left + across, size)
            note_pattern(cells.records[column, row], 2 * i + (size > 1), pattern)
    judge_harm(cells, column, row)


@lean
def _note_stillness(cells: Cells, column: int, row: int, is_solid: bool) -> None:
    cell = cells.records[column, row]
    cell.solid_sightings = min(cell.solid_sightings + 1, _STILL) * is_solid
    cell.idle_sightings += cell.is_swept
    if cell.is_swept and cell.idle_sightings >= _FORSAKEN:
        unsweep(cells, (column, row))
    if cell.is_swept and cell.solid_sightings == _STILL:
        for near in range(row - 2, row + 3):
            unsweep(cells, (column, near % ROWS))


@lean
def _note_look(cells: Cells, column: int, row: int, chance: float) -> None:
    cell = cells.records[column, row]
    if cell.is_trodden:
        return
    cell.sightings = min(cell.sightings + 1, _STEADIEST)
    cell.look += (chance - cell.look) / cell.sightings
    margin = (-_HYSTERESIS if cell.looks_solid else _HYSTERESIS) * (cell.sightings > 1)
    # A slit or a notch of one cell is of a texture. A long, low gap may be a small hero's tunnel.
    looks = cells.records["look"]
    left, right = looks[column - 1, row], looks[(column + 1) % COLUMNS, row]
    notch = min(looks[column, row - 1], looks[column, (row + 1) % ROWS], max(left, right))
    looks_solid = max(cell.look, min(left, right), notch) > _LOOKS_SOLID + margin
    if cell.looks_solid and not looks_solid:
        cell.bumped = 0  # It may have been a door.
    cell.looks_solid = looks_solid
    judge(cells, (column, row))
