"""The level as a grid of small cells: what is known of each, and what it is therefore taken for."""

from typing import NamedTuple

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import lean
from sonic_agents.algorithms.pathfinder.extent import LEVEL_HEIGHT, LEVEL_WIDTH
from sonic_agents.algorithms.pathfinder.sight.pictures import CODES

CELL = 8  # Pixels.
COLUMNS, ROWS = LEVEL_WIDTH // CELL, LEVEL_HEIGHT // CELL
REACH = 12  # Pixels from his middle to a wall that stops him, and from his feet to his waist.
# The flags of a cell's kind. He may pass a floor from below. A platform has been in a swept cell.
# In a tinted one he has his second body, and a strange one is like nothing that he has touched.
SEEN, FLOOR, WALL, SWEPT, TINTED, STRANGE = 1, 2, 4, 8, 16, 32
FRAGILE = 64  # A thin ledge there gives way if he lingers.
STRANGE_HARM = 0.04
CAUTION = 3  # A death costs more than the prize that it misses, so its chance counts so many times.
PATTERNS = 8  # That are kept of a cell's pixels. Half of them are single colours.
_PLAINLY_SOLID = 0.7
_TRIED = 4  # Passes through a cell, by which the doubt that its look casts has halved.
_SLOPE_CELLS = 3  # On each side, over which a slope is measured.
_RISK_NOISE, _RISK_SHARE = 0.004, 0.3  # A smaller change of a risk is not worth new forecasts.

_RECORD = np.dtype(
    [
        # How often he has stood on it, fallen through it, passed it, been stopped by it, and died.
        *[(name, np.int16) for name in ("stood", "fell", "passed", "bumped")],
        ("deaths", np.float32),
        ("look", np.float32),  # The chance that it is solid, by its pixels.
        *[(name, np.bool_) for name in ("looks_solid", "is_tinted", "is_fragile")],
        ("patterns", np.int32, PATTERNS),
        # By its look: the chance that a touch hurts, and that he is hurt with his waist in it.
        *[(name, np.float32) for name in ("harm", "menace")],
        ("pit_deaths", np.float32),
        ("sightings", np.int16),
        ("solid_sightings", np.int16),  # In a row.
        ("idle_sightings", np.int16),  # Since a platform was in it.
        ("hides", np.bool_),  # He has passed behind it.
        ("is_trodden", np.bool_),  # It is of a small ledge that he has stood on in this episode.
        ("is_swept", np.bool_),
        ("is_rung", np.bool_),  # It is swept, and a plan may count on a floor in it.
    ]
)


class Cells(NamedTuple):
    records: np.ndarray
    kinds: np.ndarray
    risks: np.ndarray  # The chance of dying in each.
    changed: np.ndarray  # By column: whether a kind or a risk has. Its reader clears it.
    touches: np.ndarray  # By pattern: safe ones, and hurts.
    depths: np.ndarray  # By row: the falls out of sight that have ended in death there.


def new_cells() -> Cells:
    grids = (np.zeros((COLUMNS, ROWS), kind) for kind in (_RECORD, np.uint8, np.float32))
    records, kinds, risks = grids
    touches = np.zeros((CODES, 2))
    return Cells(records, kinds, risks, np.zeros(COLUMNS, bool), touches, np.zeros(ROWS))


@lean
def cell_of(x: float, y: float) -> tuple[int, int]:
    """Both sizes are powers of two, and Numba masks much faster than it divides."""
    return int(np.floor(x / CELL)) & (COLUMNS - 1), int(np.floor(y / CELL)) & (ROWS - 1)


@lean
def kind_at(kinds: np.ndarray, x: float, y: float) -> int:
    return kinds[cell_of(x, y)]


@lean
def medium_at(kinds: np.ndarray, x: float, y: float) -> int:
    """That of a hero whose feet are there."""
    return int(kind_at(kinds, x, y - REACH) & TINTED != 0)


@lean
def is_swept(kinds: np.ndarray, x: float, y: float) -> bool:
    """Whether a platform has been under feet that are there."""
    return kind_at(kinds, x, y + 1) & SWEPT != 0


@lean
def unsweep(cells: Cells, index: tuple[int, int]) -> None:
    cell = cells.records[index]
    cell.is_swept = cell.is_rung = False
    judge(cells, index)


@lean
def judge(cells: Cells, index: tuple[int, int]) -> None:
    """Set a cell's kind and risk. What he has done there outweighs its look."""
    cell = cells.records[index]
    is_wall = cell.bumped + cell.looks_solid > cell.passed
    # He can jump up through a ledge, so a passage tells only against a doubtful look.
    is_passable = cell.passed > 0 and not cell.stood and cell.look < _PLAINLY_SOLID
    is_floor = cell.stood + cell.looks_solid > cell.fell + is_passable
    is_seen = cell.sightings + cell.passed + cell.stood + cell.bumped > 0
    kind = SEEN * is_seen | FLOOR * is_floor | WALL * is_wall
    if cell.is_swept:
        kind = SEEN | SWEPT | FLOOR * cell.is_rung
    kind |= TINTED * cell.is_tinted | STRANGE * (STRANGE_HARM / 2 < cell.harm < 2 * STRANGE_HARM)
    kind |= FRAGILE * (cell.is_fragile and is_seen)
    deaths = cell.deaths + cell.pit_deaths + cells.depths[index[1]] * (not is_seen)
    risk = max(deaths / (deaths + cell.passed + 1), cell.menace / (1 + cell.passed / _TRIED))
    is_new_risk = abs(risk - cells.risks[index]) > _RISK_NOISE + _RISK_SHARE * risk
    if kind != cells.kinds[index] or is_new_risk:
        cells.kinds[index], cells.risks[index], cells.changed[index[0]] = kind, risk, True


@lean
def surface_near(kinds: np.ndarray, x: float, y: float, up: int, down: int) -> float:
    """The height of a floor's top within so many cells of `y`, or NaN."""
    column, row, last = cell_of(x, y)[0], int(np.floor(y / CELL + 0.5)), ROWS - 1
    for near in range(row - up, row + down + 1):
        if kinds[column, near & last] & FLOOR and not kinds[column, (near - 1) & last] & FLOOR:
            return float(near * CELL)
    return np.nan


@lean
def slope_at(kinds: np.ndarray, x: float, y: float) -> float:
    """How far the floor sinks for each pixel to the right. It is 0 beside a step or an edge."""
    span = _SLOPE_CELLS * CELL
    if surface_near(kinds, x - span, y, 0, 0) == y == surface_near(kinds, x + span, y, 0, 0):
        return 0.0
    left = right = y
    for gap in range(CELL, span + 1, CELL):
        left = surface_near(kinds, x - gap, left, 1, 1)
        right = surface_near(kinds, x + gap, right, 1, 1)
        if np.isnan(left + right):
            return 0.0
    return (right - left) / (2 * span) if abs(right - left) > CELL else 0.0
