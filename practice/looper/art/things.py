"""Berries, springs, platforms and the other objects. Each stands on the middle of its base."""

from typing import NamedTuple

import numpy as np

from practice.canvas import Canvas, Palette
from practice.looper.art.creatures import companion
from practice.looper.art.lettering import lettered

_COLOURS = "000 001 777 711 401 771 740 556 223 261 131 477 247 746"
PALETTE: Palette = _COLOURS.split()
INK, WHITE, RED, MAROON, YELLOW, AMBER, STEEL, SLATE, GREEN, PINE, CYAN, BLUE, PINK = range(1, 14)
GROUND_PALETTE, HERO_PALETTE, OWN_PALETTE = 1, 2, 3


class Thing(NamedTuple):
    pixels: np.ndarray
    palette: int = OWN_PALETTE


def _outlined(art: Canvas) -> Thing:
    art.outline(INK)
    return Thing(art.pixels)


def _berry(step: int) -> Thing:
    art = Canvas(16, 16)
    art.fill(art.oval(8, 9, 6), MAROON)
    art.fill(art.oval(7, 8, 5), RED)
    art.fill(art.oval(9 + 2 * step, 3, 3, 2), GREEN)
    art.fill(art.oval(5 + step, 7, 1 + step), WHITE)
    return _outlined(art)


def _spring(cap: int, is_stretched: bool) -> Thing:
    art = Canvas(32, 24 if is_stretched else 16)
    art.fill(art.box(8, 0, 16, 24) & (art.y % (4 if is_stretched else 3) > 0) & (art.y > 4), STEEL)
    art.fill(art.box(4, len(art.pixels) - 3, 24, 3), SLATE)
    art.fill(art.oval(16, 8, 15, 7) & (art.y < 8), cap)
    art.fill(art.oval(10, 4, 2, 1) | art.oval(21, 5, 2, 1), WHITE)
    return _outlined(art)


def _spikes() -> Thing:
    art = Canvas(32, 24)
    art.fill(art.y > abs(2 * (art.x % 8) - 7) * 5 // 2 - 2, STEEL)
    art.fill((art.pixels > 0) & (art.x % 8 < 4), WHITE)
    art.fill(art.y > 19, SLATE)
    return _outlined(art)


def _bumper(colour: int) -> Thing:
    art = Canvas(32, 32)
    art.fill(art.oval(16, 16, 14), WHITE)
    art.fill(
        art.oval(16, 16, 14)
        & ((art.x - 16) * (art.y - 16) * (abs(art.x - 16) - abs(art.y - 16)) > 0),
        colour,
    )
    art.fill(art.oval(16, 16, 4), YELLOW)
    return _outlined(art)


def _slab(edge: int, face: int, pattern: int, kind: str) -> Thing:
    art = Canvas(32, 32)
    art.pixels[:] = edge
    art.fill(art.box(2, 1, 28, 30), face)
    marks = {
        "cracks": (abs(art.x - 16 - art.wave(8, 1) - abs(art.y % 16 - 8)) < 1)
        | (art.y == 12 + art.x // 6)
        | (art.x + art.y == 19),
        "stripes": ((art.x + art.y) % 16 < 8) & (art.y > 21),
        "lamp": art.oval(16, 16, 7) | (art.y % 31 == 0),
    }
    art.fill(marks[kind], pattern)
    return Thing(art.pixels)


def _switch(colour: int, top: int) -> Thing:
    art = Canvas(32, 16)
    art.fill(art.box(6, top, 20, 16), colour)
    art.fill(art.box(1, 12, 30, 4), STEEL)
    return _outlined(art)


def _platform(is_cracked: bool) -> Thing:
    """Its left half."""
    art = Canvas(32, 16)
    shape = art.oval(32, 2, 32, 14) | (art.y < 6)
    art.fill(shape, 2)
    art.fill(shape & ~art.oval(32, 0, 32, 13), 1)
    art.fill(art.y < 6, 5)
    art.fill(art.y < 2, 4)
    art.fill(is_cracked & ((art.x + art.y % 4) % 12 < 2), 0)
    return Thing(art.pixels, GROUND_PALETTE)


def _flame(step: int) -> Thing:
    art = Canvas(16, 32)
    for width, colour in ((7, RED), (5, AMBER), (3, YELLOW)):
        art.fill(
            abs(art.x - 8 + abs((art.y + 8 * step) % 16 - 8) // 3 - 1) < width - (31 - art.y) // 9,
            colour,
        )
    return Thing(art.pixels)


def _ball(side: int, colour: int) -> Thing:
    art = Canvas(side, side)
    art.fill(art.oval(side // 2, side // 2, side // 2 - 1), colour)
    return _outlined(art)


def _bubble(side: int) -> Thing:
    art, middle = Canvas(side, side), side // 2
    art.fill(
        art.oval(middle, middle, middle - 1) & ~art.oval(middle + 1, middle + 1, middle - 3), WHITE
    )
    art.fill(art.oval(middle, middle, middle - 1) & ~art.oval(middle, middle, middle - 2), WHITE)
    art.fill(art.oval(middle, middle, middle) & ~art.oval(middle, middle, middle - 1), INK)
    return Thing(art.pixels)


def _grille(colour: int) -> Thing:
    art = Canvas(32, 8)
    art.fill(art.box(1, 1, 30, 7), SLATE)
    art.fill(art.box(3, 1, 26, 4) & (art.x % 4 < 2), colour)
    return _outlined(art)


def _streak() -> Thing:
    art = Canvas(16, 16)
    art.fill(art.box(6, 0, 4, 13) | art.box(11, 7, 3, 9), BLUE)
    art.fill(art.box(7, 1, 2, 11) | art.box(12, 8, 1, 7), WHITE)
    return Thing(art.pixels)


def _flag(has_cloth: bool) -> Thing:
    art = Canvas(32, 32)
    if has_cloth:
        cloth = abs(art.y - 13 - art.wave(16, 1)) * 3 < 34 - art.x
        art.fill(cloth, YELLOW)
        art.fill(cloth & art.oval(13, 13, 5) & ~art.oval(13, 13, 3), RED)
    art.fill(art.x < 3, WHITE)
    return Thing(art.pixels)


def things() -> dict[str, Thing]:
    return {
        **{f"BERRY_{step}": _berry(step) for step in range(2)},
        **{f"SPRING_{n}": _spring((GREEN, BLUE)[n // 2], bool(n % 2)) for n in range(4)},
        "SIDE_SPRING": Thing(np.rot90(_spring(GREEN, False).pixels, -1)),
        "SPIKES": _spikes(),
        **{f"BUMPER_{n}": _bumper(colour) for n, colour in enumerate((RED, CYAN))},
        "CRACKED": _slab(MAROON, AMBER, INK, "cracks"),
        "CRUSHER": _slab(SLATE, STEEL, SLATE, "lamp"),
        "CRUSHER_FOOT": _slab(SLATE, STEEL, YELLOW, "stripes"),
        "DOOR": _slab(INK, SLATE, RED, "lamp"),
        "SWITCH_0": _switch(RED, 4),
        "SWITCH_1": _switch(GREEN, 10),
        **{f"PLATFORM_{n}": _platform(bool(n)) for n in range(2)},
        **{f"FLAME_{step}": _flame(step) for step in range(2)},
        "LINK": _ball(8, STEEL),
        "SMALL_BUBBLE": _bubble(8),
        "BUBBLE": _bubble(24),
        "PUFF": _ball(16, WHITE),
        "GRILLE": _grille(CYAN),
        "SOCKETS": _grille(WHITE),
        "NOZZLE": _grille(AMBER),
        "UPDRAFT": _streak(),
        "GUST": Thing(_streak().pixels.T),
        "FLAG": _flag(True),
        "POLE": Thing(_flag(False).pixels[:, :8]),
        **{f"COMPANION_{step}": Thing(companion(step).pixels, HERO_PALETTE) for step in range(2)},
        **{f"DIGIT_{digit}": Thing(lettered(str(digit), WHITE, INK)) for digit in range(10)},
        "COLON": Thing(lettered(":", WHITE, INK)),
        **{word: Thing(lettered(word, YELLOW, INK)) for word in ("PTS", "TIME")},
    }
