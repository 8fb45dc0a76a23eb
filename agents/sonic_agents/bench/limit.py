"""The most that PPO could do here: every core busy with its three kinds of work, and no other."""

from collections.abc import Mapping

import numpy as np
import torch

from sonic_agents.bench.work import Work, speed
from sonic_agents.config.env import EnvParams
from sonic_agents.envs.contest import ContestEnv
from sonic_agents.envs.wrappers import wrap
from sonic_agents.machine.threads import threads
from sonic_agents.ppo.model import PPOLearner


def one_core_speeds(work: Work, params: EnvParams, learner: PPOLearner) -> dict[str, float]:
    """The steps a second of each kind of work, alone on one core. `learner` has a rollout."""
    rng, rollout = np.random.default_rng(work.seed), learner.n_envs * learner.params.n_steps
    with wrap(ContestEnv(work.level), params) as env:
        frames = np.stack([env.reset(seed=work.seed)[0]] * work.envs)

        def emulate() -> None:
            if any(env.step(rng.integers(len(params.actions)))[2:4]):
                env.reset()

        speeds = {"emulation": speed(emulate, 1, work.steps // 2 + 1)}

    def infer() -> None:
        learner.policy(torch.as_tensor(frames, device=learner.device))[0].cpu()

    with torch.no_grad(), threads(1):
        speeds["inference"] = speed(infer, work.envs, work.steps // 2 + 1)
    cores, learner.cores = learner.cores, 1
    try:
        return speeds | {"updates": speed(learner.train, rollout, rollout, warm_up=False)}
    finally:
        learner.cores = cores


def limit(speeds: Mapping[str, float], cores: int, device: str = "cpu") -> float:
    """Steps a second, if the cores shared the work perfectly. A GPU's part is not shared."""
    emulation, network = 1 / speeds["emulation"], 1 / speeds["inference"] + 1 / speeds["updates"]
    if device == "cpu":
        return cores / (emulation + network)
    return 1 / (emulation / cores + network)
