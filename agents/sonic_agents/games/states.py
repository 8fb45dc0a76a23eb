"""The save state that a level starts from: a stored file, or one that the ROM generates."""

import gzip
import zlib
from functools import lru_cache
from typing import Any

import numpy as np

from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Game

_MAX_LOADING_FRAMES = 600


def starting_state(core: Any, data: Any, game: Game, name: str) -> bytes:
    """Generating a level runs the emulator, so a state must be loaded afterwards."""
    if name.casefold() in game.states or not (seeded := game.zone_and_seed(name)):
        return _read_state(game, name)
    return generate_state(core, data, _read_state(game, f"{game.seeded_zones[0]}.Act1"), *seeded)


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


def _read_state(game: Game, state: str) -> bytes:
    path = game.file(f"{game.level(state).state}.state")
    assert path is not None
    try:
        start, size = _unpack(path.read_bytes())
        return start.ljust(size, b"\0")
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"The save state {path} is damaged: {error}.") from error


@lru_cache(maxsize=64)
def _unpack(packed: bytes) -> tuple[bytes, int]:
    """A state without the zeros that end it, which are most of a Genesis's, and its whole size."""
    state = gzip.decompress(packed)
    return state.rstrip(b"\0"), len(state)
