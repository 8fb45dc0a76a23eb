"""All the art as art.h, in the video chip's formats."""

from practice.dasher.art import cells, sprites
from practice.dasher.art.zones import ZONES, Zone
from practice.tiles import braces, colour_words, distinct_tiles, sprite_rows

_TYPES = """
typedef struct { uint16_t tile; uint8_t width, height; } Picture;
typedef struct {
    uint16_t colours[48];
    uint32_t cells[CELL_KINDS][32];
    uint16_t backdrop[32 * 32], backdrop_tile_count;
    const uint32_t *backdrop_tiles;
} ZoneArt;
"""


def _zone(zone: Zone) -> str:
    grid, rows = distinct_tiles(zone.backdrop().pixels)
    palettes = (
        ["000", *zone.backdrop_colours.split()],
        ["000", *zone.terrain_colours.split(), *cells.SHARED_COLOURS],
        sprites.PALETTE,
    )
    fields = (
        braces(word for palette in palettes for word in colour_words(palette)),
        braces(
            f"[{name}] = {braces(sprite_rows(art.pixels))}"
            for name, art in cells.cells(zone).items()
        ),
        braces(grid),
        len(rows) // 8,
        "(const uint32_t[])" + braces(rows),
    )
    return f"[{zone.name.upper()}] = &(const ZoneArt){braces(fields)}"


def art_header() -> str:
    pictures, rows, entries = sprites.pictures(), list[int](), []
    for art in pictures.values():
        height, width = art.pixels.shape
        entries.append(braces((len(rows) // 8, width // 8, height // 8)))
        rows += sprite_rows(art.pixels)
    return "\n".join(
        (
            _TYPES,
            f"enum {braces(f'PICTURE_{name}' for name in pictures)};",
            f"static const Picture pictures[] = {braces(entries)};",
            f"static const uint32_t sprite_tiles[] = {braces(rows)};",
            f"static const ZoneArt *const zone_art[ZONES] = {braces(map(_zone, ZONES))};",
        )
    )
