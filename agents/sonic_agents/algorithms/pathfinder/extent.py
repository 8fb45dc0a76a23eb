"""The size of every map that pathfinder keeps, in pixels.

A place beyond it wraps around. A level that wraps vertically does so at a power of two, since
consoles do it by dropping bits. So on these maps, a hero who comes round again is on known ground.
"""

from typing import TypeVar

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled

Heights = TypeVar("Heights", float, np.ndarray)
LEVEL_WIDTH, LEVEL_HEIGHT = 32768, 2048


@compiled
def height_gap(y: Heights, other: float) -> Heights:
    """The shorter way round."""
    gap: Heights = np.abs((y - other + LEVEL_HEIGHT / 2) % LEVEL_HEIGHT - LEVEL_HEIGHT / 2)
    return gap
