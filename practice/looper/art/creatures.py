"""Enemies, a set for each zone and more for WildZone, and the companion. All face right."""

from typing import NamedTuple

from practice.canvas import Canvas
from practice.looper.art.heroes import DARK, GOLD, INK, LIGHT, MAIN, RUST, SKIN, STEEL, WHITE


class Creature(NamedTuple):
    half_width: int
    half_height: int
    shape: str  # dome, box, cone, egg, ring or star
    feet: str  # legs, wheels or none


CREATURES = (  # The first eight are the zones', in order.
    Creature(13, 10, "dome", "legs"),
    Creature(12, 12, "cone", "legs"),
    Creature(13, 10, "egg", "none"),
    Creature(11, 12, "egg", "legs"),
    Creature(13, 11, "box", "wheels"),
    Creature(10, 12, "dome", "wheels"),
    Creature(12, 12, "ring", "legs"),
    Creature(12, 12, "star", "none"),
    *(
        Creature(
            7 + n * 3 % 7,
            7 + n * 2 % 5,
            ("dome", "box", "cone", "egg")[n % 4],
            ("legs", "wheels", "none")[n % 3],
        )
        for n in range(12)
    ),
)


def _creature(creature: Creature, kind: str, step: int) -> Canvas:
    art, wide = Canvas(32, 32), creature.half_width
    feet = "none" if kind == "FLYER" else creature.feet
    bottom, top = 31 if feet == "none" else 27, 32 - 2 * creature.half_height + step
    y, tall = (top + bottom) // 2, (bottom - top) // 2
    across, down = abs(2 * art.x - 31), abs(2 * (art.y - y) + 1)
    body = {
        "dome": art.oval(16, bottom, wide, 2 * tall) & (art.y < bottom),
        "box": art.box(16 - wide, top, 2 * wide, 2 * tall),
        "cone": (across * tall <= (art.y - top + 3) * wide)
        & art.box(16 - wide, top, 2 * wide, 2 * tall),
        "egg": art.oval(16, y, wide, tall),
        "ring": art.oval(16, y, wide, tall) & ~art.oval(13, y, 4),
        "star": (across * down < 60) & art.oval(16, y, wide + 2, tall + 1) | art.oval(16, y, 8),
    }[creature.shape]
    for side in (-1, 1):
        x = 16 + side * (wide // 2 + step)
        if feet == "legs":
            art.fill(art.box(x - 1, 26, 2, 4) | art.oval(x + 1, 30, 3, 1), GOLD)
        elif feet == "wheels":
            art.fill(art.oval(x, 27, 4), STEEL)
        if kind == "FLYER":
            art.fill(art.stroke((16, top + 4), (16 + side * 11, top - 3 + 6 * step), 3), WHITE)
    if kind == "SPIKY":
        spikes = (
            art.peak(16, top - 7, 3, 1) | art.peak(9, top - 4, 3, 1) | art.peak(23, top - 4, 3, 1)
        )
        art.fill(spikes & (art.y < y + 2) & (across < 2 * wide), WHITE)
    art.fill(body, RUST if kind == "SPIKY" else MAIN)
    art.fill(body & (art.y >= bottom - 3), DARK)
    art.fill(body & art.oval(12, top + 5, 3, 2), GOLD if kind == "SPIKY" else LIGHT)
    art.fill(art.oval(15 + wide // 2, y + 1, 3), SKIN)
    art.fill(
        art.box(15 + wide // 2, y, 2, 3)
        | art.stroke((12 + wide // 2, y - 3), (18 + wide // 2, y - 1), 1),
        INK,
    )
    art.outline(INK)
    return art


def creature_pictures(creature: Creature) -> dict[str, Canvas]:
    kinds = ("WALKER", "SPIKY", "FLYER")
    return {
        f"{kind}_{step}": _creature(creature, kind, step) for kind in kinds for step in range(2)
    }


def companion(step: int) -> Canvas:
    """A firefly."""
    art = Canvas(24, 24)
    art.fill(art.oval(7, 16, 6, 5), GOLD)
    art.fill(art.oval(12, 14, 4, 5), MAIN)
    art.fill(art.stroke((12, 11), (6, 4 + 5 * step), 3), WHITE)
    art.fill(art.stroke((17, 8), (20, 3), 1), DARK)
    art.fill(art.oval(17, 11, 5), SKIN)
    art.fill(art.box(18, 9, 2, 3), INK)
    art.outline(INK)
    return art
