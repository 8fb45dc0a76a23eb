"""Which parts of the scenery hurt, by their look.

Each cell keeps a few patterns of its pixels. Each pattern counts the times that he has touched it
unhurt, and those that he was hurt beside it. One that he has never touched is a little suspect.
"""

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled, lean
from sonic_agents.algorithms.pathfinder.model.cells import (
    CELL,
    COLUMNS,
    REACH,
    ROWS,
    STRANGE_HARM,
    Cells,
    cell_of,
    judge,
    surface_near,
)

_SAFE, _HURT = 0, 1
_HURT_WEIGHT = 2  # In touches. He may pass through it unhurt, just after a hurt.
_OFTEN = 30  # Touches.
_ABOVE = 2  # Cells. His waist is so far above one that he stands on.
_NOISE, _SHARE = 0.01, 0.3  # A smaller change of a cell's harm is not passed on.


@lean
def note_pattern(cell: np.recarray, index: int, pattern: int) -> None:
    """It is kept as a negative number until it is seen there again, as a background's is not."""
    cell.patterns[index] = pattern if abs(cell.patterns[index]) == pattern else -pattern


@lean
def note_touch(cells: Cells, index: tuple[int, int]) -> None:
    for pattern in cells.records[index].patterns:
        cells.touches[abs(pattern), _SAFE] += 1
    judge_harm(cells, index[0], index[1])


@compiled
def note_hurt(cells: Cells, x: float, y: float) -> None:
    """His feet were there."""
    is_near = np.zeros(len(cells.touches), np.bool_)
    for across in range(-2 * CELL, 2 * CELL + 1, CELL):
        for down in range(-REACH - CELL, CELL, CELL):
            for pattern in cells.records[cell_of(x + across, y + down)].patterns:
                is_near[abs(pattern)] = True
    cells.touches[:, _HURT] += _HURT_WEIGHT * is_near
    judge_all_harm(cells)


@compiled
def forgive_hurts(cells: Cells, share: float) -> None:
    cells.touches[:, _HURT] *= share
    judge_all_harm(cells)


@lean
def rarity_at(cells: Cells, x: float, y: float) -> float:
    """From 0 to 1, of what is at the feet of a hero who stands there. With no floor, it is -1."""
    if np.isnan(surface_near(cells.kinds, x, y, 2, 2)):
        return -1.0
    rarest = rarity = 0.0
    for across in (-CELL / 2, CELL / 2):
        for down in (-1.5 * CELL, -CELL / 2, CELL / 2):
            for pattern in cells.records[cell_of(x + across, y + down)].patterns[1::2]:
                share = (pattern > 0) / (1 + cells.touches[abs(pattern), _SAFE] / _OFTEN)
                rarest, rarity = max(rarest, share), max(rarity, min(rarest, share))
    return rarity


@lean
def judge_all_harm(cells: Cells) -> None:
    for column in range(COLUMNS):
        for row in range(ROWS):
            if cells.kinds[column, row]:
                judge_harm(cells, column, row)


@lean
def judge_harm(cells: Cells, column: int, row: int) -> None:
    """One pixel alone may be a stray, so the second worst counts."""
    cell, worst, harm = cells.records[column, row], 0.0, 0.0
    is_buried = cell.looks_solid and cells.records[column, (row - 1) % ROWS].looks_solid
    for pixel in range(0, 0 if is_buried else len(cell.patterns), 2):
        chance = 0.0
        for pattern in cell.patterns[pixel : pixel + 2]:  # Its colour, and the pattern there.
            safe, hurt = cells.touches[abs(pattern), _SAFE], cells.touches[abs(pattern), _HURT]
            chance = max(chance, (pattern > 0) * (hurt + STRANGE_HARM) / (hurt + safe + 1))
        worst, harm = max(worst, chance), max(harm, min(worst, chance))
    harm *= harm > _NOISE
    if abs(harm - cell.harm) > _SHARE * max(harm, cell.harm):
        cell.harm = harm
        for across in range(-1, 2):
            for up in range(_ABOVE + 1):
                _gather(cells, (column + across) % COLUMNS, (row - up) % ROWS)


@lean
def _gather(cells: Cells, column: int, row: int) -> None:
    """The harm of all that he touches while his waist is in this cell. Only what is known to hurt
    counts from beside him."""
    menace = 0.0
    for across in range(-1, 2):
        for down in range(_ABOVE + 1):
            harm = cells.records[(column + across) % COLUMNS, (row + down) % ROWS].harm
            menace = max(menace, harm * (not across or harm > 2 * STRANGE_HARM))
    cells.records[column, row].menace = menace
    judge(cells, (column, row))
