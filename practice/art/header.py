"""All the art as art.h, in the video chip's formats."""

from collections.abc import Iterable

from practice.art import cells, sprites
from practice.art.canvas import Canvas, Palette
from practice.art.zones import ZONES, Zone

Tile = tuple[int, ...]  # Eight rows, each of eight 4-bit pixels.

_TYPES = """
typedef struct { uint16_t tile; uint8_t width, height; } Picture;
typedef struct {
    uint16_t colours[48];
    uint32_t cells[CELL_KINDS][32];
    uint16_t backdrop[32 * 32], backdrop_tile_count;
    const uint32_t *backdrop_tiles;
} ZoneArt;
"""


def _tile(art: Canvas, column: int, row: int) -> Tile:
    rows = art.pixels[8 * row : 8 * row + 8, 8 * column : 8 * column + 8]
    return tuple(int("".join(f"{pixel:x}" for pixel in line), 16) for line in rows)


def _rows(art: Canvas) -> list[int]:
    """Its tiles column by column, as a sprite stores them."""
    height, width = (side // 8 for side in art.pixels.shape)
    return [line for x in range(width) for y in range(height) for line in _tile(art, x, y)]


def _colours(palette: Palette) -> list[int]:
    words = [int(b) << 9 | int(g) << 5 | int(r) << 1 for r, g, b in map(tuple, palette)]
    return words + [0] * (16 - len(words))


def _braces(values: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, values)) + "}"


def _zone(zone: Zone) -> str:
    backdrop, tiles = zone.backdrop(), dict[Tile, int]()
    grid = [
        tiles.setdefault(_tile(backdrop, x, y), len(tiles)) for y in range(32) for x in range(32)
    ]
    palettes = (
        ["000", *zone.backdrop_colours.split()],
        ["000", *zone.terrain_colours.split(), *cells.SHARED_COLOURS],
        sprites.PALETTE,
    )
    fields = (
        _braces(word for palette in palettes for word in _colours(palette)),
        _braces(f"[{name}] = {_braces(_rows(art))}" for name, art in cells.cells(zone).items()),
        _braces(grid),
        len(tiles),
        "(const uint32_t[])" + _braces(line for tile in tiles for line in tile),
    )
    return f"[{zone.name.upper()}] = &(const ZoneArt){_braces(fields)}"


def art_header() -> str:
    pictures, rows, entries = sprites.pictures(), list[int](), []
    for art in pictures.values():
        height, width = art.pixels.shape
        entries.append(_braces((len(rows) // 8, width // 8, height // 8)))
        rows += _rows(art)
    return "\n".join(
        (
            _TYPES,
            f"enum {_braces(f'PICTURE_{name}' for name in pictures)};",
            f"static const Picture pictures[] = {_braces(entries)};",
            f"static const uint32_t sprite_tiles[] = {_braces(rows)};",
            f"static const ZoneArt *const zone_art[ZONES] = {_braces(map(_zone, ZONES))};",
        )
    )
