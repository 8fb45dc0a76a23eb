"""The pieces, cut into chunks of 8 x 8 blocks to collide with and 16 x 16 tiles to see."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from practice.looper.pieces import CHUNK, FLOOR, MARGIN, SQUARE, Piece, pieces
from practice.tiles import Tile, tile

BLOCK = 16
IN_FRONT, _PALETTE = 1 << 15, 1 << 13  # In a tile's entry. One in front hides the sprites.
# A zone's own pictures come first among the tiles: their first tile, columns and rows.
SCENERY = {"tree": (1, 8, 11), "thicket": (89, 6, 9)}
FIRST_GROUND_TILE = 143
_RIM = ((7, 6), (5, 5), (2, 4))  # Ground within this many pixels of the air has this colour.
_INSIDE = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]


class Block(NamedTuple):
    """For a sensor that points down, right, up or left."""

    gaps: tuple[tuple[int, ...], ...]  # The empty pixels before the ground, along each line.
    angles: tuple[int, ...]
    is_ledge: bool


class GroundTile(NamedTuple):
    colours: Tile
    textured: Tile  # 15 where the zone's texture shows.
    quarter: int  # Of that texture, which is 16 pixels square.


class Chunk(NamedTuple):
    layers: tuple[tuple[int, ...], ...]
    tiles: tuple[int, ...]


class Chunks(NamedTuple):
    """Each of the first three gives the numbers of its keys."""

    blocks: dict[Block, int]
    tiles: dict[GroundTile, int]
    chunks: dict[Chunk, int]
    of_piece: dict[str, list[int]]  # Column by column.


@cache
def cut() -> Chunks:
    found = Chunks({}, {}, {}, {})
    for name, piece in pieces().items():
        layers = [_blocks(piece, passable, found.blocks) for passable in piece.passable]
        tiles = _tiles(piece, found.tiles)
        found.of_piece[name] = [
            found.chunks.setdefault(
                Chunk(tuple(_square(layer, x, y, 8) for layer in layers), _square(tiles, x, y, 16)),
                len(found.chunks),
            )
            for x in range(piece.columns)
            for y in range(piece.rows)
        ]
    return found


def _square(grid: np.ndarray, x: int, y: int, side: int) -> tuple[int, ...]:
    return tuple(grid[side * y : side * (y + 1), side * x : side * (x + 1)].ravel().tolist())


def _blocks(piece: Piece, passable: np.ndarray, numbers: dict[Block, int]) -> np.ndarray:
    solid = piece.solid & ~passable | piece.ledge
    angle = np.where(passable | np.roll(passable, 2, axis=0), SQUARE, piece.angle)
    grid = np.zeros((piece.rows * CHUNK // BLOCK, piece.columns * CHUNK // BLOCK), int)
    for row, column in np.ndindex(*grid.shape):
        y, x = MARGIN + row * BLOCK, MARGIN + column * BLOCK
        around = np.s_[y - 1 : y + BLOCK + 1, x - 1 : x + BLOCK + 1]
        block = _block(solid[around], angle[around], bool(piece.ledge[y, x]))
        grid[row, column] = numbers.setdefault(block, len(numbers))
    return grid


def _block(solid: np.ndarray, angle: np.ndarray, is_ledge: bool) -> Block:
    """The arrays have a border of one pixel, which tells a surface from the inside."""
    gaps, angles, lines = [], [], np.arange(BLOCK)
    for way in range(4):
        mask, slant = (
            (each.T if way % 2 else each)[:: -1 if way > 1 else 1, 1:-1] for each in (solid, angle)
        )
        inner = mask[1:-1] & (not is_ledge or way == 0)
        gap = np.where(inner.any(0), inner.argmax(0), BLOCK)
        surface = slant[gap + 1, lines][(gap < BLOCK) & ~mask[gap, lines]]
        middle = surface[len(surface) // 2] if len(surface) else SQUARE
        gaps.append(tuple(gap.tolist()))
        angles.append(64 * way if middle == SQUARE else int(middle))
    return Block(tuple(gaps), tuple(angles), is_ledge)


def _tiles(piece: Piece, numbers: dict[GroundTile, int]) -> np.ndarray:
    ground = piece.solid | piece.ledge
    colours = np.zeros_like(piece.pixels)
    for depth, colour in _RIM:
        across, down = np.ogrid[-depth : depth + 1, -depth : depth + 1]
        disc = (across**2 + down**2 <= depth**2).astype(np.uint8)
        colours[piece.solid & (cv2.dilate((~piece.solid).astype(np.uint8), disc) > 0)] = colour
    colours[piece.ledge] = np.array([4, 4, 5, 5, 5, 6, 6, *[0] * 7, 1, 1])[piece.y % 16][
        piece.ledge
    ]
    colours = np.where(piece.pixels > 0, piece.pixels, colours)[_INSIDE]
    textured, in_front = 15 * (ground[_INSIDE] & (colours == 0)), piece.in_front[_INSIDE]
    grid = np.zeros((piece.rows * 16, piece.columns * 16), int)
    for y, x in np.ndindex(*grid.shape):
        own, mask = tile(colours, x, y), tile(textured, x, y)
        if any(own + mask):
            key = GroundTile(own, mask, y % 2 * 2 + x % 2 if any(mask) else 0)
            number = FIRST_GROUND_TILE + numbers.setdefault(key, len(numbers))
            grid[y, x] = number | IN_FRONT * in_front[8 * y, 8 * x]
    if piece.scenery:
        first, columns, rows = SCENERY[piece.scenery]
        numbered = first + np.arange(columns * rows).reshape(columns, rows).T
        floor, left = FLOOR // 8, 8 - columns // 2
        grid[floor - rows : floor, left : left + columns] = numbered | IN_FRONT * (
            piece.scenery == "thicket"
        )
    return grid | _PALETTE
