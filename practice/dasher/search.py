"""Which of Dasher's saved games the beam search keeps."""

import ctypes
from collections.abc import Sequence

import numpy as np

from practice.beam import PLAYING, compiled_rules, quickest_finish
from practice.dasher import DASHER
from sonic_agents.config.env import SONIC_ACTIONS

# Every way to hold the pad but LEFT, with RIGHT+B too, which the seven actions lack.
NO_LEFT = [(*a, *b, *c) for a in ((), ("RIGHT",)) for b in ((), ("DOWN",)) for c in ((), ("B",))]

# These mirror game.h.
_CHARGING = 3
_GAME = np.dtype(
    [(name, "i4") for name in ("x", "y")]
    + [(name, "i2") for name in ("vx", "vy", "frame", "charge", "popped_at")]
    + [(name, "u1") for name in ("popped", "status", "pose", "grounded", "held", "faces_left")]
    + [("rest", "V12")]
)


def search(
    state: str,
    actions: Sequence[Sequence[str]] = SONIC_ACTIONS,
    width: int = 3000,
    forward_only: bool = False,
) -> list[int] | None:
    """The quickest finish that a beam of `width` saved games finds, as indices of `actions`.

    With `forward_only`, the hero may neither move left nor charge a spin dash.
    """
    rules, games, rng = compiled_rules(DASHER), np.zeros(1, _GAME), np.random.default_rng(0)
    if ctypes.c_int.in_dll(rules, "game_size").value != _GAME.itemsize:
        raise RuntimeError("_GAME no longer matches game.h")
    rules.generate_level(*DASHER.zone_and_seed(state))
    rules.start_game(games.ctypes)
    rules.step_game(games.ctypes, 0)  # A reset runs one frame.

    def survivors(games: np.ndarray) -> np.ndarray:
        allowed = games["status"] == PLAYING
        if forward_only:
            allowed &= (games["vx"] >= 0) & (games["pose"] != _CHARGING)
        return _survivors(games, np.flatnonzero(allowed), width, rng)

    return quickest_finish(rules, games, actions, survivors)


def is_gated(state: str, width: int = 1000) -> bool:
    """Whether it needs going left, or a spin dash."""
    return search(state, NO_LEFT, width, forward_only=True) is None


def _survivors(
    games: np.ndarray, alive: np.ndarray, width: int, rng: np.random.Generator
) -> np.ndarray:
    """The leaders, and a spread of others near them: the way on may begin by going back."""
    if not len(alive):
        return alive
    x = games["x"][alive]
    alive = alive[np.argsort(-x, kind="stable")][: (x > x.max() - (480 << 8)).sum()]
    near = games[alive]
    place = (near["x"].astype(np.int64) >> 12) << 8 | (near["y"] >> 12) + 16
    key = place << 6 | (near["vx"] >> 7) + 32
    for field, shift in (("vy", 9), ("pose", 0), ("charge", 8), ("held", 4), ("faces_left", 0)):
        key = key << 4 | (near[field] >> shift) & 15
    distinct = np.sort(np.unique(key, return_index=True)[1])
    # A crowded place must not squeeze out the only game that has reached another.
    _, where, crowd = np.unique(place[distinct], return_inverse=True, return_counts=True)
    priority = rng.random(len(distinct)) * crowd[where]
    priority[: width // 4] = 0
    return alive[distinct[np.argsort(priority, kind="stable")[:width]]]
