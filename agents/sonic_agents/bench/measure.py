"""Steps a second of the environments, of inference and of training, beside the stock baseline."""

import json
import logging
import math
import subprocess
import sys
import time
from collections.abc import Callable
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import torch

from sonic_agents.bench.remote import random_speeds
from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.pool import EnvPool
from sonic_agents.errors import RunError
from sonic_agents.games.catalog import Level
from sonic_agents.games.importing import require_roms
from sonic_agents.networks import device as hardware
from sonic_agents.ppo.config import PPOConfig
from sonic_agents.ppo.model import make_learner
from sonic_agents.ppo.vec_env import PoolVecEnv
from sonic_agents.runs.layers import Source, read_file, resolve
from sonic_agents.runs.provenance import cpu_name

logger = logging.getLogger(__name__)


class Work(NamedTuple):
    """With 84x84 frames, 4 stacked, the Nature CNN, batch 256, 3 epochs, no bonus and no mixup."""

    level: Level
    steps: int = 6144
    envs: int = 8
    seed: int = 0
    device: str = "auto"

    def config(self) -> PPOConfig:
        values = {
            "train_params": {
                "n_envs": self.envs,
                "n_steps": max(2, min(256, self.steps // self.envs)),
                "batch_size": 256,
                "nmixup": 0,
                "seed": self.seed,
                "device": self.device,
            },
            "env_params": {"stack": 4, "exp_type": []},
        }
        config = resolve("ppo", [read_file("ppo_2018.yaml"), Source("bench", values)])
        assert isinstance(config, PPOConfig)
        return config


def benchmark(work: Work, rounds: int) -> dict[str, Any]:
    """Ours and the baseline take turns, so that a machine's changing load falls on both."""
    config = work.config()
    device = hardware.choose_device(work.device)
    require_roms([work.level.game])
    results = []
    for index in range(rounds):
        result = {
            **_ours(work, config),
            "stock_training": _stock(work, config),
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
        "level": str(work.level),
        "envs": work.envs,
        "cpu": cpu_name(),
        "cores": hardware.usable_cores(),
        "device": str(device),
        "precision": "bfloat16" if hardware.has_bfloat16(device) else "float32",
        "steps_per_second": {name: median(r[name] for r in results) for name in results[0]},
        "speedup": median(r["training"] / r["stock_training"] for r in results),
        "bonus_share": median(r["environment"] / r["bonuses"] for r in results),
        "socket_share": median(r["random_over_socket"] / r["random_in_process"] for r in results),
        "rounds": results,
    }


def _speed(action: Callable[[], object], steps_each: int, steps: int) -> float:
    action()
    repeats, start = math.ceil(steps / steps_each), time.perf_counter()
    for _ in range(repeats):
        action()
    return repeats * steps_each / (time.perf_counter() - start)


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

        def infer() -> None:
            learner.policy(torch.as_tensor(frames, device=learner.device))[0].cpu()

        def train() -> None:
            learner.collect()
            learner.train()

        speeds = {"environment": _speed(step, work.envs, work.steps // 2 + 1)}
        speeds["bonuses"] = _speed(count, work.envs, work.steps)
        with torch.no_grad(), hardware.threads(hardware.usable_cores() - work.envs):
            speeds["inference"] = _speed(infer, work.envs, work.steps // 2 + 1)
        speeds["training"] = _speed(train, work.envs * params.n_steps, work.steps)
    return speeds


def _stock(work: Work, config: PPOConfig) -> float:
    (game,) = require_roms([work.level.game])
    params = config.train_params
    job = {
        "game": game.folders[-1].name,
        "state": work.level.state,
        "scenario": str(game.scenario),
        "integrations": [str(folder.parent) for folder in game.folders],
        "envs": work.envs,
        "stack": config.env_params.stack,
        "steps": work.steps,
        "ppo": {
            "n_steps": params.n_steps,
            "batch_size": params.batch_size,
            "n_epochs": params.n_opt_epochs,
            "seed": work.seed,
            "device": work.device,
        },
    }
    command = [sys.executable, "-m", "sonic_agents.bench.stock", json.dumps(job)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise RunError(f"The stock baseline failed:\n{result.stderr[-2000:]}")
    return float(result.stdout.split()[-1])
