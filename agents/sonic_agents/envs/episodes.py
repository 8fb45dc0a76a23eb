"""Playing whole episodes with a fixed policy."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from sonic_agents.envs.contest import ContestEnv
from sonic_agents.envs.params import EnvParams
from sonic_agents.envs.pool import Episode
from sonic_agents.envs.wrappers import wrap
from sonic_agents.games.catalog import Level


class Actor(Protocol):
    """A policy that does not learn."""

    def reset(self) -> None: ...

    def act(self, observation: np.ndarray) -> int: ...


def play_episodes(
    actor: Actor,
    levels: Sequence[Level],
    params: EnvParams,
    seed: int,
    on_step: Callable[[ContestEnv], None] = lambda _: None,
) -> list[Episode]:
    """One episode on each of `levels`, in order."""
    game = ContestEnv(levels[0], params.max_episode_steps, hosted=True)
    episodes = []
    with wrap(game, params) as env:
        for index, level in enumerate(levels):
            observation, info = env.reset(seed=None if index else seed, options={"level": level})
            actor.reset()
            done = False
            while not done:
                observation, _, terminated, truncated, info = env.step(actor.act(observation))
                done = terminated or truncated
                on_step(game)
            episodes.append(Episode(level, info["score"], info["length"]))
    return episodes
