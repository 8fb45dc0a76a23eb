"""Ground textures, trees behind the hero, and thickets in front of him.

In the ground's palette, 1 to 3 are the texture, 4 to 6 the rim, 7 to 9 leaves, 10 and 11 wood, 12
fruit, and 13 to 15 cycle.
"""

from collections.abc import Callable

import numpy as np

from practice.canvas import Canvas

_SHADE, _LEAF, _SHINE, _BARK, _WOOD, _FRUIT = range(7, 13)


def _bricks(art: Canvas, width: int, height: int) -> np.ndarray:
    mortar = (art.y % height == height - 1) | ((art.x + art.y // height * width // 2) % width == 0)
    return np.where(mortar, 0, 1 + (art.y % height == 0))


def _spots(art: Canvas, radius: int) -> np.ndarray:
    spots = art.oval(4, 4, radius, 2) | art.oval(12, 12, radius, 2)
    return np.where(spots, 2, 1 - np.roll(spots, 1, 0))


# Each gives 0, 1 or 2 for the pixels of a 16 x 16 canvas.
TEXTURES: dict[str, Callable[[Canvas], np.ndarray]] = {
    "roots": lambda art: np.where(
        (art.x + abs(art.y - 8) // 2) % 16 < 2, 0, np.where(art.oval(9, 5, 2), 2, 1)
    ),
    "strata": lambda art: np.array([2, 1, 1, 1, 0, 1, 1, 1])[(art.y + art.wave(16, 1)) % 16 // 2],
    "scales": lambda art: np.array([2, 1, 1, 1, 1, 1, 0, 0])[
        (art.y + abs((art.x + art.y // 8 * 8) % 16 - 8) ** 2 // 14) % 8
    ],
    "wafer": lambda art: np.where(
        ((art.x + art.y) % 8 == 0) | ((art.x - art.y) % 8 == 0), 0, 1 + ((art.x + art.y) % 8 == 1)
    ),
    "rivets": lambda art: np.where(
        (art.x == 15) | (art.y == 15), 0, 1 + ((art.x % 10 // 2 == 1) & (art.y % 10 // 2 == 1))
    ),
    "masonry": lambda art: _bricks(art, 16, 8),
    "weave": lambda art: np.array([0, 1, 2, 1])[
        np.where((art.x // 8 + art.y // 8) % 2, art.x, art.y) % 4
    ],
    "basalt": lambda art: np.where(
        (art.x % 8 == 0) | ((art.y + art.x // 8 * 7) % 16 == art.x % 8 // 3), 2, art.x % 8 < 4
    ),
    "plain": lambda art: 1 + 0 * art.x,
    "stripes": lambda art: (art.x + art.y) % 16 // 8,
    "bars": lambda art: art.x % 16 * 3 // 16,
    "tiles": lambda art: np.where(
        (art.x % 8 == 7) | (art.y % 8 == 7), 0, 1 + (art.x % 8 + art.y % 8 < 3)
    ),
    "crates": lambda art: np.where(
        (art.x % 15 == 0) | (art.y % 15 == 0), 0, 1 + (abs(art.x - art.y) < 2)
    ),
    "diamonds": lambda art: (abs(art.x - 8) + abs(art.y - 8)) // 3 % 3,
    "bricks": lambda art: _bricks(art, 8, 4),
    "pebbles": lambda art: _spots(art, 3),
    "specks": lambda art: _spots(art, 1),
    **{f"grain {size}": lambda art, size=size: art.noise(size, size) % 3 for size in (1, 2, 4)},  # type: ignore[misc]
}


def _blob(art: Canvas, *discs: tuple[int, int, int]) -> np.ndarray:
    for shift, shrink, colour in ((0, 0, _SHADE), (-2, 2, _LEAF), (-5, 9, _SHINE)):
        for x, y, radius in discs:
            art.fill(art.oval(x + shift // 2, y + shift, max(1, radius - shrink)), colour)
    return art.pixels > 0


def _post(art: Canvas, x: int, top: int, half_width: int) -> np.ndarray:
    post = art.box(x - half_width, top, 2 * half_width, 99)
    art.fill(post, _BARK)
    art.fill(post & (art.x < x), _WOOD)
    return post


def tree(kind: str) -> Canvas:
    art = Canvas(64, 88)
    post = _post(art, 32, 30, 2 if kind in ("lolly", "lamp", "vane", "palm") else 5)
    if kind == "apple":
        _blob(art, (17, 36, 15), (47, 36, 15), (32, 22, 21))
        for x, y in ((14, 38), (30, 30), (42, 15), (50, 40), (22, 16)):
            art.fill(art.oval(x, y, 3), _FRUIT)
    elif kind == "cactus":
        arms = (
            art.stroke((14, 54), (50, 54), 4)
            | art.stroke((12, 32), (12, 52), 5)
            | art.stroke((52, 22), (52, 52), 5)
        )
        body = arms | art.stroke((32, 14), (32, 88), 7)
        art.fill(body, _LEAF)
        art.fill(body & (art.x % 4 == 0), _SHADE)
        art.fill(art.oval(32, 7, 4, 3), _FRUIT)
    elif kind == "palm":
        for number, (x, y) in enumerate(((5, 40), (59, 40), (7, 20), (57, 20), (22, 8), (43, 8))):
            bend = ((32 + x) // 2, min(y, 28) - 4)
            art.fill(
                art.stroke((32, 30), bend, 4) | art.stroke(bend, (x, y), 3), _SHADE + number // 2
            )
        art.fill(art.oval(28, 34, 4) | art.oval(36, 35, 4), _FRUIT)
    elif kind == "lolly":
        for number, radius in enumerate(range(24, 0, -4)):
            art.fill(art.oval(32 + number % 2, 26, radius), (_FRUIT, _SHINE, _LEAF)[number % 3])
    elif kind == "lamp":
        art.fill(art.box(20, 10, 24, 24) | art.peak(32, 0, 2, 3) & (art.y < 12), _SHADE)
        art.fill(art.box(23, 13, 18, 18) & (abs(art.x - 32) > 0), 13)
    elif kind == "banner":
        cloth = art.box(14, 10, 36, 56) & (art.y < 50 + abs(art.x - 32))
        art.fill(cloth, _LEAF)
        art.fill(abs(art.x - 32) + abs(art.y - 30) < 11, _FRUIT)
        art.fill(art.box(8, 7, 48, 4), _WOOD)
    elif kind == "vane":
        across, down = art.x - 32, art.y - 30
        sails = art.oval(32, 30, 29) & (across * down * (abs(across) - abs(down)) > 0)
        art.fill(sails, _SHINE)
        art.fill(sails & (across * down > 0), _FRUIT)
    else:  # A burnt one.
        for x, y in ((8, 22), (54, 14), (24, 6)):
            art.fill(art.stroke((32, 50), (x, y), 2) & ~post, _BARK)
            art.fill(art.oval(x, y, 3), 13 + x % 3)
    return art


def thicket(kind: str) -> Canvas:
    art = Canvas(48, 72)
    if kind == "bush":
        _blob(art, (24, 40, 17), (14, 60, 13), (34, 60, 13))
    elif kind == "reeds":
        for x, top in ((6, 26), (15, 10), (24, 20), (33, 4), (42, 22)):
            art.fill(art.stroke((12 + x // 2, 72), (x, top + 4), 3), _SHADE + x % 2)
            art.fill(art.oval(x, top + 4, 3, 5), _SHINE)
    elif kind == "column":
        art.fill(_post(art, 24, 4, 14) & (art.x % 7 == 0), _BARK)
        art.fill(art.box(5, 0, 38, 7) | art.box(5, 65, 38, 7), _WOOD)
    elif kind == "fence":
        art.fill(
            art.box(0, 24, 48, 48) & (((art.x + art.y) % 12 < 3) | ((art.x - art.y) % 12 < 3)),
            _LEAF,
        )
        _post(art, 3, 18, 3), _post(art, 45, 18, 3)
    elif kind == "mist":
        art.fill(
            (art.oval(24, 48, 24, 20) | art.oval(20, 26, 15)) & ((art.x + art.y) % 2 == 0), _SHINE
        )
    else:  # Crystals.
        for x, top, colour in ((12, 26, _SHADE), (36, 18, _SHADE), (24, 2, _LEAF)):
            crystal = art.peak(x, top, 2, 1) & (abs(art.x - x) < 9)
            art.fill(crystal, colour)
            art.fill(crystal & (art.x == x), _SHINE)
    return art
