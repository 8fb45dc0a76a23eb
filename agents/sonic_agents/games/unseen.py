"""Frames that nobody sees, run with no picture and no sound.

Drawing and sound are most of the Genesis core's work, and an agent sees one frame in four. The
core can leave both out, but stable-retro offers no way to ask, so its own function is called.
"""

import ctypes
import os

import stable_retro

from sonic_agents.games.symbols import addresses

SWITCH = "SONIC_AGENTS_DRAW_EVERY_FRAME"

_CORE = "genesis_plus_gx_libretro.so"
_KNOWN_RELEASES = ("1.0.1",)  # Of stable-retro: those whose core has the functions as used here.
_NAMES = ("system_frame_gen", "render_line", "parse_satb", "zram")
_TAKES_A_NUMBER = ctypes.CFUNCTYPE(None, ctypes.c_int)
_Z80_BYTES = 8192


class UnseenFrames:
    """Valid for as long as the core that was loaded when `find` made it."""

    def __init__(self, frame: int, line: int, sprites: int, z80_ram: int) -> None:
        self._run_frame, self._draw_line = _TAKES_A_NUMBER(frame), _TAKES_A_NUMBER(line)
        self._sprites, self._z80_ram = sprites, z80_ram

    @classmethod
    def find(cls) -> "UnseenFrames | None":
        if os.environ.get(SWITCH) or stable_retro.__version__.strip() not in _KNOWN_RELEASES:
            return None
        found = addresses(_CORE, _NAMES)
        return cls(*found) if found else None

    def run(self) -> None:
        self._run_frame(1)

    def draw(self, lines: int) -> None:
        """Draw the frame that has just run, less any change that a game makes in mid-picture."""
        _TAKES_A_NUMBER(ctypes.c_void_p.from_address(self._sprites).value or 0)(-1)
        for line in range(lines):
            self._draw_line(line)

    def sound_memory(self) -> bytes:
        return ctypes.string_at(self._z80_ram, _Z80_BYTES)
