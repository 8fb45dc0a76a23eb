"""All the art as C: art.h with the names and sizes, and art_tables.h with the data."""

from collections.abc import Iterable

import numpy as np

from practice.canvas import Canvas
from practice.looper.art import heroes, scenery, things
from practice.looper.art.backdrops import backdrop
from practice.looper.art.creatures import CREATURES, creature_pictures
from practice.looper.art.lettering import lettered
from practice.looper.art.zones import WILD_BACKDROPS, ZONES
from practice.looper.chunks import FIRST_GROUND_TILE, SCENERY, cut
from practice.tiles import braces, colour_words, distinct_tiles, sprite_rows, tile

_ROOM = 0xC000 // 32  # Tiles before the video chip's tables.


def _words(pixels: np.ndarray) -> str:
    return braces(sprite_rows(pixels))


def _backdrop(parts: tuple[str, str, str]) -> tuple[str, int]:
    grid, rows = distinct_tiles(backdrop(*parts).pixels)
    count = len(rows) // 8
    return braces((braces(grid), count, f"(const uint32_t[]){braces(rows)}")), count


def _texture(name: str) -> str:
    pixels = 1 + scenery.TEXTURES[name](Canvas(16, 16))
    return braces(braces(tile(pixels, x, y)) for y, x in np.ndindex(2, 2))


def _on_card(text: str, scale: int) -> np.ndarray:
    letters = lettered(text, heroes.WHITE if scale > 1 else heroes.GOLD, heroes.DARK, scale, 2)
    return np.where(letters, letters, heroes.MAIN)


def _pose_rows(art: Canvas) -> list[int]:
    """As four sprites, because none may be wider or taller than 32 pixels."""
    parts = (np.s_[:24], np.s_[24:])
    return [row for x in parts for y in parts for row in sprite_rows(art.pixels[y, x])]


def _body(body: heroes.Body) -> str:
    poses = braces(braces(_pose_rows(art)) for art in heroes.poses(body).values())
    return braces((poses, _words(heroes.life_icon(body).pixels)))


def _pictures(first_tile: int) -> tuple[list[str], list[str], list[int]]:
    """The names, the entries and the objects' own tiles. The life icon and enemies come after."""
    drawn = things.things()
    rows = [row for thing in drawn.values() for row in sprite_rows(thing.pixels)]
    loaded = {"ICON": heroes.life_icon(heroes.BODIES[0])} | creature_pictures(CREATURES[0])
    drawn |= {name: things.Thing(art.pixels, things.HERO_PALETTE) for name, art in loaded.items()}
    entries = []
    for pixels, palette in drawn.values():
        height, width = pixels.shape
        size = (width // 8 - 1) << 2 | (height // 8 - 1)
        entries.append(braces((palette << 13 | first_tile, size, width // 2, height)))
        first_tile += pixels.size // 64
    assert first_tile <= _ROOM, f"{first_tile} tiles do not fit in the video chip."
    return list(drawn), entries, rows


def art_headers() -> dict[str, str]:
    ground = cut()
    backdrops = [
        _backdrop(parts) for parts in (*(zone.backdrop for zone in ZONES), *WILD_BACKDROPS)
    ]
    textures = dict.fromkeys((*(zone.texture for zone in ZONES), *scenery.TEXTURES))
    first_backdrop = FIRST_GROUND_TILE + len(ground.tiles)
    first_hero = first_backdrop + max(count for _, count in backdrops)
    first_thing = first_hero + heroes.SIDE**2 // 64
    names, pictures, thing_rows = _pictures(first_thing)
    numbers = {
        **{f"{name.upper()}_TILES": first for name, (first, _, _) in SCENERY.items()},
        "GROUND_TILES": FIRST_GROUND_TILE,
        "BACKDROP_TILES": first_backdrop,
        "HERO_TILES": first_hero,
        "THING_TILES": first_thing,
        "THING_TILE_COUNT": len(thing_rows) // 8,
        "BACKDROPS": len(backdrops),
        "TEXTURES": len(textures),
    }
    zones = (
        (
            braces(
                colour_words(["000", *zone.backdrop_colours.split()])
                + colour_words(["000", *zone.ground_colours.split()])
            ),
            _words(scenery.tree(zone.tree).pixels),
            _words(scenery.thicket(zone.thicket).pixels),
        )
        for zone in ZONES
    )
    titles = (*(zone.name.upper() for zone in ZONES), "WILD")
    tables: dict[str, Iterable[object]] = {
        "Picture pictures[]": pictures,
        "uint32_t thing_tiles[]": thing_rows,
        "uint16_t sprite_colours[]": colour_words(heroes.PALETTE) + colour_words(things.PALETTE),
        "uint16_t chunk_tiles[][256]": (braces(chunk.tiles) for chunk in ground.chunks),
        "GroundTile ground_tiles[]": (
            braces((braces(own), braces(mask), quarter)) for own, mask, quarter in ground.tiles
        ),
        "uint32_t textures[][4][8]": map(_texture, textures),
        "Backdrop backdrops[]": (text for text, _ in backdrops),
        "ZoneArt zone_art[]": map(braces, zones),
        "BodyArt body_art[]": map(_body, heroes.BODIES),
        "uint32_t creature_tiles[][CREATURE_TILES * 8]": (
            _words(np.hstack([art.pixels for art in creature_pictures(each).values()]))
            for each in CREATURES
        ),
        "uint32_t title_tiles[][TITLE_COLUMNS * 16]": (
            _words(_on_card(title.ljust(7), 2)) for title in titles
        ),
        "uint32_t subtitle_tiles[][SUBTITLE_COLUMNS * 16]": (
            _words(_on_card(text, 1))
            for text in ("ZONE      ", *(f"ZONE ACT {act}" for act in (1, 2, 3)))
        ),
    }
    enums = (
        (f"{name} = {number}" for name, number in numbers.items()),
        (f"PICTURE_{name}" for name in names),
        (*(f"POSE_{name}" for name in heroes.poses(heroes.BODIES[0])), "POSES"),
    )
    return {
        "art.h": "".join(f"enum {braces(each)};\n" for each in enums),
        "art_tables.h": "".join(
            f"const {name} = {braces(rows)};\n" for name, rows in tables.items()
        ),
    }
