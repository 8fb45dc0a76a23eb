"""The pieces of ground that levels are laid from. Each is a few chunks of 128 pixels square."""

from collections.abc import Callable
from functools import cache

import numpy as np

from practice.canvas import Canvas

CHUNK, FLOOR = 128, 96  # A floor lies this far below the top of its chunk.
MARGIN = 8  # Around a piece, so that its edges are drawn as if the ground went on.
RADIUS = 96  # Of loops and ramps.
SQUARE = -1  # In place of an angle, where the ground is level or upright.
Profile = Callable[[np.ndarray], np.ndarray]


class Piece(Canvas):
    """The hero enters on the floor of chunk row `entry`, and leaves on that of row `exit`.

    `pixels` has any colours that replace the ground's own.
    """

    def __init__(self, columns: int = 1, rows: int = 1, entry: int = 0, exit_: int = 0) -> None:
        super().__init__(columns * CHUNK + 2 * MARGIN, rows * CHUNK + 2 * MARGIN)
        self.x, self.y = self.x - MARGIN, self.y - MARGIN
        self.columns, self.rows, self.entry, self.exit = columns, rows, entry, exit_
        nothing = np.zeros(self.x.shape, bool)
        self.solid, self.ledge, self.in_front = nothing, nothing, nothing
        self.passable = [nothing, nothing]  # Solid parts that each collision layer leaves out.
        self.angle = np.full(self.x.shape, SQUARE)  # 256 to a turn, anticlockwise from a floor.
        self.scenery: str | None = None

    def curve(self, near: np.ndarray, rise: np.ndarray, run: np.ndarray) -> None:
        angle = np.rint(np.arctan2(rise, run) * 128 / np.pi).astype(int) % 256
        self.angle = np.where(near, angle, self.angle)

    def carve_circle(self, x: int, y: int, within: np.ndarray) -> None:
        across, down = self.x + 0.5 - x, self.y + 0.5 - y
        squared = across**2 + down**2
        self.solid = self.solid & ~(within & (squared < RADIUS**2))
        self.curve(within & (squared < (RADIUS + 2) ** 2), across, down)

    def mirrored(self) -> "Piece":
        other = Piece(self.columns, self.rows, self.exit, self.entry)
        other.solid, other.pixels = self.solid[:, ::-1], self.pixels[:, ::-1]
        other.angle = np.where(self.angle == SQUARE, SQUARE, -self.angle % 256)[:, ::-1]
        return other


def _flat(scenery: str | None = None) -> Piece:
    piece = Piece()
    piece.solid, piece.scenery = piece.y >= FLOOR, scenery
    return piece


def _shaped(piece: Piece, rise: Profile) -> Piece:
    """`rise` gives the ground's height above the entry, for each x."""
    x, width = piece.x + 0.5, piece.columns * CHUNK
    left, middle, right = (rise(np.clip(x + step, 0, width)) for step in (-0.5, 0, 0.5))
    depth = piece.y + 0.5 - (piece.entry * CHUNK + FLOOR - np.round(middle, 6))
    piece.solid = depth >= 0
    piece.curve(depth < 2, right - left, np.ones_like(depth))
    return piece


def _bump(piece: Piece, height: int) -> Piece:
    return _shaped(piece, lambda x: height * np.sin(np.pi * x / (piece.columns * CHUNK)) ** 2)


def _slope(columns: int, xs: list[int], heights: list[int]) -> Piece:
    return _shaped(Piece(columns, 2, 1, 0), lambda x: np.interp(x, xs, heights))


def _boxes(piece: Piece, *boxes: tuple[int, int, int, int]) -> Piece:
    piece.solid = piece.y >= piece.entry * CHUNK + FLOOR
    for box in boxes:
        piece.solid |= piece.box(*box)
    return piece


def _ledges(piece: Piece, *ledges: tuple[int, int, int]) -> Piece:
    piece.ledge = np.logical_or.reduce([piece.box(x, y, width, 16) for x, y, width in ledges])
    return piece


def _ramp(rows: int) -> Piece:
    """A quarter of a circle, and an upright wall above it."""
    piece, middle = Piece(1, rows + 1, rows, 0), rows * CHUNK
    piece.solid = (piece.y >= middle + FLOOR) | (piece.x >= RADIUS) & (piece.y >= FLOOR)
    piece.solid |= (piece.x >= 0) & (piece.y >= middle)
    piece.carve_circle(0, middle, (piece.x >= 0) & (piece.y >= middle))
    return piece


def _loop() -> Piece:
    """On the first layer the hero passes through its lower left, and on the second its right."""
    piece = _boxes(Piece(2, 2, 1, 1), (0, 0, 256, 256))
    inset = 48 - piece.y - np.minimum(piece.x, 255 - piece.x)
    piece.solid &= inset <= 0
    piece.curve(inset > -2, np.sign(127.5 - piece.x), np.ones_like(inset))
    piece.carve_circle(128, 128, piece.box(0, 0, 256, 224))
    piece.passable = [piece.box(0, 128, 128, FLOOR), piece.box(128, 128, 128, FLOOR)]
    piece.in_front = piece.box(0, 128, 256, FLOOR)
    return piece


def _belt() -> Piece:
    """Its stripes run to the right as the last three colours cycle."""
    piece = _flat()
    piece.fill(piece.box(-MARGIN, FLOOR, 999, 16), 6)
    band = piece.box(-MARGIN, FLOOR + 2, 999, 12)
    stripe = (piece.x + abs(piece.y - FLOOR - 8)) % 16 * 3 // 16
    piece.pixels = np.where(band, 13 + stripe, piece.pixels)
    return piece


def _solid() -> Piece:
    piece = Piece()
    piece.solid = ~piece.solid
    return piece


@cache
def pieces() -> dict[str, Piece]:
    rising = {
        "SLOPE": _slope(3, [0, 64, 256, 320, 384], [0, 16, 112, 128, 128]),
        "STEEP": _slope(2, [0, 64, 96, 160, 192, 256], [0, 16, 32, 96, 112, 128]),
        "STAIRS": _boxes(Piece(1, 2, 1, 0), (16, 160, 999, 64), (96, 96, 999, 64)),
        "RAMP": _ramp(1),
    }
    return {
        "EMPTY": Piece(),  # The generator counts on these two being chunks 0 and 1.
        "SOLID": _solid(),
        "FLAT": _flat(),
        "TREE": _flat("tree"),
        "THICKET": _flat("thicket"),
        "BOX": _boxes(Piece(), (32, 48, 64, 48)),
        "HILL": _bump(Piece(2), 40),
        "DIP": _bump(Piece(3, 2), -64),
        **{f"{name}_UP": piece for name, piece in rising.items()},
        **{f"{name}_DOWN": piece.mirrored() for name, piece in rising.items()},
        "TALL_RAMP": _ramp(2),
        "LOOP": _loop(),
        "LEDGE": _ledges(Piece(), (-MARGIN, FLOOR, 999)),
        "STONE": _ledges(Piece(), (32, FLOOR, 64)),
        "RUNGS": _ledges(Piece(), (16, 32, 80), (32, FLOOR, 80)),
        "FIRST_RUNG": _ledges(_flat(), (16, 32, 80)),
        "BELT_RIGHT": _belt(),
        "BELT_LEFT": _belt().mirrored(),
    }
