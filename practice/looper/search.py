"""Which of Looper's saved games the beam search keeps. It follows the generator's marks."""

import ctypes
from collections.abc import Sequence

import numpy as np

from practice.beam import PLAYING, compiled_rules, quickest_finish, spread
from practice.looper import LOOPER
from sonic_agents.config.env import SONIC_ACTIONS

# The start of `Saved`, in host.c.
_FIELDS = [("place", "i8"), ("key", "i8"), ("progress", "i4"), ("frame", "u2"), ("status", "u2")]


def start(state: str) -> tuple[ctypes.CDLL, np.ndarray]:
    """The rules with this level loaded, and one saved game at its start."""
    rules = compiled_rules(LOOPER)
    rest = ctypes.c_int.in_dll(rules, "saved_size").value - np.dtype(_FIELDS).itemsize
    games = np.zeros(1, [*_FIELDS, ("rest", f"V{rest}")])
    rules.generate_level(*LOOPER.zone_and_seed(state))
    rules.start_saved(games.ctypes)
    return rules, games


def search(
    state: str, actions: Sequence[Sequence[str]] = SONIC_ACTIONS, width: int = 400
) -> list[int] | None:
    """The quickest finish that a beam of `width` saved games finds, as indices of `actions`."""
    rng = np.random.default_rng(0)

    def survivors(games: np.ndarray) -> np.ndarray:
        alive = np.flatnonzero(games["status"] == PLAYING)
        alive = alive[np.argsort(-games["progress"][alive], kind="stable")]
        return alive[spread(games["place"][alive], games["key"][alive], width, rng)]

    return quickest_finish(*start(state), actions, survivors)
