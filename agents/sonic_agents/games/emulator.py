"""The emulator, driven with no work that an agent does not need.

Its shortcuts are in `unseen` and `scoring`. The plain path takes none: it makes the calls that
stable-retro's own environment does. When a game turns out to need its sound, the emulator turns
that on and plays the episode's pads again, so that the results are always the plain path's.
"""

import gc
import math
import os
import zlib
from array import array
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import stable_retro

from sonic_agents.errors import RunError, UserError
from sonic_agents.games.catalog import PLAIN_VARIABLE, POWER_ON, Game, Level
from sonic_agents.games.importing import require_roms
from sonic_agents.games.integration import check_integration
from sonic_agents.games.origins import rule_files
from sonic_agents.games.probing import cache_path
from sonic_agents.games.scoring import Scorer, quickest_scorer
from sonic_agents.games.states import refusal, starting_state, stored_state
from sonic_agents.games.unseen import UnseenFrames
from sonic_agents.machine.files import write_whole

_MARK_FRAMES = 64  # Between the save states from which an undrawn frame can be run again.
_TRIAL_STEPS = [[pad] * 4 for pad in (0x80, 0x80, 0x81, 0x81, 0x20, 0x21, 0x80, 0x80) * 3]
_PLACES = {"x", "y", "camera_x", "camera_y"}  # A script may work these out, in pixels.
_plays_alike: dict[tuple[Path | None, Path], bool] = {}  # The trial's result, by ROM and scenario.


class EmulatorInUseError(RuntimeError):
    """stable-retro allows one emulator in a process."""


class SavedGame(NamedTuple):
    """A moment in an episode that began at its level's own start."""

    level: Level
    shortcuts: str  # Those in use. Under others, `console` and `script` do not apply.
    pads: bytes  # An array("H") of every frame's pad so far.
    console: bytes
    script: bytes


class _Step(NamedTuple):
    reward: float
    done: bool
    picture: int  # A checksum, as `memory` is.
    memory: int


class Emulator:
    """This process's one emulator. A pad is an integer with a bit for each button, first lowest.

    Args:
        filtered: drop START and impossible combinations of buttons, as the contest does.
        scenario: a name or a path for `Game.find_scenario`.
        plain: take no shortcut.
    """

    _scenario: Path
    _state: bytes | None  # The level's start, once it has been needed.
    _origin: bytes | None  # This episode's start, if it is not the level's.
    _pads: "array[int]"  # Of every frame since the episode began.
    _mark: tuple[int, bytes]  # A recent save state, and how many frames had been played by then.
    _held: int | None  # The pad that the core has been given.

    def __init__(
        self, level: Level, filtered: bool = True, scenario: str | None = None, plain: bool = False
    ) -> None:
        self._filtered, self._scenario_name = filtered, scenario
        self._plain = plain or bool(os.environ.get(PLAIN_VARIABLE))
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

    @property
    def skips_drawing(self) -> bool:
        """Whether `advance` draws only its last frame."""
        return self._unseen is not None

    @property
    def shortcuts(self) -> str:
        """The work that is being saved, in words. It is empty on the plain path."""
        skipped = {
            "unseen pictures": self._unseen,
            "sound": self._unseen and not self._unseen.with_sound,
            "copies of RAM": type(self._scorer) is not Scorer,
        }
        return ", ".join(work for work, is_skipped in skipped.items() if is_skipped)

    def start(self, level: Level, state: bytes | None = None) -> None:
        """Begin an episode, from `state` if given. Within one game, that only loads a state."""
        self._choose(level)
        self._origin = state
        self._play_again(())

    def advance(self, pads: Sequence[int], draw: bool = True) -> tuple[float, bool]:
        """Run a frame for each pad, or until the episode ends: the total reward, and if it did.

        Without `draw`, even the last frame may be left undrawn, which makes `screen` slow.
        """
        played, unseen = len(self._pads), self._unseen
        if unseen and played >= self._mark[0] + _MARK_FRAMES:
            self._mark = played, unseen.state()
        result = self._run(pads, draw)
        if not math.isfinite(result[0]) and self._level and self._level.state == POWER_ON:
            result = 0.0, result[1]  # The game has yet to set its variables.
        if not math.isfinite(result[0]):
            raise UserError(f"The scenario {self._scenario} pays {result[0]}, which is no score.")
        if not (unseen and unseen.missed_a_timer()):
            return result
        unseen.with_sound = True
        self._play_again(self._pads[:played])
        return self.advance(pads, draw)

    def screen(self) -> np.ndarray:
        """A new (height, width, 3) array of the picture, cropped as the scenario says."""
        if not self._is_drawn:
            self._draw_again()
        picture = self._unseen.picture() if self._unseen else self._core.get_screen()
        return picture[self._crop]

    def sound(self) -> np.ndarray:
        """The last frame's sound, as (samples, 2) of int16. Only the plain path makes it."""
        return np.array(self._core.get_audio(), np.int16).reshape(-1, 2)

    def variables(self) -> dict[str, int]:
        """The values of the variables in data.json, and of any places that the script sets."""
        values = self._data.lookup_all()
        listed = {name: values[name] for name in self._variables if name in values}
        if missing := _PLACES - listed.keys():
            made = self._scorer.script_variables()
            listed |= {name: made[name] for name in sorted(missing) if name in made}
        return listed

    def ram(self) -> np.ndarray:
        """A copy of the console's RAM, as one array of bytes in the core's own order."""
        return np.frombuffer(b"".join(self._data.memory.blocks.values()), np.uint8)

    def console_state(self) -> bytes:
        """What a .state file holds, unpacked. Take it on the plain path, where the sound runs."""
        return bytes(self._core.get_state())

    def save(self) -> SavedGame:
        assert self._level is not None
        script, console = self._scorer.history(), b""
        if script is not None:
            console = self._unseen.state() if self._unseen else self.console_state()
        return SavedGame(self._level, self.shortcuts, self._pads.tobytes(), console, script or b"")

    def restore(self, saved: SavedGame) -> None:
        """Go back, or forward, to a saved game. There is no picture until the next `advance`."""
        self._choose(saved.level)
        self._origin, pads = None, array("H", saved.pads)
        if not saved.console or saved.shortcuts != self.shortcuts:
            self._play_again(pads)
            return
        self._set_state(self._unseen.padded(saved.console) if self._unseen else saved.console)
        self._scorer.restore(saved.script)
        self._pads, self._mark, self._is_drawn = pads, (len(pads), saved.console), True

    def first_difference(self, steps: Sequence[Sequence[int]]) -> int | None:
        """Play these pads on both paths. Returns the first step that differs, counted from 1."""
        pairs = zip(self._trace(steps, plain=True), self._trace(steps), strict=True)
        return next((number for number, (a, b) in enumerate(pairs, 1) if a != b), None)

    def write_bk2(self, path: Path, pads: Sequence[int], state: bytes | None = None) -> None:
        """Write an episode on the current level in stable-retro's movie format."""
        assert self._game is not None
        movie = stable_retro.Movie(str(path), True, 1)
        movie.configure(self._game.folders[-1].name, self._core)
        movie.set_state(state or self._level_state())
        for pad in (0, *pads):  # The first frame is the reset's.
            for button, pressed in enumerate(self._mask(pad)):
                movie.set_key(button, bool(pressed), 0)
            movie.step()
        movie.close()

    def close(self) -> None:
        # The data points into the core's memory, so it must not outlast the core.
        vars(self).pop("_scorer", None)
        self._data = self._core = self._game = self._level = self._unseen = None

    def _run(self, pads: Sequence[int], draw: bool) -> tuple[float, bool]:
        total, drawn_frame = 0.0, len(pads) if draw else 0
        for number, pad in enumerate(pads, 1):
            self._pads.append(pad)
            self._run_frame(pad, number == drawn_frame)
            reward, done = self._scorer.update()
            total += reward
            if done:
                return total, True
        return total, False

    def _run_frame(self, pad: int, draw: bool) -> None:
        if pad != self._held:
            self._core.set_button_mask(self._mask(pad), 0)
            self._held = pad
        if self._unseen is None:
            self._core.step()
        else:
            self._unseen.run_and_draw() if draw else self._unseen.run()
            self._is_drawn = draw

    def _play_again(self, pads: Sequence[int]) -> None:
        """Load the episode's first state, and play `pads` from there."""
        self._set_state(self._origin or self._level_state())
        self._core.set_button_mask(self._mask(0), 0)
        self._core.step()
        self._pads, self._is_drawn = array("H"), True
        self._mark = -_MARK_FRAMES, b""
        if self._unseen:
            self._unseen.begin()
        self._scorer.restart()
        while len(self._pads) < len(pads):  # A movie may go on past the episode's end.
            self.advance(pads[len(self._pads) :])

    def _draw_again(self) -> None:
        """Run the last few frames again, since a game may change the picture as it is drawn."""
        assert self._unseen is not None
        memory, (start, state) = self._data.memory.blocks, self._mark
        self._set_state(self._unseen.padded(state))
        for number, pad in enumerate(self._pads[start:], start + 1):
            self._run_frame(pad, number == len(self._pads))
        if self._data.memory.blocks != memory:  # The script writes to it.
            self._play_again(self._pads)

    def _set_state(self, state: bytes) -> None:
        if not self._core.set_state(state):
            assert self._game is not None and self._level is not None
            raise refusal(self._game, self._level.state)
        self._held = None

    def _choose(self, level: Level) -> None:
        if level == self._level:
            return
        if level.game not in self._games:
            (self._games[level.game],) = require_roms([level.game], self._scenario_name)
        game = self._games[level.game]
        if game is not self._game:
            self._insert(game)
        game.level(level.state)  # Refuses a name that is no level.
        self._state, self._level = None, level
        key = game.rom, self._scenario
        if self.shortcuts and key not in _plays_alike:
            _plays_alike[key] = self._has_passed_trial(game, level)
        if not _plays_alike.get(key):
            self._unseen, self._scorer = None, Scorer(self._data, self._scenario)

    def _level_state(self) -> bytes:
        """Generating a level is slow, and a restored game seldom needs its start."""
        assert self._game is not None and self._level is not None
        if self._state is None:
            run_frame = self._unseen.run_with_sound if self._unseen else None
            name = self._level.state
            self._state = starting_state(self._core, self._data, self._game, name, run_frame)
        return self._state or self._power_on

    def _insert(self, game: Game) -> None:
        scenario = game.find_scenario(self._scenario_name)
        files = check_integration(game, self._scenario_name)
        self.close()
        self._core = new_core(str(game.rom))
        self._data = stable_retro.data.GameData()
        self._core.configure_data(self._data)
        self._core.step()
        self._power_on = self.console_state()
        if not self._data.load(str(files.data), str(files.scenario)):
            raise UserError(f"Cannot load {scenario}, or the data.json or script beside it.")
        x, y, width, height = self._data.crop_info(0)
        self._crop = (
            slice(y, y + height if height else None),
            slice(x, x + width if width else None),
        )
        self._variables = sorted(self._data.list_variables())
        self._buttons = len(game.console.buttons)
        self._masks: dict[int, np.ndarray] = {}
        self._scorer = (Scorer if self._plain else quickest_scorer)(self._data, files.scenario)
        if game.console.name == "Genesis" and not self._plain:
            self._unseen = UnseenFrames.find()
        self._game, self._scenario = game, scenario

    def _has_passed_trial(self, game: Game, level: Level) -> bool:
        """A pass is noted in the cache, which saves each later process a quarter of a second."""
        assert game.rom is not None
        code = [
            Path(__file__).with_name(f"{name}.py") for name in ("emulator", "scoring", "unseen")
        ]
        files = [*code, game.rom, *rule_files(game, self._scenario)]
        facts = str(self._scenario), self.shortcuts, stable_retro.__version__, str(self._filtered)
        note = cache_path(*facts, stored_state(game, level.state), *map(Path.read_bytes, files))
        if note.exists():
            return True
        if has_passed := self._passes_trial():
            with suppress(RunError):
                write_whole(note, "The shortcuts change nothing.\n")
        return has_passed

    def _passes_trial(self) -> bool:
        """Whether a few seconds play alike on both paths, whatever flags drawing might have set."""
        plain = self._trace(_TRIAL_STEPS, plain=True)
        if self._trace(_TRIAL_STEPS) != plain:
            return False
        if self._unseen is None:
            return True
        self._unseen.raises_sprite_flags = True
        flagged = self._trace(_TRIAL_STEPS)
        self._unseen.raises_sprite_flags = False
        # Memory is left out: a game may store the status, and never look at those flags.
        return [step[:3] for step in flagged] == [step[:3] for step in plain]

    def _trace(self, steps: Sequence[Sequence[int]], plain: bool = False) -> list[_Step]:
        unseen, scorer, trace, done = self._unseen, self._scorer, [], True
        if plain:
            self._unseen, self._scorer = None, Scorer(self._data, self._scenario)
        self._origin = None
        for pads in steps:
            if done:
                self._play_again(())
            reward, done = self.advance(pads)
            memory = [*self._data.memory.blocks.values(), unseen.sound_memory() if unseen else b""]
            picture = np.ascontiguousarray(self.screen()).data
            trace.append(_Step(reward, done, zlib.crc32(picture), zlib.crc32(b"".join(memory))))
        if plain:
            self._unseen, self._scorer = unseen, scorer
        return trace

    def _mask(self, pad: int) -> np.ndarray:
        if pad not in self._masks:
            allowed = self._data.filter_action(pad) if self._filtered else pad
            self._masks[pad] = (allowed >> np.arange(self._buttons) & 1).astype(np.uint8)
        return self._masks[pad]


def new_core(rom: str) -> Any:
    for _ in range(2):
        try:
            return stable_retro.RetroEmulator(rom)
        except RuntimeError as error:
            if "multiple emulator" not in str(error):
                raise UserError(f"The emulator cannot load {rom}: {error}.") from None
        gc.collect()  # A dropped environment may still hold the emulator.
    raise EmulatorInUseError
