"""An emulator in a child process, since stable-retro allows each process only one."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np

from sonic_agents.games.catalog import Level, child_environment
from sonic_agents.games.emulator import Emulator, EmulatorInUseError, SavedGame
from sonic_agents.machine.processes import Child

MAX_SCREEN_BYTES = 8 << 20


class HostedEmulator:
    """Works as an `Emulator` does. A crash of the emulator is only an exception here."""

    def __init__(
        self, level: Level, scenario: str | None = None, filtered: bool = True, plain: bool = False
    ) -> None:
        arguments = {"level": level, "scenario": scenario, "filtered": filtered, "plain": plain}
        self._child = Child(f"{__name__}:_Host", arguments, MAX_SCREEN_BYTES, child_environment())
        self.start(level)

    @property
    def shortcuts(self) -> str:
        return str(self._child.call("shortcuts"))

    @property
    def skips_drawing(self) -> bool:
        return bool(self._child.call("skips_drawing"))

    def start(self, level: Level, state: bytes | None = None) -> None:
        self._shape = self._child.call("start", level, b64encode(state or b"").decode())

    def advance(self, pads: Sequence[int], draw: bool = True) -> tuple[float, bool]:
        reward, done, self._shape = self._child.call("advance", list(pads), draw)
        return reward, done

    def screen(self) -> np.ndarray:
        height, width, channels = shape = self._shape or self._child.call("screen")
        return self._child.memory[: height * width * channels].reshape(shape).copy()

    def sound(self) -> np.ndarray:
        return np.frombuffer(b64decode(self._child.call("sound")), np.int16).reshape(-1, 2)

    def variables(self) -> dict[str, int]:
        return dict(self._child.call("variables"))

    def console_state(self) -> bytes:
        return b64decode(self._child.call("console_state"))

    def save(self) -> SavedGame:
        return _from_json(self._child.call("save"))

    def restore(self, saved: SavedGame) -> None:
        self._shape = self._child.call("restore", _to_json(saved))

    def first_difference(self, steps: Sequence[Sequence[int]]) -> int | None:
        number: int | None = self._child.call("first_difference", steps)
        return number

    def close(self) -> None:
        self._child.close()


class _Host:
    def __init__(
        self,
        memory: np.ndarray,
        level: list[str],
        scenario: str | None,
        filtered: bool,
        plain: bool,
    ) -> None:
        self._memory = memory
        self._emulator = Emulator(Level(*level), filtered, scenario, plain)
        self.variables = self._emulator.variables
        self.first_difference = self._emulator.first_difference

    def shortcuts(self) -> str:
        return self._emulator.shortcuts

    def skips_drawing(self) -> bool:
        return self._emulator.skips_drawing

    def start(self, level: list[str], state: str) -> None:
        self._emulator.start(Level(*level), b64decode(state))

    def advance(self, pads: list[int], draw: bool) -> tuple[float, bool, tuple[int, ...] | None]:
        """The picture comes with the answer, which saves a second call."""
        return *self._emulator.advance(pads, draw), self.screen() if draw else None

    def screen(self) -> tuple[int, ...]:
        picture = self._emulator.screen()
        self._memory[: picture.size] = picture.ravel()
        return picture.shape

    def sound(self) -> str:
        return b64encode(self._emulator.sound().tobytes()).decode()

    def console_state(self) -> str:
        return b64encode(self._emulator.console_state()).decode()

    def save(self) -> list[Any]:
        return _to_json(self._emulator.save())

    def restore(self, saved: list[Any]) -> None:
        self._emulator.restore(_from_json(saved))


def open_emulator(
    level: Level, scenario: str | None = None, filtered: bool = True, plain: bool = False
) -> Emulator | HostedEmulator:
    """An emulator in this process if it has none yet, else in another."""
    try:
        return Emulator(level, filtered, scenario, plain)
    except EmulatorInUseError:
        return HostedEmulator(level, scenario, filtered, plain)


def _to_json(saved: SavedGame) -> list[Any]:
    level, shortcuts, *parts = saved
    return [level, shortcuts, *(b64encode(part).decode() for part in parts)]


def _from_json(saved: list[Any]) -> SavedGame:
    level, shortcuts, *parts = saved
    return SavedGame(Level(*level), shortcuts, *map(b64decode, parts))
