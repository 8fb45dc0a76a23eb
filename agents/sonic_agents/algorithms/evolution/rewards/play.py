"""At test time, PPO goes on training on the reward that evolved."""

import logging
from collections.abc import Sequence
from pathlib import Path

import gymnasium as gym

from sonic_agents.algorithms.evolution.rewards.config import RewardConfig
from sonic_agents.ppo import play as ppo
from sonic_agents.runs.checkpoints import load_checkpoint

logger = logging.getLogger(__name__)


def play(env: gym.Env, config: RewardConfig, checkpoints: Sequence[Path]) -> None:
    """Of several checkpoints, the first supplies the reward."""
    if checkpoints and config.train_params.evolved_reward and not config.train_params.frozen:
        terms = {k: float(v) for k, v in load_checkpoint(checkpoints[0]).group("reward").items()}
        logger.info("The evolved reward: %s.", ", ".join(f"{k} {v:.3g}" for k, v in terms.items()))
        config = config.paying(terms)
    ppo.play(env, config, checkpoints)
