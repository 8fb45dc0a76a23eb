"""The picture of each kind of cell in level.h. Hazards and springs look the same in every zone."""

from collections.abc import Callable

import numpy as np

from practice.canvas import Canvas, Palette
from practice.dasher.art.zones import Zone

GROUND, SURFACE, SURFACE_EDGE, LEAF, LEAF_SHADE, POOL, FOAM = 1, 4, 5, 6, 7, 8, 9
INK, WHITE, STEEL, RED, YELLOW = range(10, 15)
SHARED_COLOURS: Palette = ["001", "777", "445", "711", "771"]

# From the cell's top to its surface, as in collision.c.
_DEPTHS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "TOP": lambda x: 0 * x,
    "FILL": lambda x: 0 * x - 16,
    "UP": lambda x: 15 - x,
    "DOWN": lambda x: x,
    "UP_LOW": lambda x: 15 - x // 2,
    "UP_HIGH": lambda x: 7 - x // 2,
    "DOWN_HIGH": lambda x: x // 2,
    "DOWN_LOW": lambda x: 8 + x // 2,
}


def _ground(zone: Zone, shape: str, rows_down: int = 0) -> Canvas:
    art = Canvas(16, 16)
    below = art.y + 16 * rows_down - _DEPTHS[shape](art.x)
    art.pixels[:] = GROUND + zone.texture(art)
    art.fill(below < 6 + (art.x % 8 < 4), SURFACE_EDGE)
    art.fill(below < 4, SURFACE)
    art.fill(below < 0, 0)
    return art


def _scenery(zone: Zone) -> dict[str, Canvas]:
    plant, stone, stem, crown = (Canvas(16, 16) for _ in range(4))
    for x, y in ((4, 11), (8, 8), (12, 12)):
        plant.fill(plant.stroke((8, 16), (x, y), 1), LEAF)
    plant.fill(plant.oval(8, 8, 2), FOAM)
    stone.fill(stone.oval(8, 16, 6, 5), LEAF_SHADE)
    stone.fill(stone.oval(7, 14, 3, 2), LEAF)
    stem.fill(stem.box(7, 0, 2, 16), LEAF_SHADE)
    if zone.tree == "lamp":
        crown.fill(crown.box(7, 8, 2, 8) | crown.box(3, 4, 10, 2), LEAF_SHADE)
        crown.fill(crown.oval(8, 7, 4, 3) & (crown.y > 5), YELLOW)
    else:
        leaves = crown.oval(8, 8, 8) if zone.tree == "round" else crown.peak(8, 0, 2, 1)
        crown.fill(leaves, LEAF_SHADE)
        crown.fill(leaves & (crown.x + crown.y < 19), LEAF)
    return {"PLANT": plant, "STONE": stone, "STEM": stem, "CROWN": crown}


def _fixtures(zone: Zone) -> dict[str, Canvas]:
    names = ("EMPTY", "POLE", "FLAG", "SPRING", "SPIKES", "POOL_TOP", "POOL", "BLOCK")
    cells = {name: Canvas(16, 16) for name in names}
    _, pole, flag, spring, spikes, pool_top, pool, block = cells.values()
    pole.fill(pole.x > 11, STEEL)
    pole.fill(pole.x // 2 == 6, WHITE)
    flag.pixels[:] = np.where((flag.x // 8 + flag.y // 8) % 2, INK, WHITE)
    spring.fill(spring.box(4, 6, 8, 10) & (spring.y % 3 > 0), YELLOW)
    spring.fill(spring.box(1, 1, 14, 5), RED)
    spring.fill(spring.box(2, 1, 12, 1), WHITE)
    spring.outline(INK)
    for x in (3, 11):
        spikes.fill(spikes.peak(x, 1, 4, 1), WHITE)
    spikes.outline(INK)
    spikes.fill(spikes.y > 13, RED)
    crest = pool_top.y - 3 - pool_top.wave(16, 2)
    pool_top.fill(crest >= 0, FOAM)
    pool_top.fill(crest >= 4, POOL)
    pool.pixels[:] = np.where(pool.box(3, 6, 3, 1), FOAM, POOL)
    block.pixels[:] = INK
    block.fill(block.box(0, 0, 15, 15), WHITE)
    block.fill(block.box(2, 2, 13, 13), STEEL)
    block.fill(block.box(5, 5, 6, 6), SURFACE_EDGE)
    ledge = _ground(zone, "TOP")
    ledge.fill(ledge.y == 8, INK)
    ledge.fill(ledge.y > 8, 0)
    return {**cells, "LEDGE": ledge}


def cells(zone: Zone) -> dict[str, Canvas]:
    return {
        **{shape: _ground(zone, shape) for shape in _DEPTHS},
        **{f"UNDER_{s}": _ground(zone, s, 1) for s in ("UP", "DOWN", "UP_LOW", "DOWN_LOW")},
        **_scenery(zone),
        **_fixtures(zone),
    }
