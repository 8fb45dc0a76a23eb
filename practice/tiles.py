"""Pictures and colours in the video chip's formats, written as C."""

from collections.abc import Iterable

import numpy as np

from practice.canvas import Palette

Tile = tuple[int, ...]  # Eight rows, each of eight 4-bit pixels.

_NIBBLES = 16 ** np.arange(7, -1, -1)


def tile(pixels: np.ndarray, column: int, row: int) -> Tile:
    return tuple((pixels[8 * row : 8 * row + 8, 8 * column : 8 * column + 8] @ _NIBBLES).tolist())


def sprite_rows(pixels: np.ndarray) -> list[int]:
    """Its tiles column by column, as a sprite stores them."""
    height, width = (side // 8 for side in pixels.shape)
    return [line for x in range(width) for y in range(height) for line in tile(pixels, x, y)]


def distinct_tiles(pixels: np.ndarray) -> tuple[list[int], list[int]]:
    """Each tile's number, row by row, and the rows of the tiles that those numbers stand for."""
    height, width = (side // 8 for side in pixels.shape)
    found: dict[Tile, int] = {}
    grid = [
        found.setdefault(tile(pixels, x, y), len(found))
        for y in range(height)
        for x in range(width)
    ]
    return grid, [line for each in found for line in each]


def colour_words(palette: Palette) -> list[int]:
    words = [int(b) << 9 | int(g) << 5 | int(r) << 1 for r, g, b in map(tuple, palette)]
    return words + [0] * (16 - len(words))


def braces(values: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, values)) + "}"
