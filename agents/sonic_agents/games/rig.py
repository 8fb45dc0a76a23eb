"""A bare console for experiments: save states, pads, pictures and RAM, with no integration."""

import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import stable_retro

from sonic_agents.games.catalog import Console
from sonic_agents.games.emulator import new_core
from sonic_agents.games.rules import DIRECTIONS, MENU_BUTTONS
from sonic_agents.games.unseen import UnseenFrames

State = tuple[bytes, int]  # A save state, packed and without the zeros that end it; its whole size.


class Rig:
    """It takes this process's one emulator. No pad is filtered.

    RAM is one array of bytes, and a byte's place in that array is its *index*.

    Attributes:
        addresses: for each index, the address by which data.json names that byte.
        frames: how many have been run.
        action_buttons: those that are neither directions nor for menus.
    """

    def __init__(self, rom: Path, console: Console) -> None:
        self.console, self.frames = console, 0
        self.action_buttons = [
            name for name in console.buttons if name and name not in (*DIRECTIONS, *MENU_BUTTONS)
        ]
        self._core = new_core(str(rom))
        self._data = stable_retro.data.GameData()
        self._core.configure_data(self._data)
        self._core.step()
        self._unseen = UnseenFrames.find() if console.name == "Genesis" else None
        self._memory = self._data.memory
        self.power_on = self.save()
        blocks = [np.arange(len(block)) + start for start, block in self._memory.blocks.items()]
        self.addresses = np.concatenate(blocks) if blocks else np.zeros(0, int)
        if blocks and self._swaps_bytes():
            self.addresses ^= 1

    def pad(self, *buttons: str | None) -> int:
        return sum({1 << self.console.buttons.index(name) for name in buttons if name})

    def save(self) -> State:
        return pack(self._core.get_state())

    def load(self, state: State) -> bool:
        """Whether the core accepts it. There is no picture until the next frame."""
        return bool(self._core.set_state(unpack(state)))

    def run(self, pads: Sequence[int]) -> None:
        """A frame for each pad. Only the last is sure to be drawn."""
        for _ in self.each_frame(pads):
            pass

    def each_frame(self, pads: Sequence[int]) -> Iterator[int]:
        """As `run`. It yields the number of frames that have run: 0 first, and then after each."""
        yield 0
        held = None
        for number, pad in enumerate(pads, 1):
            if pad != held:
                self._hold(held := pad)
            self._run_frame(draw=number == len(pads))
            yield number

    def record(self, pads: Sequence[int], indices: Sequence[int] | None = None) -> np.ndarray:
        """As `run`. Returns RAM, or some of it, before the first frame and after each."""
        chosen = slice(None) if indices is None else np.array(indices, int)
        return np.array([self.ram()[chosen] for _ in self.each_frame(pads)])

    def ram(self) -> np.ndarray:
        return np.frombuffer(b"".join(self._memory.blocks.values()), np.uint8)

    def picture(self) -> np.ndarray:
        picture: np.ndarray = self._core.get_screen()
        return picture

    def first_picture(self, state: State) -> np.ndarray:
        """It loads the state, and runs one frame with no button."""
        self.load(state)
        self.run([0])
        return self.picture()

    def read(self, address: int, kind: str) -> int:
        """`kind` is a type as data.json writes it."""
        return int(self._memory.extract(address, kind))

    def rules(self, data: Path, scenario: Path) -> Any:
        """stable-retro's `GameData` for these files, at an episode's start."""
        self._data.load(str(data), str(scenario))
        self._data.reset()
        return self._data

    def poke(self, index: int, value: int) -> None:
        self._memory.assign(int(self.addresses[index]), "|u1", int(value))

    def index_of(self, address: int) -> int | None:
        return next(map(int, np.flatnonzero(self.addresses == address)), None)

    def close(self) -> None:
        self._memory = self._data = self._unseen = None  # They point into the core's memory.
        self._core = None

    def _hold(self, pad: int) -> None:
        bits = pad >> np.arange(len(self.console.buttons)) & 1
        self._core.set_button_mask(bits.astype(np.uint8), 0)

    def _run_frame(self, draw: bool) -> None:
        self.frames += 1
        if self._unseen and not draw:
            self._unseen.run_with_sound()
        else:
            self._core.step()

    def _swaps_bytes(self) -> bool:
        """A Genesis core keeps each 16-bit word in the host's order."""
        self.poke(0, 1)
        self.poke(1, 2)
        is_swapped = self.ram()[:2].tolist() == [2, 1]
        self.load(self.power_on)
        return is_swapped


def pack(state: bytes) -> State:
    return zlib.compress(state.rstrip(b"\0"), 1), len(state)


@lru_cache(maxsize=4)  # An experiment loads one state several times over.
def unpack(state: State) -> bytes:
    return zlib.decompress(state[0]).ljust(state[1], b"\0")


def changes(values: np.ndarray) -> np.ndarray:
    """From each row of bytes to the next, the shorter way round: 255 to 1 is +2."""
    return np.diff(values, axis=0).view(np.int8).astype(np.int16)
