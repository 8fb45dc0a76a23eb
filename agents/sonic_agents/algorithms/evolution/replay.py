"""Playing one individual's episode again, from its generation's record."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sonic_agents.agent import Actor
from sonic_agents.algorithms.evolution.config import PolicyConfig
from sonic_agents.algorithms.evolution.task import policy_of
from sonic_agents.envs.contest import ContestEnv
from sonic_agents.envs.wrappers import wrap
from sonic_agents.errors import UserError
from sonic_agents.games.movies import Movie
from sonic_agents.loops.episode import play_episode
from sonic_agents.machine.threads import threads
from sonic_agents.runs.checkpoints import load_checkpoint
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.generations import Generations
from sonic_agents.runs.resolving import read_trusted, resolve


class _Script:
    def __init__(self, actions: Sequence[int]) -> None:
        self._actions = actions

    def reset(self) -> None:
        self._next = iter(self._actions)

    def act(self, observation: np.ndarray) -> int:
        return next(self._next)


def film_individual(path: Path, generation: int, index: int, allowed: Sequence[str] = ()) -> Movie:
    """The same level, sticky actions and length, and so the same score."""
    folder, records = RunFolder(path), Generations(path)
    individuals = records.read(generation).individuals
    if index >= len(individuals):
        raise UserError(f"Generation {generation} has individuals 0 to {len(individuals) - 1}.")
    individual, agent = individuals[index], folder.read_provenance()["agent"]
    config = resolve(agent, [read_trusted(folder, allowed)], with_checkpoint=False)
    with threads(1), ContestEnv(individual.level, individual.length) as game:
        actor: Actor = _Script(individual.actions)
        if isinstance(config, PolicyConfig):
            arrays = {**load_checkpoint(folder.last).group("weights"), **records.arrays(generation)}
            actor = policy_of(config, individual.genome, arrays, individual.seed)
        play_episode(actor, wrap(game, config.env_params), individual.seed)
    return Movie(individual.level, game.pads)
