"""Marking the cells with what has happened in them."""

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled
from sonic_agents.algorithms.pathfinder.model.cells import (
    CELL,
    COLUMNS,
    REACH,
    ROWS,
    WALL,
    Cells,
    cell_of,
    judge,
    kind_at,
    unsweep,
)
from sonic_agents.algorithms.pathfinder.model.harm import note_touch

# The hero's feet after a step. `wall` is the side on which one has stopped him, or 0.
FOOTPRINT = np.dtype(
    [("x", float), ("y", float), ("stands", bool), ("wall", np.int8), ("is_seen", bool)]
)
_MOST_COUNTED = 200
_MOST_PARTS = 16  # Of a step. A longer one is a leap of the reward, and no way through the level.
_DANGER_CELLS, _PATROL_CELLS = 2, 6  # A death casts suspicion so far each way, and less so far.
PIT_REACH = 384  # Pixels to each side.
_PIT_ROWS, _PIT_DEATHS = 4, 30  # That are marked, and as how many deaths.
_BOTTOM_ROWS, _BOTTOM_DEATHS = 8, 1.0  # Within which the picture has ended, and what that counts.
_SWAY = 3  # Cells above and below a platform, in which a floor that he stood on was that one.
_FIRM = 5  # Times that he has stood in a cell, after which it is no platform's.


@compiled
def mark_trail(cells: Cells, trail: np.ndarray, height: float) -> None:
    last = -1, -1
    for step in range(1, len(trail)):
        before, after = trail[step - 1], trail[step]
        dx, dy = after.x - before.x, after.y - before.y
        is_falling = dy > CELL / 2 and not (before.stands or after.stands)
        # In the step in which he lands, only its end is on the floor.
        has_landed = after.stands and not before.stands
        parts = 1 if has_landed else min(int(max(abs(dx), abs(dy)) / CELL) + 1, _MOST_PARTS)
        for part in range(parts - 1, -1, -1):
            x, y = after.x - dx * part / parts, after.y - dy * part / parts
            under = cell_of(x, y + CELL / 2)
            if under == last:
                continue
            last = under
            if after.stands and not _overhangs(cells, under):
                _mark_floor(cells, under, True)
                for up in range(CELL // 2, 4 * CELL, CELL):
                    cells.records[cell_of(x, y - up)].pit_deaths /= 4
                if before.is_seen and after.is_seen:  # While he blinks, nothing hurts him.
                    note_touch(cells, under)
                    note_touch(cells, cell_of(x, y - CELL / 2))
            elif is_falling:
                _mark_floor(cells, cell_of(x, y - CELL), False)
            for up in range(REACH, max(int(height), REACH + 1), CELL):
                _mark_passage(cells, cell_of(x, y - up), is_falling, before.is_seen & after.is_seen)
        for up in range(REACH, REACH + 2 * CELL if after.wall else 0, CELL):
            index = cell_of(after.x + after.wall * REACH, after.y - up)
            cell = cells.records[index]
            cell.bumped, cell.passed = min(cell.bumped + 1, _MOST_COUNTED), cell.passed // 2
            note_touch(cells, index)
            judge(cells, index)


@compiled
def _overhangs(cells: Cells, index: tuple[int, int]) -> bool:
    """He can stand a little beyond a ledge's end, but a plan must not count on that."""
    column, row = index
    looks = cells.records["looks_solid"]
    if looks[column, row] or looks[column, (row + 1) % ROWS] or not cells.records[index].sightings:
        return False
    left = looks[(column - 1) % COLUMNS, row] or looks[(column - 2) % COLUMNS, row]
    right = looks[(column + 1) % COLUMNS, row] or looks[(column + 2) % COLUMNS, row]
    return bool(
        left != right and not cells.records[(column + (3 if left else -3)) % COLUMNS, row].stood
    )


@compiled
def _mark_floor(cells: Cells, index: tuple[int, int], has_held: bool) -> None:
    """The other count fades, so that a floor that has come or gone is soon believed."""
    cell = cells.records[index]
    if has_held:
        cell.stood, cell.fell = min(cell.stood + 1, _MOST_COUNTED), _faded(cell.fell)
    elif not cell.is_trodden:
        cell.fell, cell.stood = min(cell.fell + 1, _MOST_COUNTED), _faded(cell.stood)
    judge(cells, index)


@compiled
def _faded(count: int) -> int:
    return count if count <= 2 else count * 3 // 4


@compiled
def _mark_passage(cells: Cells, index: tuple[int, int], is_falling: bool, is_seen: bool) -> None:
    cell = cells.records[index]
    if not (cell.is_trodden and is_falling):
        cell.passed, cell.bumped = min(cell.passed + 1, _MOST_COUNTED), 0
        cell.hides |= not is_seen
        if is_seen:
            note_touch(cells, index)
        judge(cells, index)


@compiled
def mark_death(cells: Cells, x: float, y: float, weight: float) -> None:
    """What killed him may walk to and fro, so the suspicion spreads farther to the sides."""
    for across in range(-_PATROL_CELLS, _PATROL_CELLS + 1):
        share = min(1.0, _DANGER_CELLS / max(1, abs(across)))
        for down in range(-_DANGER_CELLS, _DANGER_CELLS + 1):
            index = cell_of(x + across * CELL, y - REACH + down * CELL)
            cells.records[index].deaths += weight * share
            judge(cells, index)


@compiled
def pit_walls(cells: Cells, x: float, y: float) -> tuple[float, float]:
    """The nearest to the left and to the right, or else the ends of the widest pit."""
    left = right = x
    while x - left < PIT_REACH and not kind_at(cells.kinds, left - CELL, y) & WALL:
        left -= CELL
    while right - x < PIT_REACH and not kind_at(cells.kinds, right + CELL, y) & WALL:
        right += CELL
    return left, right


@compiled
def mark_pit(cells: Cells, x: float, y: float) -> None:
    """A pit is as deadly from wall to wall, and so is what lies just below, such as lava."""
    left, right = pit_walls(cells, x, y)
    for near in np.arange(left, right + 1, CELL):
        column, row = cell_of(near, y)
        if cells.records["stood"][column, (row + np.arange(2 * _PIT_ROWS)) % ROWS].any():
            continue
        for down in range(_PIT_ROWS):
            index = cell_of(near, y + down * CELL)
            cells.records[index].pit_deaths += _PIT_DEATHS
            judge(cells, index)


@compiled
def mark_fragile(cells: Cells, x: float, y: float) -> None:
    """A small ledge has given way, and so may those near it. What falls there is no platform."""
    for across in range(-PIT_REACH, PIT_REACH + 1, CELL):
        for down in range(-_SWAY * 2 * CELL, PIT_REACH // 2, CELL):
            index = cell_of(x + across, y + down)
            cells.records[index].is_fragile = True
            unsweep(cells, index)


@compiled
def mark_depth(cells: Cells, x: float, y: float) -> None:
    """He has fallen to his death from there. If the camera did not follow him, that may be the
    level's bottom, and as deadly wherever nothing has been seen at that depth."""
    column, row = cell_of(x, y)
    for below in range(_BOTTOM_ROWS):
        if not cells.records[column, (row + below) % ROWS].sightings:
            row = (row + below + 1) % ROWS
            cells.depths[row] += _BOTTOM_DEATHS
            risk = cells.depths[row] / (cells.depths[row] + 1)
            for other in range(COLUMNS):
                if not cells.kinds[other, row]:
                    cells.risks[other, row] = max(cells.risks[other, row], risk)
            cells.changed[:] = True
            return


@compiled
def forgive_deaths(cells: Cells, share: float) -> None:
    for column in range(COLUMNS):
        for row in range(ROWS):
            if cells.risks[column, row] and cells.kinds[column, row]:
                cells.records[column, row].deaths *= share
                judge(cells, (column, row))


@compiled
def mark_platform(cells: Cells, x: float, y: float, half_width: float, is_sure: bool) -> None:
    """A plan may count on a floor at every second row of its way, since he can wait for it.

    Unless it `is_sure`, what moves among fragile ledges is taken for one that has given way.
    """
    for near in np.arange(x - half_width + CELL / 2, x + half_width, CELL):
        column, top = cell_of(near, y + 1)
        cell = cells.records[column, top]
        if (cell.is_fragile and not is_sure) or (
            cell.stood > _FIRM * (1 + cell.fell) and not cell.is_swept
        ):
            continue
        for row in range(top - _SWAY, top + _SWAY + 1):
            cell = cells.records[column, row % ROWS]
            is_other = cell.looks_solid and not top - 1 <= row <= top + 2
            if is_other or (cell.is_fragile and not is_sure):
                continue
            cell.is_swept, cell.is_fragile, cell.idle_sightings = True, False, 0
            cell.is_rung |= row == top // 2 * 2
            judge(cells, (column, row % ROWS))
