"""ES and its kin on one unseen level: the search goes on, an episode at a time."""

from collections.abc import Sequence
from pathlib import Path

import gymnasium as gym
import numpy as np

from sonic_agents.envs.wrappers import wrap
from sonic_agents.evolution.config import PolicyConfig
from sonic_agents.evolution.episode import play_episode
from sonic_agents.evolution.search import Search, Wanderer
from sonic_agents.evolution.strategies.base import Outcome
from sonic_agents.networks.choice import play_from_best
from sonic_agents.networks.config import AdamStats
from sonic_agents.runs.checkpoints import Groups


class _OnOneLevel(Search):
    def set_state(self, groups: Groups, adam_stats: AdamStats) -> None:
        self.start_from(groups)


def play(env: gym.Env, config: PolicyConfig, checkpoints: Sequence[Path]) -> None:
    """A contestant can neither end an episode nor seed one, so nothing is cut short or paired."""
    params, env = config.train_params, wrap(env, config.env_params)
    search, rng = _OnOneLevel(config), np.random.default_rng(params.seed)

    def find_reference() -> None:
        if search.lacks_reference:
            wanderer = Wanderer(len(config.env_params.actions), params.virtual_batch, params.seed)
            while wanderer.steps < params.virtual_batch:
                play_episode(wanderer, env)
            search.reference = wanderer.sample()

    def play_best() -> float:
        find_reference()
        return play_episode(search, env).score

    def play_generation() -> float:
        find_reference()
        trials, outcomes = search.strategy.ask(rng), []
        for trial in trials:
            weights = search.space.build(trial.genome, search.strategy.parent)
            search.policy.load(weights, search.reference)
            played = play_episode(search.policy, env)
            outcomes.append(Outcome(played.score, played.behaviour(params.behaviour_times)))
        search.strategy.tell(trials, outcomes)
        return max(outcome.score for outcome in outcomes)

    play_from_best(
        search, checkpoints, params, play_best if params.frozen else play_generation, play_best
    )
