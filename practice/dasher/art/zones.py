"""What sets each zone's look apart: its backdrop, ground texture, scenery and colours."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from practice.canvas import Canvas
from practice.dasher.art import backdrops


class Zone(NamedTuple):
    name: str
    backdrop: Callable[[], Canvas]
    backdrop_colours: str
    texture: Callable[[Canvas], np.ndarray]  # 0, 1 or 2 for each pixel of a ground cell.
    tree: Literal["round", "pointed", "lamp"]
    terrain_colours: (
        str  # Three for the ground, two for its surface, two for plants, two for pools.
    )


def _pebbles(art: Canvas) -> np.ndarray:
    pebbles = art.oval(4, 4, 3, 2) | art.oval(12, 11, 2)
    return np.where(pebbles, 2, art.noise(1, 2) > 20)


def _strata(art: Canvas) -> np.ndarray:
    return np.array([1, 1, 1, 2, 1, 0, 0, 1])[(art.y + art.wave(16, 2)) % 16 // 2]


def _boulders(art: Canvas) -> np.ndarray:
    stones = [(8, 4), (0, 12), (16, 12)]
    body = np.logical_or.reduce([art.oval(x, y, 8, 4) for x, y in stones])
    shine = np.logical_or.reduce([art.oval(x - 2, y - 2, 3, 1) for x, y in stones])
    return np.where(shine, 2, body)


def _plates(art: Canvas) -> np.ndarray:
    seam = (art.x == 15) | (art.y == 15) | ((art.x % 9 == 3) & (art.y % 9 == 3))
    return np.where(seam, 0, 1 + ((art.x == 0) | (art.y == 0)))


def _ice(art: Canvas) -> np.ndarray:
    return np.array([2, 2, 1, 1, 1, 1, 1, 2, 1, 1, 1, 1, 0, 1, 1, 1])[(art.x + art.y) % 16]


def _bricks(art: Canvas) -> np.ndarray:
    mortar = (art.y % 8 == 7) | ((art.x + art.y // 8 * 8) % 16 == 15)
    return np.where(mortar, 0, 1 + (art.y % 8 == 0))


ZONES = (  # In the order of the enum in level.h.
    Zone("Meadow", backdrops.meadow, "357 457 467 567 777 466 465 364", _pebbles, "round",
         "100 210 321 271 141 252 131 137 777"),
    Zone("Dune", backdrops.dune, "643 743 753 764 776 653 543 754", _strata, "round",
         "311 421 532 775 641 342 231 202 525"),
    Zone("Cavern", backdrops.cavern, "000 001 001 001 102 112 135 000", _boulders, "pointed",
         "213 324 436 577 255 225 114 720 772"),
    Zone("Foundry", backdrops.foundry, "211 311 321 421 211 110 411 531", _plates, "lamp",
         "333 555 666 771 110 333 222 160 674"),
    Zone("Glacier", backdrops.glacier, "113 124 224 235 446 223 334 144", _ice, "pointed",
         "357 567 677 777 346 245 133 002 257"),
    Zone("Skyline", backdrops.skyline, "102 203 313 523 665 202 101 431", _bricks, "lamp",
         "211 522 633 777 445 334 112 025 477"),
)  # fmt: skip
