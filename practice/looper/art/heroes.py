"""The hero, a pill bug in boots, and the other bodies that WildZone draws. All face right."""

from typing import NamedTuple

import numpy as np

from practice.canvas import Canvas, Palette

# Enemies, the companion and the title card share these colours.
_COLOURS = "000 101 777 303 515 746 652 775 031 262 520 751 445"
PALETTE: Palette = _COLOURS.split()
INK, WHITE, DARK, MAIN, LIGHT, TAN, SKIN, BOOT, LACE, RUST, GOLD, STEEL = range(1, 13)
SIDE, _MIDDLE = 40, 20
_STRIDES = (((-7, -2), (7, 0)), ((-3, -4), (2, 0)), ((7, -3), (-6, 0)), ((3, -5), (-1, 0)))
_STANDING = ((-4, 0), (3, 0))


class Body(NamedTuple):
    half_width: int
    half_height: int
    trunk: str  # shell, round, square or thin
    head: str  # feelers, ears, cap, beak or crest
    head_radius: int = 7


_TRUNKS, _HEADS = ("round", "square", "thin", "shell"), ("ears", "cap", "beak", "crest", "feelers")
BODIES = (
    Body(9, 19, "shell", "feelers"),
    *(
        Body(
            6 + n % 4,
            11 + n * 5 % 9,
            _TRUNKS[n // 2 % 4],
            _HEADS[n % 5],
            4 + n * 5 % 9 // 3 + n % 2,
        )
        for n in range(15)
    ),
)


def _head(art: Canvas, body: Body, x: int, y: int, is_hurt: bool) -> None:
    radius = body.head_radius
    face, top = art.oval(x, y, radius + 1, radius), y - radius
    if body.head == "feelers":
        for foot, tip in ((-1, -4), (3, 7)):
            art.fill(art.stroke((x + foot, top + 1), (x + tip, top - 2), 1), DARK)
            art.fill(art.oval(x + tip, top - 2, 2), GOLD)
    elif body.head == "ears":
        art.fill(art.oval(x - 4, top, 2, 4) | art.oval(x + 3, top, 2, 4), MAIN)
    elif body.head == "crest":
        art.fill(art.stroke((x + 1, top), (x - radius - 3, top - 1), 2), GOLD)
    art.fill(face, TAN)
    art.fill(face & art.oval(x + 1, y - 1, radius + 1, radius), SKIN)
    if body.head == "feelers":
        art.fill(face & ~art.oval(x + 4, y + 2, radius + 1, radius), MAIN)
    elif body.head == "cap":
        art.fill(face & (art.y < y - 2) | art.box(x, y - 4, radius + 4, 2), LIGHT)
    elif body.head == "beak":
        art.fill(art.oval(x + radius + 1, y + 2, 4, 2), GOLD)
    for eye in (x + 1, x + radius - 2):
        art.fill(art.box(eye, y - 1, 2, 1 if is_hurt else radius // 2), INK)
    art.fill(art.box(x + 2, y + radius - 3, 3, 1), RUST)


def _trunk(art: Canvas, body: Body, top: int, bottom: int) -> None:
    y, tall, wide = (top + bottom) // 2, max(3, (bottom - top) // 2), body.half_width
    if body.trunk == "shell":
        art.fill(art.oval(22, y + 1, wide - 3, tall), SKIN)
        shell = art.oval(17, y - 1, wide + 1, tall + 3) & ~art.oval(26, y + 1, wide - 3, tall + 1)
        art.fill(shell, MAIN)
        art.fill(shell & ((art.y + art.x // 3) % 5 == 0), DARK)
        art.fill(shell & ((art.y + art.x // 3) % 5 == 1) & (art.x < 17), LIGHT)
        return
    wide -= 3 * (body.trunk == "thin")
    shape = (
        art.oval(20, y, wide, tall + 1)
        if body.trunk == "round"
        else art.box(20 - wide, top, 2 * wide, 2 * tall)
    )
    art.fill(shape, MAIN)
    art.fill(shape & (art.y > y + tall // 3), DARK)
    art.fill(shape & (art.x > 18 + wide) & (art.y < y), LIGHT)


def _figure(body: Body, feet: tuple[tuple[int, int], ...], lean: int = 0, drop: int = 0) -> Canvas:
    art, floor = Canvas(SIDE, SIDE), _MIDDLE + body.half_height
    head = _MIDDLE - body.half_height + body.head_radius + 4 + drop
    hip = floor - 3 - body.half_height // 4 + drop // 3
    for (across, down), colour in zip(feet, (BOOT, LACE), strict=True):
        x, y = _MIDDLE + across * body.half_height // 19, floor - 2 + down * body.half_height // 19
        art.fill(art.stroke((_MIDDLE, hip), (x, y - 1), 1), STEEL)
        art.fill(art.oval(x + 1, y, 2 + body.half_height // 7, 2), colour)
    _trunk(art, body, head + body.head_radius - 3, hip)
    hand = (_MIDDLE + 3 - feet[1][0] * 2 // 3, hip - 4 - 6 * (lean < 0))
    art.fill(
        art.stroke((_MIDDLE + 1, hip - body.half_height // 3 - 2), hand, 1) | art.oval(*hand, 2),
        TAN,
    )
    _head(art, body, _MIDDLE + 2 + lean, head, lean < 0)
    return art


def _ball(body: Body, turn: int) -> Canvas:
    art, radius = Canvas(SIDE, SIDE), body.half_height * 3 // 4
    ball = art.oval(_MIDDLE, _MIDDLE, radius)
    art.fill(ball, MAIN)
    art.fill(
        art.oval(_MIDDLE - 2, _MIDDLE - 3, radius - 4)
        & ~art.oval(_MIDDLE + 1, _MIDDLE + 1, radius - 3),
        LIGHT,
    )
    x, y = ((radius, 4), (-4, radius), (-radius, -4), (4, -radius))[turn]
    for across, down in ((-x, -y), (y, -x), (-y, x), ((y - x) * 3 // 4, -(x + y) * 3 // 4)):
        art.fill(ball & art.stroke((_MIDDLE, _MIDDLE), (_MIDDLE + across, _MIDDLE + down), 1), DARK)
    art.fill(ball & art.oval(_MIDDLE + x // 2, _MIDDLE + y // 2, radius // 3), SKIN)
    art.fill(art.oval(_MIDDLE, _MIDDLE, 3), GOLD)
    return art


def _turned(art: Canvas, eighths: int) -> Canvas:
    """Anticlockwise. 181 / 256 is the sine of an eighth of a turn."""
    turned, x, y = Canvas(SIDE, SIDE), 2 * art.x + 1 - SIDE, 2 * art.y + 1 - SIDE
    column, row = (np.clip(each * 181 // 512 + _MIDDLE, 0, SIDE - 1) for each in (x - y, x + y))
    turned.pixels = np.rot90(
        art.pixels[row, column] if eighths % 2 else art.pixels, eighths // 2
    ).copy()
    return turned


def poses(body: Body) -> dict[str, Canvas]:
    strides = [_figure(body, feet, lean=2) for feet in _STRIDES]
    found = {
        "STAND": _figure(body, _STANDING),
        "CROUCH": _figure(body, _STANDING, lean=3, drop=body.half_height // 2),
        "HURT": _figure(body, ((5, -6), (10, -3)), lean=-4),
        **{f"BALL_{turn}": _ball(body, turn) for turn in range(4)},
        **{
            f"RUN_{4 * eighths + step}": _turned(strides[step], eighths)
            for eighths, step in np.ndindex(4, 4)
        },
    }
    for art in found.values():
        art.outline(INK)
    return found


def life_icon(body: Body) -> Canvas:
    art = Canvas(16, 16)
    art.fill(art.box(0, 0, 16, 16), DARK)
    art.fill(art.box(1, 1, 14, 14), MAIN)
    _head(art, body._replace(head_radius=5), 8, 10, False)
    return art
