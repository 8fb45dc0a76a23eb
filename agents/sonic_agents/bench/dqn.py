"""Plain DQN beside stable-baselines3's, the full Rainbow beside that, and a full buffer's cost."""

import logging
import math
import time
from statistics import median
from typing import Any

import numpy as np

from sonic_agents.algorithms.rainbow.agent import Collector
from sonic_agents.algorithms.rainbow.config import RainbowConfig
from sonic_agents.algorithms.rainbow.learner import QLearner
from sonic_agents.algorithms.rainbow.replay import Replay, bytes_per_slot
from sonic_agents.bench.work import STACK, Work, configured, medians, speed, stock_training
from sonic_agents.config.layers import Source, read_file
from sonic_agents.envs.pool import EnvPool
from sonic_agents.machine.memory import free_memory
from sonic_agents.machine.threads import threads, usable_cores

logger = logging.getLogger(__name__)

# stable-baselines3's defaults, but for the buffer's size and the share of random actions.
_STEPS_PER_UPDATE, _BATCH, _BUFFER, _EPSILON, _MAX_GRAD_NORM = 4, 32, 20_000, 0.05, 10
_SHARE_OF_STEPS = 4  # A step costs several of PPO's.
_SLOTS_PER_STEP = 100  # So that `--steps` keeps a trial run short. The default fills both presets'.


def benchmark(work: Work, rounds: int) -> dict[str, Any]:
    work = work._replace(steps=math.ceil(work.steps / _SHARE_OF_STEPS))
    results = []
    for index in range(rounds):
        result = {
            "dqn": _ours(work, [read_file("dqn.yaml")], double=False),
            "stock_dqn": _stock(work),
            "rainbow": _ours(work, []),
        }
        logger.info(
            "Round %d: DQN %.0f steps/s, stock %.0f, Rainbow %.0f", index + 1, *result.values()
        )
        results.append(result)
    return {
        "steps_per_second": medians(results),
        "speedup": median(r["dqn"] / r["stock_dqn"] for r in results),
        "rainbow_cost": median(r["dqn"] / r["rainbow"] for r in results),
        "full_buffer": {name: _full_buffer(work, name) for name in ("rainbow", "rainbow_2018")},
        "rounds": results,
    }


def _config(work: Work, sources: list[Source], **params: Any) -> RainbowConfig:
    return configured(
        RainbowConfig, "rainbow", sources, seed=work.seed, device=work.device, **params
    )


def _round_size(work: Work) -> int:
    """The fewest steps that are whole steps of the pool and whole updates."""
    return math.lcm(work.envs, _STEPS_PER_UPDATE)


def _ours(work: Work, sources: list[Source], **params: Any) -> float:
    config = _config(
        work,
        [read_file("rainbow_2018.yaml"), *sources],
        n_envs=work.envs,
        buffer_size=_BUFFER,
        batch_size=_BATCH,
        steps_per_update=_STEPS_PER_UPDATE,
        learning_starts=0,
        epsilon_start=_EPSILON,
        epsilon_end=_EPSILON,
        max_grad_norm=_MAX_GRAD_NORM,
        **params,
    )
    assert config.env_params.stack == STACK
    with EnvPool([work.level], config.env_params, work.envs) as pool:
        collector = Collector(pool, config, work.seed)
        for _ in range(2 * _round_size(work) // work.envs + config.train_params.n_step):
            collector.step()
        return speed(collector.step, work.envs, work.steps)


def _stock(work: Work) -> float:
    size = _round_size(work)
    return stock_training(
        work,
        "DQN",
        2 * size,
        buffer_size=_BUFFER,
        batch_size=_BATCH,
        train_freq=size // work.envs,
        gradient_steps=size // _STEPS_PER_UPDATE,
        learning_starts=0,
        exploration_initial_eps=_EPSILON,
        exploration_final_eps=_EPSILON,
        max_grad_norm=_MAX_GRAD_NORM,
    )


def _full_buffer(work: Work, preset: str) -> dict[str, float]:
    """The share of an update that goes on drawing, reading and setting priorities."""
    config = _config(work, [read_file(f"{preset}.yaml")])
    params, env = config.train_params, config.env_params
    wanted = max(1000, work.steps * _SHARE_OF_STEPS * _SLOTS_PER_STEP)
    size = min(params.buffer_size, wanted, free_memory() // 2 // bytes_per_slot(env))
    replay = Replay(params.model_copy(update={"buffer_size": size}), env, 1, work.seed)
    observation = np.random.default_rng(0).integers(256, size=env.observation_shape, dtype=np.uint8)
    replay.begin(0, observation)
    for _ in range(size):
        replay.add(0, 0, 1.0, observation, False)
    learner, shares = QLearner(params, env, work.seed), []
    with threads(usable_cores(params.threads)):
        for _ in range(3 + work.steps // 32):
            start = time.perf_counter()
            slots, weights = replay.draw(params.batch_size)
            batch, read = replay.read(slots, params.gamma), time.perf_counter()
            errors, learnt = learner.learn(batch, weights), time.perf_counter()
            replay.set_errors(slots, errors)
            shares.append(1 - (learnt - read) / (time.perf_counter() - start))
    return {"size": size, "share": median(shares)}
