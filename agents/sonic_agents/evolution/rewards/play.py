"""At test time, PPO goes on training on the reward that evolved."""

from collections.abc import Sequence
from pathlib import Path

import gymnasium as gym

from sonic_agents.evolution.rewards.config import RewardConfig
from sonic_agents.ppo import play as ppo
from sonic_agents.runs.checkpoints import load_checkpoint


def play(env: gym.Env, config: RewardConfig, checkpoints: Sequence[Path]) -> None:
    """Of several checkpoints, the first supplies the reward."""
    terms = load_checkpoint(checkpoints[0]).group("reward") if checkpoints else {}
    ppo.play(env, config.paying({term: float(value) for term, value in terms.items()}), checkpoints)
