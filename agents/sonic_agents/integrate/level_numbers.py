"""A byte that tells a new level from the others, since a script is not told its state's name."""

from collections.abc import Mapping

import numpy as np

from sonic_agents.errors import UserError
from sonic_agents.games.rig import Rig, State
from sonic_agents.integrate.presses import RandomPlay

_FRAMES = 300


def find_level_byte(
    rig: Rig, new: State, others: Mapping[str, State], play: RandomPlay
) -> tuple[int, int]:
    """Its address, and its value in the new level. At best it is the game's own level number."""
    starts, is_steady = [], np.ones(len(rig.addresses), bool)
    for state in (*others.values(), new):
        rig.load(state)
        rig.run([0])  # The script first looks after the reset's frame.
        starts.append(first := rig.ram())
        for _ in rig.each_frame(play.pads(_FRAMES)):
            is_steady &= rig.ram() == first
    *theirs, ours = np.array(starts, int)
    differs = np.array(theirs) != ours
    if not differs.all(0).any():
        nearest = list(others)[int(differs.sum(1).argmin())]
        raise UserError(f"This start cannot be told from {nearest}'s. Is it the same level?")
    gaps = np.abs(ours - theirs[-1] - 1) + np.abs(theirs[0])  # As 0, 1, 2 would have.
    index = np.lexsort((gaps, ~is_steady, ~differs.all(0)))[0]
    return int(rig.addresses[index]), int(ours[index])
