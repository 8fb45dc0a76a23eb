"""Where the level has floors, walls and dangers."""

import numpy as np

from sonic_agents.algorithms.pathfinder.model.cells import (
    CELL,
    COLUMNS,
    FLOOR,
    ROWS,
    SEEN,
    SWEPT,
    cell_of,
    kind_at,
    new_cells,
    slope_at,
    surface_near,
)
from sonic_agents.algorithms.pathfinder.model.looks import look, new_examples
from sonic_agents.algorithms.pathfinder.sight.camera import Camera
from sonic_agents.algorithms.pathfinder.sight.hero import Blob

_LEDGE = 10  # Cells to each side of the hero, within which a small ledge ends.


class Terrain:
    def __init__(self) -> None:
        self.cells, self._examples = new_cells(), new_examples()
        self.kinds = self.cells.kinds
        self._trodden: list[tuple[np.ndarray, ...]] = []

    def look(self, picture: np.ndarray, camera: Camera, hero: Blob, learns: bool) -> np.ndarray:
        """Returns, by column and row, which of the cells that are wholly in view now look solid."""
        is_solid = np.zeros((picture.shape[1] // CELL - 2, picture.shape[0] // CELL - 2), bool)
        places = (camera.x, camera.y), (hero.column, hero.row)
        look(self.cells, self._examples, camera.scenery.chances, picture, *places, learns, is_solid)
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
        return bool(kind_at(self.kinds, x, y + 1) & SWEPT)

    def has_floor(self, x: float, y: float) -> bool:
        return not np.isnan(surface_near(self.kinds, x, y, 1, 1)) or self.is_swept(x, y)

    def slope(self, x: float, y: float) -> float:
        surface = surface_near(self.kinds, x, y, 2, 2)
        return 0.0 if np.isnan(surface) else slope_at(self.kinds, x, surface)
