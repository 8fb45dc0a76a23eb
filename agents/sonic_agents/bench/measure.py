"""Steps a second of PPO's training, beside the stock baseline and this machine's limit."""

import logging
from statistics import median
from typing import Any

import numpy as np

from sonic_agents.bench.limit import limit, one_core_speeds
from sonic_agents.bench.remote import random_speeds
from sonic_agents.bench.work import Work, medians, speed, stock_ppo_arguments, stock_training
from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.pool import EnvPool
from sonic_agents.games.importing import require_roms
from sonic_agents.machine import device as hardware
from sonic_agents.machine.threads import usable_cores
from sonic_agents.ppo.config import PPOConfig
from sonic_agents.ppo.model import make_learner
from sonic_agents.runs.provenance import cpu_name
from sonic_agents.vector.pool_vec_env import PoolVecEnv

logger = logging.getLogger(__name__)


def describe(work: Work) -> dict[str, Any]:
    """What is measured, and on what. It refuses work that cannot run here."""
    device = hardware.choose_device(work.device)
    require_roms([work.level.game])
    return {
        "level": str(work.level),
        "envs": work.envs,
        "cpu": cpu_name(),
        "cores": usable_cores(),
        "device": str(device),
        "precision": "bfloat16" if hardware.has_bfloat16(device) else "float32",
    }


def benchmark(work: Work, rounds: int) -> dict[str, Any]:
    """Ours and the baseline take turns, so that a machine's changing load falls on both."""
    config = work.config()
    machine = describe(work)
    results = []
    for index in range(rounds):
        result = {
            **_ours(work, config),
            "stock_training": stock_training(work, "PPO", 1, **stock_ppo_arguments(work)),
            **random_speeds(work.level, work.steps // 2),
        }
        logger.info(
            "Round %d: %.0f steps/s, stock %.0f",
            index + 1,
            result["training"],
            result["stock_training"],
        )
        results.append(result)
    return {
        **machine,
        "steps_per_second": medians(results),
        "speedup": median(r["training"] / r["stock_training"] for r in results),
        "limit_share": median(r["training"] / r["limit"] for r in results),
        "bonus_share": median(r["environment"] / r["bonuses"] for r in results),
        "socket_share": median(r["random_over_socket"] / r["random_in_process"] for r in results),
        "rounds": results,
    }


def _ours(work: Work, config: PPOConfig) -> dict[str, float]:
    params, rng = config.train_params, np.random.default_rng(work.seed)
    with EnvPool([work.level], config.env_params, work.envs) as pool:
        learner = make_learner(PoolVecEnv(pool), params, work.seed)
        frames = pool.reset(work.seed)
        exploration = Exploration({"x": 1, "obs": 1})

        def step() -> None:
            pool.step(rng.integers(len(config.env_params.actions), size=work.envs))

        def count() -> None:
            for frame in frames:
                exploration.visit("level", 0.0, frame[..., -1:])

        def train() -> None:
            learner.collect()
            learner.train()

        speeds = {"environment": speed(step, work.envs, work.steps // 2 + 1)}
        speeds["bonuses"] = speed(count, work.envs, work.steps)
        speeds["training"] = speed(train, work.envs * params.n_steps, work.steps)
    speeds |= one_core_speeds(work, config.env_params, learner)
    return speeds | {"limit": limit(speeds, usable_cores(), learner.device.type)}
