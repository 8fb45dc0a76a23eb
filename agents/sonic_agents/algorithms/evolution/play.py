"""ES and its kin on one unseen level: the search goes on, an episode at a time."""

from collections.abc import Sequence
from pathlib import Path

import gymnasium as gym
import numpy as np

from sonic_agents.algorithms.evolution.config import PolicyConfig
from sonic_agents.algorithms.evolution.search import ReferenceSampler, Search
from sonic_agents.algorithms.evolution.strategies.base import Fitness
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.envs.wrappers import wrap
from sonic_agents.loops.best_checkpoint import play_from_best
from sonic_agents.loops.episode import play_episode


def play(env: gym.Env, config: PolicyConfig, checkpoints: Sequence[Path]) -> None:
    """A contestant can neither end an episode nor seed one, so nothing is cut short or paired."""
    params, env = config.train_params, wrap(env, config.env_params)
    search, rng = Search(config), np.random.default_rng(params.seed)

    def find_reference() -> None:
        if search.lacks_reference:
            sampler = ReferenceSampler(
                spaces_of(config.env_params).actions, params.virtual_batch, params.seed
            )
            while sampler.steps < params.virtual_batch:
                play_episode(sampler, env)
            search.reference = sampler.sample()

    def play_best() -> float:
        find_reference()
        return play_episode(search, env).score

    def play_generation() -> float:
        find_reference()
        candidates, results = search.strategy.ask(rng), []
        for candidate in candidates:
            weights = search.space.build(candidate.genome, search.strategy.parent)
            search.policy.load(weights, search.reference)
            played = play_episode(search.policy, env)
            results.append(Fitness(played.score, played.behaviour(params.behaviour_times)))
        search.strategy.tell(candidates, results)
        return max(result.score for result in results)

    play_from_best(
        search, checkpoints, params, play_best if params.frozen else play_generation, play_best
    )
