"""The emulator, driven with no work that a skipped frame does not need."""

import gc
import gzip
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import stable_retro

from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Game, Level, child_environment
from sonic_agents.games.importing import require_roms
from sonic_agents.games.unseen import UnseenFrames
from sonic_agents.processes import Child

_MAX_SCREEN_BYTES = 8 << 20
_MAX_LOADING_FRAMES = 600
_TRIAL_PADS = [[pad] * 4 for pad in (0x80, 0x80, 0x81, 0x81, 0x20, 0x21, 0x80, 0x80) * 3]
_plays_alike: dict[Path, bool] = {}  # By ROM: whether it passed the trial of unseen frames.


class EmulatorInUseError(RuntimeError):
    """stable-retro allows one emulator in a process."""


class Emulator:
    """This process's one emulator. A pad is an integer with a bit for each button, first lowest.

    With `filtered`, as in the contest, START and impossible combinations of buttons are dropped.
    """

    def __init__(self, level: Level, filtered: bool = True) -> None:
        self._filtered = filtered
        self._core: Any = None
        self._data: Any = None
        self._level: Level | None = None
        self._game: Game | None = None
        self._unseen: UnseenFrames | None = None
        self._games: dict[str, Game] = {}
        try:
            self.start(level)
        except BaseException:
            self.close()
            raise

    def start(self, level: Level, state: bytes | None = None) -> None:
        """Begin an episode, from `state` if given. Within one game, that only loads a state."""
        if level != self._level:
            if level.game not in self._games:
                (self._games[level.game],) = require_roms([level.game])
            game = self._games[level.game]
            if game is not self._game:
                self._insert(game)
            self._state, self._level = self._find_state(game, level.state), level
            if self._unseen and not self._passes_trial(game, self._unseen):
                self._unseen = None
        self._load(state or self._state)

    @property
    def skips_drawing(self) -> bool:
        """Whether `advance` draws only its last frame."""
        return self._unseen is not None

    def advance(self, pads: Sequence[int]) -> tuple[float, bool]:
        """Run a frame for each pad, or until the episode ends: the total reward, and if it did."""
        core, data, reward = self._core, self._data, 0.0
        for number, pad in enumerate(pads, 1):
            core.set_button_mask(self._mask(pad), 0)
            unseen = self._unseen if number < len(pads) else None
            unseen.run() if unseen else core.step()
            data.update_ram()
            reward += data.current_reward()
            if data.is_done():
                if unseen:
                    unseen.draw(core.get_resolution()[1])
                return reward, True
        return reward, False

    def screen(self) -> np.ndarray:
        """A new (height, width, 3) array of the picture, cropped as the scenario says."""
        x, y, width, height = self._data.crop_info(0)
        picture = self._core.get_screen()
        return picture[y : y + height if height else None, x : x + width if width else None]

    def write_bk2(self, path: Path, pads: Sequence[int], state: bytes | None = None) -> None:
        """Write an episode on the current level in stable-retro's movie format."""
        assert self._game is not None
        movie = stable_retro.Movie(str(path), True, 1)
        movie.configure(self._game.folders[-1].name, self._core)
        movie.set_state(state or self._state)
        for pad in (0, *pads):  # The first frame is the reset's.
            for button, pressed in enumerate(self._mask(pad)):
                movie.set_key(button, bool(pressed), 0)
            movie.step()
        movie.close()

    def close(self) -> None:
        # The data points into the core's memory, so it must not outlast the core.
        self._data = self._core = self._game = self._level = self._unseen = None

    def _load(self, state: bytes) -> None:
        if not self._core.set_state(state):
            raise UserError(f"The save state of {self._level} is damaged, or is another console's.")
        self._core.set_button_mask(self._mask(0), 0)
        self._core.step()
        self._data.reset()  # Restarts the reward script, which `set_state` leaves as it was.
        self._data.update_ram()

    def _passes_trial(self, game: Game, unseen: UnseenFrames) -> bool:
        """Whether a few seconds give the same pictures and memory with unseen frames as without."""

        def trace(way: UnseenFrames | None) -> list[int]:
            self._unseen, sums = way, []
            self._load(self._state)
            for pads in _TRIAL_PADS:
                self.advance(pads)
                memory = [*self._data.memory.blocks.values(), unseen.sound_memory()]
                sums += [zlib.crc32(part) for part in (self._core.get_screen(), *memory)]
            return sums

        assert game.rom
        if game.rom not in _plays_alike:
            _plays_alike[game.rom] = trace(None) == trace(unseen)
        return _plays_alike[game.rom]

    def _insert(self, game: Game) -> None:
        self.close()
        self._core = _new_core(str(game.rom))
        self._data = stable_retro.data.GameData()
        self._core.configure_data(self._data)
        self._core.step()
        if not self._data.load(str(game.file("data.json")), str(game.scenario)):
            raise UserError(f"Cannot load {game.scenario}, or the data.json or script beside it.")
        self._buttons = len(game.console.buttons)
        self._masks: dict[int, np.ndarray] = {}
        self._unseen = UnseenFrames.find() if game.console.name == "Genesis" else None
        self._game = game

    def _find_state(self, game: Game, name: str) -> bytes:
        if name.casefold() in game.states or not (seeded := game.zone_and_seed(name)):
            return _read_state(game, name)
        base = _read_state(game, f"{game.seeded_zones[0]}.Act1")
        return generate_state(self._core, self._data, base, *seeded)

    def _mask(self, pad: int) -> np.ndarray:
        if pad not in self._masks:
            allowed = self._data.filter_action(pad) if self._filtered else pad
            self._masks[pad] = (allowed >> np.arange(self._buttons) & 1).astype(np.uint8)
        return self._masks[pad]


class HostedEmulator:
    """An `Emulator` in a process of its own."""

    def __init__(self, level: Level) -> None:
        self._child = Child(
            f"{__name__}:_Host", {"level": level}, _MAX_SCREEN_BYTES, child_environment()
        )
        self.start(level)

    def start(self, level: Level) -> None:
        self._child.call("start", level)

    @property
    def skips_drawing(self) -> bool:
        return bool(self._child.call("skips_drawing"))

    def advance(self, pads: Sequence[int]) -> tuple[float, bool]:
        reward, done = self._child.call("advance", list(pads))
        return reward, done

    def screen(self) -> np.ndarray:
        shape = self._child.call("screen")
        return self._child.memory[: np.prod(shape)].reshape(shape).copy()

    def close(self) -> None:
        self._child.close()


class _Host:
    def __init__(self, memory: np.ndarray, level: list[str]) -> None:
        self._memory = memory
        self._emulator = Emulator(Level(*level))
        self.advance = self._emulator.advance

    def start(self, level: list[str]) -> None:
        self._emulator.start(Level(*level))

    def skips_drawing(self) -> bool:
        return self._emulator.skips_drawing

    def screen(self) -> tuple[int, ...]:
        picture = self._emulator.screen()
        self._memory[: picture.size] = picture.ravel()
        return picture.shape


def open_emulator(level: Level) -> Emulator | HostedEmulator:
    """An emulator in this process if it has none yet, else in another."""
    try:
        return Emulator(level)
    except EmulatorInUseError:
        return HostedEmulator(level)


def generate_state(core: Any, data: Any, base: bytes, zone: int, seed: int) -> bytes:
    """Have the practice game's ROM build a level, starting from any of its states."""
    core.set_state(base)
    core.set_button_mask(np.zeros(12, np.uint8), 0)
    for name, value in (("zone", zone), ("seed", seed), ("loading", 1)):
        data.set_value(name, value)
    for _ in range(_MAX_LOADING_FRAMES):
        core.step()
        if not data.lookup_value("loading"):
            return bytes(core.get_state())
    raise UserError("This ROM does not generate levels from seeds.")


def _new_core(rom: str) -> Any:
    for _ in range(2):
        try:
            return stable_retro.RetroEmulator(rom)
        except RuntimeError as error:
            if "multiple emulator" not in str(error):
                raise UserError(f"The emulator cannot load {rom}: {error}.") from None
        gc.collect()  # A dropped environment may still hold the emulator.
    raise EmulatorInUseError


def _read_state(game: Game, state: str) -> bytes:
    path = game.file(f"{game.level(state).state}.state")
    try:
        with gzip.open(str(path)) as file:
            return file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"The save state {path} is damaged: {error}.") from error
