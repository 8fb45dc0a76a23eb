"""The inner loop: PPO on one level, from given weights, with a new optimiser."""

from statistics import fmean
from typing import Any

import gymnasium as gym
from stable_baselines3.common.vec_env import DummyVecEnv

from sonic_agents.agent import Arrays
from sonic_agents.algorithms.meta.config import MetaConfig
from sonic_agents.algorithms.meta.gradients import META_GRADIENTS
from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.wrappers import Tally, wrap
from sonic_agents.machine.threads import threads
from sonic_agents.networks import state
from sonic_agents.ppo.model import make_learner


class _PPOOnLevel:
    """PPO as an `InnerLearner` that scores each rollout."""

    def __init__(self, game: gym.Env, config: MetaConfig, weights: Arrays, seed: int) -> None:
        self.tally = Tally(wrap(game, config.env_params, Exploration(config.env_params.bonuses)))
        self.scores: list[float] = []
        self._adapting = config.train_params.n_traj1
        params = config.train_params.model_copy(update={"threads": 1})
        self.ppo = make_learner(DummyVecEnv([lambda: self.tally]), params, seed, weights)
        self.train, self.gradient = self.ppo.train, self.ppo.gradient

    def collect(self) -> None:
        if len(self.scores) == self._adapting:
            self.ppo.reset_envs()  # The adapted weights start where the first ones did.
        earlier = len(self.tally.episodes)
        self.ppo.collect()
        finished = [score for score, _ in self.tally.episodes[earlier:]]
        self.scores.append(fmean(finished) if finished else self.tally.score)

    def weights(self) -> Arrays:
        return state.get_weights(self.ppo.policy)


def adapt_on(
    game: gym.Env, config: MetaConfig, weights: Arrays, seed: int
) -> tuple[dict[str, Any], Arrays]:
    """What happened, and the meta-gradient. One thread, so that sums do not depend on the cores."""
    params = config.train_params
    with threads(1):
        learner = _PPOOnLevel(game, config, weights, seed)
        gradient = META_GRADIENTS[config.algorithm](learner, params.n_traj1, params.n_traj2)
    report = {
        "steps": learner.tally.steps,
        "episodes": learner.tally.episodes,
        "score_before": learner.scores[0],
        "score_after": learner.scores[min(params.n_traj1, len(learner.scores) - 1)],
    }
    return report, gradient
