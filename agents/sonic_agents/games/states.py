"""The save state that a level starts from: a stored file, or one that the ROM generates."""

import gzip
import zlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from sonic_agents.errors import UserError
from sonic_agents.games.catalog import POWER_ON, Game
from sonic_agents.games.retroarch import core_state, is_retroarch

_MAX_LOADING_FRAMES = 600
_GZIP = b"\x1f\x8b"


def starting_state(
    core: Any, data: Any, game: Game, name: str, run_frame: Callable[[], None] | None = None
) -> bytes:
    """Generating a level runs the emulator, so a state must be loaded afterwards.

    `run_frame` takes the place of the core's own step.
    """
    seeded, stored = _zone_and_seed(game, name), stored_state(game, name)
    return generate_state(core, data, stored, *seeded, run_frame) if seeded else stored


def stored_state(game: Game, name: str) -> bytes:
    """A level's save state, or the one that the ROM generates it from. Power-on's is empty."""
    if name == POWER_ON and name not in game.states.values():
        return b""
    return _read_state(game, f"{game.seeded_zones[0]}.Act1" if _zone_and_seed(game, name) else name)


def generate_state(
    core: Any,
    data: Any,
    base: bytes,
    zone: int,
    seed: int,
    run_frame: Callable[[], None] | None = None,
) -> bytes:
    """Have a practice game's ROM build a level, starting from any of its states."""
    core.set_state(base)
    core.set_button_mask(np.zeros(12, np.uint8), 0)
    for name, value in (("zone", zone), ("seed", seed), ("loading", 1)):
        data.set_value(name, value)
    for _ in range(_MAX_LOADING_FRAMES):
        (run_frame or core.step)()
        if not data.lookup_value("loading"):
            return bytes(core.get_state())
    raise UserError("This ROM does not generate levels from seeds.")


def refusal(game: Game, name: str) -> UserError:
    """For a level whose state the emulator does not accept."""
    path = game.file(f"{name}.state")
    if path and is_retroarch(_file_content(path)):
        return UserError(
            f"The save state {path} is RetroArch's, and the emulator refuses the core's part of "
            f"it. It is from another core or version than stable-retro's {game.console.core}, or "
            "is another console's. To save a start with this core, use: sonic-agents watch"
        )
    return UserError(f"The save state of {game.name}/{name} is damaged, or is another console's.")


def _zone_and_seed(game: Game, name: str) -> tuple[int, int] | None:
    return None if name.casefold() in game.states else game.zone_and_seed(name)


def _read_state(game: Game, state: str) -> bytes:
    path = game.file(f"{game.level(state).state}.state")
    assert path is not None
    return read_state_file(path)


def read_state_file(path: Path) -> bytes:
    """What the core loads, from a file that may be packed, or be RetroArch's."""
    try:
        return core_state(_file_content(path))
    except ValueError as error:
        raise UserError(f"The save state {path} is RetroArch's, but {error}.") from None


def _file_content(path: Path) -> bytes:
    try:
        if not (saved := path.read_bytes()):
            raise EOFError("it is empty")
        if not saved.startswith(_GZIP):  # An emulator's own file, or one that a browser unpacked.
            return saved
        start, size = _unpack(saved)
        return start.ljust(size, b"\0")
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"The save state {path} is damaged: {error}.") from error


@lru_cache(maxsize=64)
def _unpack(packed: bytes) -> tuple[bytes, int]:
    """A state without the zeros that end it, which are most of a Genesis's, and its whole size."""
    state = gzip.decompress(packed)
    return state.rstrip(b"\0"), len(state)
