"""Where the level has floors, walls and dangers."""

from collections.abc import Sequence

import numpy as np

from sonic_agents.algorithms.pathfinder.model.cells import (
    CELL,
    COLUMNS,
    FLOOR,
    FRAGILE,
    ROWS,
    SEEN,
    SWEPT,
    WALL,
    cell_of,
    is_swept,
    kind_at,
    new_cells,
    slope_at,
    surface_near,
)
from sonic_agents.algorithms.pathfinder.model.looks import look, new_examples
from sonic_agents.algorithms.pathfinder.sight.tracker import Tracker

_PIT_CELLS, _THICK = 24, 32  # Within which a pit is near, and pixels of firm ground.
_STEP = 24  # Pixels. A floor so near above or below makes no drop.
_LEDGE = 10  # Cells to each side of the hero, within which a small ledge ends.


class Terrain:
    def __init__(self) -> None:
        self.cells, self._examples = new_cells(), new_examples()
        self.kinds = self.cells.kinds
        self.has_looked = False
        self._trodden: list[tuple[np.ndarray, ...]] = []

    def look(
        self, picture: np.ndarray, tracker: Tracker, sprites: np.ndarray, learns: bool
    ) -> np.ndarray:
        """Returns, by column and row, which of the cells that are wholly in view now look solid."""
        camera, hero, self.has_looked = tracker.camera, tracker.blob, True
        is_solid = np.zeros((picture.shape[1] // CELL - 2, picture.shape[0] // CELL - 2), bool)
        is_tinted = tracker.media.tinted_from(camera.y + CELL, is_solid.shape[1], CELL)
        known = self.cells, self._examples, camera.scenery.chances, is_tinted
        places = (camera.x, camera.y), (hero.column, hero.row), sprites
        look(*known, picture, *places, learns, is_solid)
        return is_solid

    def tread(self, x: float, y: float) -> None:
        """A small ledge may crumble under him, but it is back in the next episode. So for the rest
        of this one, the map keeps it as it was."""
        (column, row), records = cell_of(x, y), self.cells.records
        columns = np.arange(column - _LEDGE, column + _LEDGE + 1) % COLUMNS
        near = np.ix_(columns, np.arange(row - 1, row + 3) % ROWS)
        if not (self.kinds[near][[0, -1]] & FLOOR).any():
            records["is_trodden"][near] |= records["looks_solid"][near]
            self._trodden.append(near)

    def is_trodden(self, x: float, y: float) -> bool:
        """Whether he has stood on a small ledge there, or just above."""
        column, row = cell_of(x, y)
        near = np.ix_(
            np.arange(column - 1, column + 2) % COLUMNS, np.arange(row - 3, row + 3) % ROWS
        )
        return bool(self.cells.records["is_trodden"][near].any())

    def begin_episode(self) -> None:
        while self._trodden:
            self.cells.records["is_trodden"][self._trodden.pop()] = False

    def assume_flat(self, left: float, right: float) -> None:
        """For an agent that sees nothing."""
        columns = np.arange(int(left // CELL), int(right // CELL)) % COLUMNS
        columns = columns[self.kinds[columns, 0] == 0]
        self.cells.records["stood"][columns, 0] = self.cells.records["sightings"][columns] = 1
        self.kinds[columns], self.cells.changed[columns] = SEEN, True
        self.kinds[columns, 0] |= FLOOR

    def is_swept(self, x: float, y: float) -> bool:
        return is_swept(self.kinds, x, y)

    def has_floor(self, x: float, y: float) -> bool:
        """One that stays."""
        return not (np.isnan(surface_near(self.kinds, x, y, 1, 1)) or self.is_swept(x, y))

    def is_near_pit(self, x: float, y: float) -> bool:
        (column, row), near = cell_of(x, y), np.arange(-_PIT_CELLS, _PIT_CELLS)
        below = np.ix_((column + near) % COLUMNS, (row + _PIT_CELLS + near) % ROWS)
        return bool(self.cells.records["pit_deaths"][below].any())

    def is_firm(self, x: float, y: float) -> bool:
        """Whether he could stand there for long."""
        is_doubtful = kind_at(self.kinds, x, y + CELL / 2) & (SWEPT | FRAGILE)
        return not is_doubtful or bool(kind_at(self.kinds, x, y + _THICK) & WALL)

    def is_buried(self, x: float, y: float) -> bool:
        """Whether there is solid ground both over a place and under it."""
        return bool(
            kind_at(self.kinds, x, y - 1.5 * CELL) & kind_at(self.kinds, x, y + CELL) & WALL
        )

    def is_clear(self, box: Sequence[float]) -> bool:
        """Whether no floor's top is known in a box."""
        x, y, half_width, half_height = box
        rows = int(half_height / CELL) + 1
        sides = {x - half_width, x, x + half_width}
        is_buried = kind_at(self.kinds, x, y) & FLOOR
        return not is_buried and all(
            np.isnan(surface_near(self.kinds, at, y, rows, rows)) for at in sides
        )

    def is_drop(self, x: float, y: float) -> bool:
        return self.is_clear((x, y, 0, _STEP))

    def slope(self, x: float, y: float) -> float:
        surface = surface_near(self.kinds, x, y, 2, 2)
        return 0.0 if np.isnan(surface) else slope_at(self.kinds, x, surface)
