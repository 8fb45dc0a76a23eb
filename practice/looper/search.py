"""Which of Looper's saved games the beam search keeps. It follows the generator's marks."""

import ctypes
from collections.abc import Sequence

import numpy as np

from practice.beam import PLAYING, compiled_rules, quickest_finish
from practice.looper import LOOPER
from sonic_agents.config.env import SONIC_ACTIONS

# The start of `Saved`, in host.c.
_FIELDS = [
    ("place", "i8"),
    ("key", "u8"),
    ("progress", "i4"),
    *((name, "u2") for name in ("frame", "status", "grounded")),
]
_PLACES = 48 * 512 * 64 * 8  # Marks, columns, rows and speeds.
# A game counts for less from _NEAR pixels behind the leader, up to _FAR times as far.
_NEAR, _FAR = 300, 10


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
    rng, visits = np.random.default_rng(0), np.zeros(_PLACES, np.uint16)

    def survivors(games: np.ndarray) -> np.ndarray:
        """The leaders, and those in the places that have been kept least often."""
        alive = np.flatnonzero(games["status"] == PLAYING)
        alive = alive[np.argsort(-games["progress"][alive], kind="stable")]
        alive = alive[np.sort(np.unique(games["key"][alive], return_index=True)[1])]
        place, progress = games["place"][alive], games["progress"][alive]
        behind = progress[:1] - progress
        _, where, crowd = np.unique(place, return_inverse=True, return_counts=True)
        priority = (1 + visits[place] / 8) * (1 + rng.random(len(alive)) * crowd[where])
        priority *= 1 + np.minimum(behind / _NEAR, _FAR) ** 2
        priority[: width // 8] = 0
        order = np.argsort(priority, kind="stable")
        # Some always have their feet on the ground, since a fall into a pit is full of new places.
        priority[order[games["grounded"][alive[order]] > 0][: width // 3]] = 0
        kept = np.argsort(priority, kind="stable")[:width]
        visits[place[kept]] += 1
        return alive[kept]

    return quickest_finish(*start(state), actions, survivors)
