"""Which moments of play the search treats as alike."""

import math
from collections.abc import Hashable
from typing import NamedTuple

import cv2

from sonic_agents.games.emulator import Emulator

_CELL_PIXELS, _REGION_PIXELS = 32, 64  # The side of each.
_SLOWEST_PIXELS = 4  # In an action. The classes of speed begin at 1, 4, 9, 16... times this.
_PART_SCORE = 1000  # Places with equal coordinates differ if their scores are so far apart.
_THUMBNAIL, _SHADES = (16, 12), 16
_REGION_THUMBNAIL = (4, 3)


class Cell(NamedTuple):
    """The search shares its tries among regions, and then among a region's cells."""

    region: Hashable
    detail: Hashable
    is_level: bool = False  # The last action has kept the hero's height.
    is_walking: bool = False  # It has also moved him.


class PlaceCells:
    """For a game with the variables `x` and `y`: a square of the level, and a rough velocity."""

    def __init__(self, emulator: Emulator, pays_distance: bool) -> None:
        self._emulator, self._pays_distance = emulator, pays_distance
        self.begin()

    def begin(self) -> None:
        """Call when the emulator has been put somewhere else."""
        variables = self._emulator.variables()
        self._x, self._y = variables["x"], variables["y"]

    def after_action(self, score: float) -> Cell:
        x, y = self._x, self._y
        self.begin()
        part = int(score // _PART_SCORE) if self._pays_distance else round(score)
        return cell_at(part, self._x, self._y, self._x - x, self._y - y)


class PictureCells:
    """For any other game: the score, and a thumbnail of the picture."""

    def __init__(self, emulator: Emulator) -> None:
        self._emulator = emulator

    def begin(self) -> None:
        """A picture needs no history."""

    def after_action(self, score: float) -> Cell:
        grey = cv2.cvtColor(self._emulator.screen(), cv2.COLOR_RGB2GRAY)
        thumbnail = cv2.resize(grey, _THUMBNAIL, interpolation=cv2.INTER_AREA)
        coarse = cv2.resize(thumbnail, _REGION_THUMBNAIL, interpolation=cv2.INTER_AREA)
        step = 256 // _SHADES
        return Cell((round(score), (coarse // step).tobytes()), (thumbnail // step).tobytes())


def cell_at(part: int, x: int, y: int, across: int, down: int) -> Cell:
    """`across` and `down` are how far the last action has moved the hero."""
    speed = _sign(across) * math.isqrt(abs(across) // _SLOWEST_PIXELS)
    return Cell(
        (part, x // _REGION_PIXELS, y // _REGION_PIXELS),
        (x // _CELL_PIXELS, y // _CELL_PIXELS, speed, _sign(down)),
        is_level=down == 0,
        is_walking=across != 0 and down == 0,
    )


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)
