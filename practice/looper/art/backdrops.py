"""Backdrops, 256 pixels wide and repeating. Three bands scroll at their own speeds, so no shape
crosses from one to the next.

Colours 1 to 4 are the sky, 5 and 6 what is in it, 7 and 8 the far band, 9 and 10 the near band, and
13 to 15 cycle.
"""

from collections.abc import Callable

import numpy as np

from practice.canvas import Canvas

FAR, NEAR, BOTTOM = 80, 160, 224  # Where the second and third bands begin, and the last ends.
Shape = Callable[[Canvas], np.ndarray]  # Its height in pixels, for each x. At most 64.


def _repeat(art: Canvas, period: int, shift: int = 0) -> np.ndarray:
    """The distance from the nearest of a row of centres."""
    return abs((art.x + shift) % period - period // 2)


def _steps(art: Canvas, width: int, heights: str) -> np.ndarray:
    return 8 * np.array(list(map(int, heights)))[art.x // width % len(heights)]


SHAPES: dict[str, Shape] = {
    "hills": lambda art: 36 + art.wave(256, 16) + art.wave(64, 5),
    "trees": lambda art: 34 - _repeat(art, 32) ** 2 // 14 + art.wave(128, 6),
    "mesas": lambda art: np.clip(190 - 5 * _repeat(art, 128), 8, 40 + 16 * (art.x // 128)),
    "dunes": lambda art: 20 + art.wave(128, 10),
    "peaks": lambda art: np.maximum(62 - _repeat(art, 128), 38 - _repeat(art, 128, 64)),
    "sea": lambda art: 60 + 0 * art.x,
    "domes": lambda art: np.maximum(60 - _repeat(art, 64) ** 2 // 9 - 16 * (art.x // 64 % 2), 8),
    "scallops": lambda art: 28 - _repeat(art, 16) ** 2 // 8,
    "chimneys": lambda art: _steps(art, 16, "3373244272233612"),
    "sheds": lambda art: 24 + art.x % 32 // 2,
    "towers": lambda art: _steps(art, 32, "72514163") + 4 * (art.x % 16 < 8),
    "battlements": lambda art: 32 + 8 * (art.x % 32 < 16),
    "clouds": lambda art: (
        40 - _repeat(art, 64) ** 2 // 50 + abs(art.wave(32, 5)) + art.wave(256, 10)
    ),
    "billows": lambda art: 26 + abs(art.wave(128, 20)) + abs(art.wave(32, 4)),
    "craters": lambda art: np.minimum(84 - _repeat(art, 256) * 2 // 3, 56 + _repeat(art, 256) // 8),
    "shards": lambda art: 56 - 3 * _repeat(art, 32) - 16 * (art.x // 32 % 2),
}


def _sky(art: Canvas, kind: str) -> None:
    art.pixels[:] = 1 + ((art.y + 4 * ((art.x + art.y) % 2)) // 32).clip(max=3)
    above = art.y < FAR
    if kind == "clouds":
        for x, y in ((48, 32), (176, 56)):
            cloud = (
                art.oval(x, y, 16, 12)
                | art.oval(x - 20, y + 4, 14, 8)
                | art.oval(x + 22, y + 4, 16, 8)
            )
            art.fill(cloud & (art.y < y + 9), 6)
            art.fill(cloud & (art.y < y + 5), 5)
    elif kind == "sun":
        art.fill(art.oval(184, 44, 24), 6)
        art.fill(art.oval(184, 44, 18), 5)
    elif kind == "stars":
        stars = above & (art.noise(3, 8) < 9) & (abs(art.x % 8 - 4) + abs(art.y % 8 - 4) < 2)
        art.pixels = np.where(stars, 13 + art.x // 8 % 3, art.pixels).astype(np.uint8)
    elif kind == "girders":
        brace = (art.y < 48) & (abs(_repeat(art, 64) - art.y + 16) < 3)
        art.fill(brace | (art.y < 16) | (abs(art.y - 48) < 4), 6)
        art.fill((art.y == 45) | (art.y == 12) & (art.x % 8 == 0), 5)
    elif kind == "fangs":
        art.fill(art.y < 70 - 4 * _repeat(art, 32) - 24 * (art.x // 32 % 2), 6)
    elif kind == "wisps":
        art.fill(above & (art.y % 24 < 3) & ((art.x + art.y // 24 * 88) % 128 < 64), 5)


def backdrop(sky: str, far: str, near: str) -> Canvas:
    art = Canvas(256, BOTTOM)
    _sky(art, sky)
    for shape, base, colour in ((far, NEAR, 7), (near, BOTTOM, 9)):
        depth = art.y - (base - SHAPES[shape](art).clip(0, 64))
        art.fill(depth >= 0, colour)
        art.fill((depth >= 0) & (depth < 3), colour + 1)
    cycling = (13 + (art.x // 8 + art.y // 8) % 3).astype(np.uint8)
    if near == "sea":
        glints = (art.pixels == 9) & (art.y % 8 == 4) & ((art.x + art.y // 8 * 24) % 32 < 12)
    elif far in ("chimneys", "towers", "craters"):
        glints = (
            (art.pixels == 7)
            & (art.y >= 128)
            & (art.y < NEAR)
            & (art.y % 16 > 11)
            & (art.x % 16 // 4 == 1)
        )
    else:
        glints = (
            (art.pixels == 9)
            & (art.y > 207)
            & (art.noise(5, 8) < 20)
            & (abs(art.x % 8 - 4) + abs(art.y % 8 - 4) < 2)
        )
    art.pixels = np.where(glints, cycling, art.pixels)
    return art
