"""The moves that come from outside: the config's, or a checkpoint's."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from sonic_agents.algorithms.pathfinder.config import PathfinderParams, read_pads
from sonic_agents.algorithms.pathfinder.moves import Move

_RIGHT = [("RIGHT",)]  # Which way a policy is taken to head.


class Given(NamedTuple):
    moves: list[Move]
    has_prior: bool = False  # Its move is then the first.
    frames_needed: int = 1


def given_moves(env: gym.Env, params: PathfinderParams, checkpoints: Sequence[Path] = ()) -> Given:
    """Only a checkpoint needs torch."""
    rng = np.random.default_rng([params.seed, 3])
    use = params.use_of(checkpoints[0]) if checkpoints else None
    if use == "skills":
        from sonic_agents.algorithms.pathfinder.skill_moves import Skills

        skills = Skills(checkpoints[0], env, params.cnn)
        moves = [
            Move(
                _RIGHT,
                params.skill_steps,
                reluctance=rank * params.skill_reluctance,
                policy=partial(skills.choose, rng=rng, skill=skill),
            )
            for rank, skill in enumerate(skills.order)
        ]
        return Given(moves, frames_needed=skills.frames_needed)
    moves = []
    for move in params.moves.values():
        buttons = read_pads(move.pads)
        moves.append(Move(buttons, len(buttons), reluctance=move.reluctance, lands=move.jumps))
    if not use:
        return Given(moves)
    from sonic_agents.algorithms.pathfinder.prior import Prior

    prior = Prior(checkpoints[0], env, params.cnn)
    turn = Move(_RIGHT, params.prior_steps, policy=partial(prior.choose, rng=rng))
    return Given([turn, *moves], True, prior.frames_needed)
