"""Whether this machine can run a PPO config."""

import math

import psutil

from sonic_agents.errors import UserError
from sonic_agents.networks import limits
from sonic_agents.ppo.config import PPOConfig


def check(config: PPOConfig, copies: int = 1) -> None:
    """Refuse a config that this machine cannot run."""
    params = config.train_params
    limits.check(config)
    frames = params.n_steps * (params.n_envs + params.nmixup)
    needed = (
        frames * math.prod(config.env_params.observation_shape)
        + params.n_envs * limits.EMULATOR_BYTES
    )
    if needed > (total := psutil.virtual_memory().total):
        raise UserError(
            f"A rollout and its emulators need {needed / 2**30:,.1f} GiB, and this machine has "
            f"{total / 2**30:,.1f}. Lower train_params.n_steps or n_envs."
        )


def check_one(config: PPOConfig, copies: int = 1) -> None:
    """For an agent whose PPO has one environment, whatever `n_envs` says."""
    check(config.changed("train_params", n_envs=1), copies)
