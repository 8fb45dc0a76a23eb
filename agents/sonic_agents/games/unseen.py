"""The Genesis core's frames, run without the picture and the sound that nobody will use.

Drawing and sound are most of the core's work, and an agent sees one frame in four and hears none.
The core can leave both out, but stable-retro offers no way to ask, so its own functions are called.
"""

import ctypes
from ctypes import c_int32, c_uint8, c_uint16, c_void_p

import cv2
import numpy as np
import stable_retro

from sonic_agents.games.symbols import addresses

_CORE = "genesis_plus_gx_libretro.so"
_KNOWN_RELEASES = ("1.0.1",)  # Of stable-retro: those whose core is laid out as below.
_NAMES = (
    "system_frame_gen",
    "audio_update",
    "soundbuffer",
    "state_save",
    "bitmap",
    "ym2612",
    "status",
    "zram",
)
_STATE_BYTES = 0xFD000  # What the core insists on being given. It uses the first seventh.
_Z80_BYTES = 8192
_SPRITE_FLAGS = 0x60  # In the video status: sprites have collided, or a line had too many.
_TIMERS_ON = 0b11
_NEVER_STARTED = 2**31 - 1  # No timer counts this far, and starting one overwrites its count.


class _Bitmap(ctypes.Structure):
    _fields_ = (
        ("pixels", c_void_p),
        *((name, c_int32) for name in ("columns", "rows", "pitch", "x", "y", "width", "height")),
    )


class _SoundChip(ctypes.Structure):
    """The YM2612, as far as its timers. A game can read nothing else of it."""

    _fields_ = (
        ("channels", c_uint8 * 0x96C),
        ("mode", c_int32),
        ("latch", c_int32),
        *(
            (f"{part}_{timer}", c_int32)
            for timer in "ab"
            for part in ("setting", "period", "count")
        ),
    )


class UnseenFrames:
    """Valid for as long as the core that was loaded when `find` made it.

    Attributes:
        with_sound: the game uses the sound chip's timers, which run only while sound is made.
        raises_sprite_flags: set the flags that drawing can set, to find a game that reads them.
    """

    def __init__(self, address: dict[str, int]) -> None:
        self.with_sound = self.raises_sprite_flags = False
        self._run_frame = ctypes.CFUNCTYPE(None, c_int32)(address["system_frame_gen"])
        takes_buffer = ctypes.CFUNCTYPE(c_int32, c_void_p)
        self._make_sound = takes_buffer(address["audio_update"])
        self._save = takes_buffer(address["state_save"])
        self._sound_buffer, self._z80_ram = address["soundbuffer"], address["zram"]
        self._state_buffer = np.zeros(_STATE_BYTES, np.uint8)
        self._chip = _SoundChip.from_address(address["ym2612"])
        self._status = c_uint16.from_address(address["status"])
        self._bitmap = bitmap = _Bitmap.from_address(address["bitmap"])
        pixels = (c_uint8 * (bitmap.rows * bitmap.pitch)).from_address(bitmap.pixels)
        self._pixels = np.frombuffer(pixels, np.uint8).reshape(bitmap.rows, -1, 2)  # RGB565

    @classmethod
    def find(cls) -> "UnseenFrames | None":
        if stable_retro.__version__.strip() not in _KNOWN_RELEASES:
            return None
        found = addresses(_CORE, _NAMES)
        return cls(dict(zip(_NAMES, found, strict=True))) if found else None

    def begin(self) -> None:
        """Call when an episode's state has been loaded."""
        self.with_sound |= bool(self._chip.mode & _TIMERS_ON)
        if not self.with_sound:
            self._chip.count_a = self._chip.count_b = _NEVER_STARTED

    def missed_a_timer(self) -> bool:
        """Whether the game has started a timer since `begin`, with no sound to drive it."""
        chip = self._chip
        return not self.with_sound and not chip.count_a == chip.count_b == _NEVER_STARTED

    def run(self) -> None:
        """One frame, with no picture."""
        self._run_frame(1)
        if self.with_sound:
            self._make_sound(self._sound_buffer)
        if self.raises_sprite_flags:
            self._status.value |= _SPRITE_FLAGS

    def run_with_sound(self) -> None:
        """One frame with no picture, whose save state is fit for the plain path too."""
        self._run_frame(1)
        self._make_sound(self._sound_buffer)

    def run_and_draw(self) -> None:
        self._run_frame(0)
        if self.with_sound:
            self._make_sound(self._sound_buffer)

    def picture(self) -> np.ndarray:
        """The last frame that was drawn, as a new RGB array."""
        bitmap = self._bitmap
        return cv2.cvtColor(self._pixels[: bitmap.height, : bitmap.width], cv2.COLOR_BGR5652RGB)

    def state(self) -> bytes:
        """A save state without its unused end, which `padded` puts back."""
        return self._state_buffer[: self._save(self._state_buffer.ctypes.data)].tobytes()

    @staticmethod
    def padded(state: bytes) -> bytes:
        return state.ljust(_STATE_BYTES, b"\0")

    def sound_memory(self) -> bytes:
        return ctypes.string_at(self._z80_ram, _Z80_BYTES)
