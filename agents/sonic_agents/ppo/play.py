"""PPO on one unseen level: choose among the checkpoints, and go on learning."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import gymnasium as gym
from stable_baselines3.common.vec_env import DummyVecEnv

from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.wrappers import Step, Tally, wrap
from sonic_agents.loops.best_checkpoint import play_on_from_best
from sonic_agents.ppo.config import PPOConfig
from sonic_agents.ppo.model import EndRollout, make_learner


class _Turns(Tally):
    """Ends the rollout once the turn has had its episodes."""

    def begin(self, episodes: int | None) -> None:
        self._first, self._count = len(self.episodes), episodes

    @property
    def scores(self) -> list[float]:
        return [score for score, _ in self.episodes[self._first :]]

    @property
    def is_over(self) -> bool:
        return len(self.episodes) - self._first == self._count

    def step(self, action: Any) -> Step:
        if self.is_over:
            raise EndRollout
        return super().step(action)


def play(env: gym.Env, config: PPOConfig, checkpoints: Sequence[Path]) -> None:
    params, bonuses = config.train_params, config.env_params.bonuses
    # Sums depend on the thread count, which must not differ between `evaluate` and `play`.
    params = params.model_copy(update={"threads": params.threads or 1})
    exploration = Exploration(bonuses) if bonuses and not params.frozen else None
    turns = _Turns(wrap(env, config.env_params, exploration))
    learner = make_learner(DummyVecEnv([lambda: turns]), params, params.seed)

    def take_turn(episodes: int | None) -> float:
        turns.begin(episodes)
        while not turns.is_over:
            learner.set_progress(turns.steps / config.env_params.budget)
            learner.collect()
            if not params.frozen:
                learner.train()
        return fmean(turns.scores)

    turn, rest = partial(take_turn, params.weights_choose_eps), partial(take_turn, None)
    play_on_from_best(learner, checkpoints, params, turn, rest)
