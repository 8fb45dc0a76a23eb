"""The hero, a courier robot with a scarf, and everything else that moves. All face right."""

from practice.canvas import Canvas, Palette

PALETTE: Palette = [
    "000",
    "001",
    "777",
    "771",
    "750",
    "711",
    "401",
    "067",
    "556",
    "223",
    "626",
    "413",
]
INK, WHITE, YELLOW, AMBER, RED, MAROON, CYAN, STEEL, SLATE, PINK, PLUM = range(1, 12)
_DIGITS = "75557 26227 71747 71317 55711 74717 74757 71122 75757 75717"  # Five rows of three bits.
_STRIDES = [((8, 27), (24, 28)), ((12, 25), (19, 29)), ((23, 26), (9, 29)), ((18, 25), (14, 29))]


def _body(art: Canvas, y: int, radius: int) -> None:
    art.fill(art.oval(16, y, 11, radius), AMBER)
    art.fill(art.oval(17, y - 1, 10, radius - 1), YELLOW)


def _hero(feet: tuple[tuple[int, int], ...], scarf: tuple[int, int], drop: int = 0) -> Canvas:
    art, y = Canvas(32, 32), 13 + drop
    for foot, colour in zip(feet, (MAROON, RED), strict=True):
        art.fill(art.stroke((16, y + 7), (foot[0], foot[1] - 1), 1), STEEL)
        art.fill(art.oval(foot[0] + 1, foot[1], 4, 2), colour)
    art.fill(art.stroke((9, y + 4), (scarf[0], scarf[1] + drop), 2), RED)
    art.fill(art.stroke((14, y - 8), (11, y - 10), 1), STEEL)
    art.fill(art.oval(10, y - 10, 2), CYAN)
    _body(art, y, 9)
    art.fill(art.oval(16, y, 11, 9) & art.box(0, y + 4, 32, 3), RED)
    art.fill(art.oval(21, y - 2, 7, 4), INK)
    art.fill(art.box(19, y - 4, 2, 4) | art.box(24, y - 4, 2, 4), CYAN)
    art.fill(art.oval(12, y - 4, 2, 1), WHITE)
    art.outline(INK)
    return art


def _ball(turn: int) -> Canvas:
    art = Canvas(32, 32)
    _body(art, 20, 11)
    dx, dy = [(9, 0), (6, 6), (0, 9), (-6, 6)][turn]
    art.fill(art.stroke((16 - dx, 20 - dy), (16 + dx, 20 + dy), 2), RED)
    art.fill(art.oval(16, 20, 4), INK)
    art.fill(art.oval(16, 20, 2), CYAN)
    art.fill(art.oval(12, 13, 2, 1), WHITE)
    art.outline(INK)
    return art


def _enemy(step: int, spiky: bool) -> Canvas:
    art = Canvas(32, 24)
    for x in (9 + 2 * step, 21 - 2 * step):
        art.fill(art.oval(x, 21, 3, 2), STEEL)
    for x, y in ((8, 5), (15, 1), (22, 4)) if spiky else ():
        art.fill(art.peak(x, y, 5, 2) & (art.y < 13), WHITE)
    shell = art.y < 19
    art.fill(art.oval(15, 17, 12, 9 if spiky else 13) & shell, SLATE if spiky else PLUM)
    art.fill(art.oval(16, 16, 10, 7 if spiky else 11) & shell, MAROON if spiky else PINK)
    art.fill(art.oval(22, 14, 4), WHITE)
    art.fill(art.oval(24, 14, 2) | art.box(18, 9, 8, 2) & (art.pixels > 0), INK)
    art.outline(INK)
    return art


def _platform() -> Canvas:
    """Its left half."""
    art = Canvas(24, 16)
    art.fill(art.oval(24, 9, 12, 6), STEEL)
    art.fill(art.oval(24, 12, 5, 2), CYAN)
    deck = art.box(1, 1, 23, 8)
    art.fill(deck, YELLOW)
    art.fill(deck & ((art.x + art.y) % 8 < 4), SLATE)
    art.fill(art.box(1, 1, 23, 3), WHITE)
    art.outline(INK)
    return art


def _puff(age: int) -> Canvas:
    art, spread = Canvas(24, 24), 3 + 4 * age
    for dx, dy in ((-1, 0), (1, 0), (0, -1), (0, 1)):
        art.fill(art.oval(12 + dx * spread, 13 + dy * spread, 5 - 2 * age), WHITE)
    art.outline(STEEL)
    return art


def _clock() -> Canvas:
    art = Canvas(16, 16)
    art.fill(art.oval(8, 8, 6), WHITE)
    art.fill(art.box(7, 4, 2, 5) | art.box(7, 7, 5, 2), INK)
    art.outline(INK)
    return art


def _digit(rows: str) -> Canvas:
    art = Canvas(8, 16)
    for row, bits in enumerate(rows):
        for column in range(3):
            if int(bits) >> (2 - column) & 1:
                art.fill(art.box(1 + 2 * column, 3 + 2 * row, 2, 2), WHITE)
    art.outline(INK)
    return art


def pictures() -> dict[str, Canvas]:
    standing = ((12, 29), (18, 29))
    return {
        "STAND": _hero(standing, (4, 23)),
        "CROUCH": _hero(standing, (3, 20), drop=7),
        "SOAR": _hero(((10, 28), (20, 27)), (5, 26)),
        **{f"RUN_{i}": _hero(feet, (3, 13 + i % 2 * 4), i % 2) for i, feet in enumerate(_STRIDES)},
        **{f"BALL_{i}": _ball(i) for i in range(4)},
        **{f"WALKER_{i}": _enemy(i, spiky=False) for i in range(2)},
        **{f"SPIKY_{i}": _enemy(i, spiky=True) for i in range(2)},
        **{f"PUFF_{i}": _puff(i) for i in range(2)},
        **{f"DIGIT_{i}": _digit(rows) for i, rows in enumerate(_DIGITS.split())},
        "PLATFORM": _platform(),
        "CLOCK": _clock(),
    }
