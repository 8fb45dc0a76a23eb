"""Joint PPO: one policy, on a pool of emulators that draw their levels from a list.

torch is imported only when it is needed, so that reading the default config stays quick.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import gymnasium as gym

from sonic_agents.agent import AgentSpec, Figures, MemoryNeeds, Player, Setup
from sonic_agents.envs.pool import EnvPool
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.loops.training import run_trainer
from sonic_agents.ppo.config import JointConfig, PPOConfig
from sonic_agents.ppo.starts import make_curriculum, resume_curriculum, routes_of
from sonic_agents.runs.run import Run

if TYPE_CHECKING:
    from sonic_agents.ppo.model import PPOLearner


def make(config: PPOConfig, setup: Setup) -> Player:
    from sonic_agents.ppo.policy import PolicyAgent, make_policy

    return PolicyAgent(make_policy(config.train_params, config.env_params, setup.seed))


def rollout_memory(config: PPOConfig, envs: int) -> MemoryNeeds:
    params, shape = config.train_params, spaces_of(config.env_params).observation_shape
    frames = params.n_steps * (envs + params.nmixup)
    return MemoryNeeds(envs, buffer_bytes=frames * math.prod(shape), buffer_key="n_steps")


def memory(config: PPOConfig, training: bool) -> MemoryNeeds:
    return rollout_memory(config, config.train_params.n_envs if training else 1)


@dataclass
class PPOTrainer:
    config: PPOConfig
    run: Run
    state: "PPOLearner"

    def update(self) -> Figures:
        self.state.set_progress(self.run.progress)
        self.state.collect(self.config.rollout_steps(self.run.steps_left))
        self.state.train()
        return self.state.statistics


def train(config: PPOConfig, run: Run) -> None:
    from sonic_agents.ppo.model import make_learner
    from sonic_agents.vector.pool_vec_env import PoolVecEnv

    params = config.train_params
    curriculum = make_curriculum(params, len(run.levels), routes_of(run), run.seed)
    resume_curriculum(curriculum, run)
    with EnvPool(run.levels, config.env_params, params.n_envs, curriculum=curriculum) as pool:
        learner = make_learner(PoolVecEnv(pool, run.advance), params, run.seed)
        learner.between_chunks = run.stop_request.check
        learner.reset_envs()
        run_trainer(run, PPOTrainer(config, run, learner), pool.exploration)


def play(env: gym.Env, config: PPOConfig, checkpoints: Sequence[Path]) -> None:
    from sonic_agents.ppo.play import play

    play(env, config, checkpoints)


SPEC = AgentSpec(
    make, JointConfig, train=train, play=play, memory=memory, family="ppo", kind="learner"
)
