"""The default PPO's steps a second, by its number of environments."""

from statistics import median
from typing import Any

from sonic_agents.bench.work import Work, configured, speed
from sonic_agents.envs.pool import EnvPool
from sonic_agents.ppo.config import PPOConfig
from sonic_agents.ppo.model import make_learner
from sonic_agents.vector.pool_vec_env import PoolVecEnv


def benchmark(work: Work, rounds: int) -> dict[str, Any]:
    """In powers of two, up to twice `work.envs`."""
    counts = [2**power for power in range((2 * work.envs).bit_length()) if 2**power <= 256]
    return {"steps_per_second": {count: _training(work, count, rounds) for count in counts}}


def _training(work: Work, envs: int, rounds: int) -> float:
    """A rollout keeps its size, so that only the number of environments differs."""
    default = configured(PPOConfig, "ppo")
    repeat, params = default.env_params.action_repeat, default.train_params
    n_steps = max(2, min(params.n_envs * params.n_steps, work.steps // repeat) // envs)
    config = configured(PPOConfig, "ppo", n_envs=envs, n_steps=n_steps, device=work.device)
    with EnvPool([work.level], config.env_params, envs) as pool:
        learner = make_learner(PoolVecEnv(pool), config.train_params, work.seed)

        def train() -> None:
            learner.collect()
            learner.train()

        each = envs * n_steps * repeat
        return median(speed(train, each, work.steps, warm_up=not n) for n in range(rounds))
