"""Looper's RAM, and a test track that is written into it."""

import ctypes
import re

import numpy as np

from practice.looper import LOOPER
from practice.looper.chunks import cut
from practice.looper.pieces import pieces
from practice.looper.search import start
from sonic_agents.games.catalog import Catalog
from sonic_agents.games.rig import Rig, pack
from sonic_agents.games.states import stored_state

JUMP, DOWN, LEFT, RIGHT = 1, 32, 64, 128
FLOOR_Y, START_X, TRACK_ROW = 6 * 128 + 96, 2048, 6


def words(names):
    return [(name, "i2") for name in names.split()]


def names_in_enum(header, first):
    text = re.sub(r"/\*.*?\*/", "", (LOOPER.folder / "src" / header).read_text())
    return re.findall(r"\w+", re.search(rf"enum {{\s*({first}\b[^}}]*)}}", text)[1])


KINDS, POSES = names_in_enum("level.h", "BERRIES"), names_in_enum("game.h", "RUNNING")
# These mirror level.h and game.h.
FORCES = words(
    "acceleration friction braking air_acceleration top_speed rolling_friction rolling_braking "
    "gravity hurt_gravity jump jump_cap"
)
LEVEL = np.dtype(
    [
        *[("dry", FORCES), ("wet", FORCES), ("springs", "i2", 2), ("sizes", "i2", 6)],
        *words("body creatures camera_left camera_right camera_row camera_slack card_frames"),
        *words("has_spin_dash has_air_drag is_curved is_roofed has_water wraps"),
        *words("row_mask wrap_mask water_y goal_x right_edge object_count mark_count"),
        *words("start_x start_y"),
        ("objects", [*words("x y"), ("kind", "u1"), ("option", "u1")], 192),
        ("marks", words("x y doors layer"), 48),
        ("grid", "u1", (112, 32)),
    ]
)
GAME = np.dtype(
    [
        *[("x", "i4"), ("y", "i4")],
        *words("vx vy speed charge steering_lock blinking breath crouching berries riding"),
        *[(name, "u1") for name in ("pose", "angle", "grounded", "layer", "faces_left", "is_wet")],
        *words("held frame status doors score camera_x camera_y origin_x origin_y camera_lag"),
        *words("camera_drop scatter_age scatter_count first_object end_object"),
        ("slots", words("x y age since"), 32),
        ("scattered", words("x y vx vy"), 32),
    ]
)
_RAM, _GAME_AT, _LIVES_AT = 0xFF0000, 0x1E, 8


def generated(state):
    """The level as the search's copy of the rules makes it."""
    address = ctypes.addressof(ctypes.c_char.in_dll(start(state)[0], "level"))
    return np.frombuffer(ctypes.string_at(address, LEVEL.itemsize), LEVEL)[0]


def kinds_in(level):
    return {KINDS[kind] for kind in level["objects"]["kind"][: level["object_count"]]}


def is_in_ground(level, x, y):
    """Whether this pixel is solid on both collision layers."""
    found = cut()
    chunk = list(found.chunks)[level["grid"][x >> 7, y >> 7 & level["row_mask"]]]
    blocks = [list(found.blocks)[layer[(y >> 4 & 7) * 8 + (x >> 4 & 7)]] for layer in chunk.layers]
    return all(block.gaps[0][x & 15] <= y & 15 <= 15 - block.gaps[2][x & 15] for block in blocks)


class Console(Rig):
    def __init__(self):
        self._game = Catalog().game(LOOPER.game)
        super().__init__(self._game.rom, self._game.console)

    def begin(self, state):
        self.load(pack(stored_state(self._game, state)))
        grid = self._bytes().tobytes().index(generated(state)["grid"].tobytes())
        self._places = {GAME: _GAME_AT, LEVEL: grid - LEVEL.fields["grid"][1]}

    def lay_track(self, zone="Orchard", ground=(), objects=(), water_y=None, **hero):
        """Level ground for thousands of pixels, but for `ground`: pieces from 512 to the right.

        `objects` are each a kind, its x from the hero, its height above the floor, and its option.
        """
        self.begin(f"{zone}Zone.Act1")
        self.run([0] * 130)
        level, game, chunks = self.level(), self.game(), cut().of_piece
        level["grid"][1:-1], level["grid"][:, TRACK_ROW] = 0, chunks["FLAT"][0]
        column = START_X // 128 + 4
        for name in ground:
            piece = pieces()[name]
            top, shape = TRACK_ROW - piece.entry, (piece.columns, piece.rows)
            area = np.s_[column : column + piece.columns, top : top + piece.rows]
            level["grid"][area], column = np.reshape(chunks[name], shape), column + piece.columns
        for index, (kind, x, height, option) in enumerate(objects):
            level["objects"][index] = (START_X + x, FLOOR_Y - height, KINDS.index(kind), option)
        level["object_count"], level["goal_x"], level["right_edge"] = len(objects), 13000, 13500
        level["water_y"] = 32767 if water_y is None else water_y
        place = {"x": START_X << 16, "y": FLOOR_Y - 20 << 16, "first_object": 0, "end_object": 0}
        for name, value in (place | {"camera_x": START_X - 160, "camera_y": FLOOR_Y - 116}).items():
            game[name] = value
        self._write(level)
        self._write(game)
        self.run([0] * 20)  # The picture takes some frames to catch up with such a leap.
        self.change(**hero)

    def change(self, **values):
        game = self.game()
        for name, value in values.items():
            game[name] = value
        self._write(game)

    def game(self):
        return self._view(GAME)

    def level(self):
        return self._view(LEVEL)

    def lives(self):
        return self.read(_RAM + _LIVES_AT, ">i2")

    def play(self, pads):
        """The game before the first frame, and after each."""
        return np.array([self.game() for _ in self.each_frame(pads)])

    def _bytes(self):
        return self.ram().view("<u2").byteswap().view(np.uint8)

    def _view(self, kind):
        found = np.frombuffer(self._bytes(), kind.newbyteorder(">"), 1, self._places[kind])
        return found.astype(kind)[0]

    def _write(self, record):
        new = np.array([record]).astype(record.dtype.newbyteorder(">")).view(np.uint8)
        at = self._places[record.dtype]
        for offset in np.flatnonzero(new != self._bytes()[at : at + len(new)]):
            self.poke(at + offset ^ 1, new[offset])


def across(track):
    """Pixels from the hero's first place."""
    return track["x"] / 65536 - START_X


def height(track):
    """Of the hero's feet, above the track."""
    curled = track["pose"] >= POSES.index("ROLLING")
    return FLOOR_Y - 1 - (track["y"] >> 16) - np.where(curled, 14, 19)


def first(condition):
    assert condition.any()
    return int(condition.argmax())
