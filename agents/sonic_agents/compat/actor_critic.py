"""Release 0.3's actor-critic, which its guide had people build on."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import torch

from sonic_agents import registry
from sonic_agents.actor_critic.agent import ActorCriticAgent
from sonic_agents.actor_critic.config import ActorCriticConfig
from sonic_agents.agent import Groups, Setup, Transition
from sonic_agents.config.learner import AdamStats
from sonic_agents.config.sections import Config
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.loops.episode import play_episode
from sonic_agents.loops.playing import play_stepwise
from sonic_agents.loops.stepwise import train_stepwise
from sonic_agents.runs.checkpoints import with_adam_stats
from sonic_agents.runs.run import Run


class Trajectory(NamedTuple):
    observations: list[np.ndarray]
    actions: list[int]
    rewards: list[float]
    score: float


class ActorCritic(ActorCriticAgent):
    def __init__(self, config: ActorCriticConfig, seed: int) -> None:
        torch.manual_seed(seed)
        super().__init__(config, Setup(*spaces_of(config.env_params), seed))

    def play_episode(self, env: gym.Env) -> Trajectory:
        steps: list[Transition] = []
        played = play_episode(self, env, observe=steps.append)
        observations, rewards = [s.observation for s in steps], [s.reward for s in steps]
        return Trajectory(observations, played.actions, rewards, played.score)

    def learn(self, episode: Any) -> float:
        steps = zip(episode.observations, episode.actions, episode.rewards, strict=True)
        return super().learn([Transition(o, a, r, o, False, False) for o, a, r in steps])

    def set_state(self, groups: Groups, adam_stats: AdamStats = "all") -> None:
        super().set_state(with_adam_stats(groups, adam_stats))


def play(env: gym.Env, config: Config, checkpoints: Sequence[Path]) -> None:
    play_stepwise(registry.find_agent("actor-critic"), env, config, checkpoints)


def train(config: Config, run: Run) -> None:
    train_stepwise(registry.find_agent("actor-critic"), run)
