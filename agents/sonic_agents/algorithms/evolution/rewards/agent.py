"""Training by reward evolution."""

from dataclasses import replace

from sonic_agents.agent import MemoryNeeds
from sonic_agents.algorithms.evolution.loop import evolve
from sonic_agents.algorithms.evolution.rewards.breeder import RewardEvolution
from sonic_agents.algorithms.evolution.rewards.config import RewardConfig
from sonic_agents.algorithms.evolution.rewards.play import play
from sonic_agents.networks.encoders import refuse_buffers
from sonic_agents.ppo import agent as ppo
from sonic_agents.runs.run import Run


def train(config: RewardConfig, run: Run) -> None:
    evolve(RewardEvolution(config), config, run, config.train_params.population)


def memory(config: RewardConfig, training: bool) -> MemoryNeeds:
    params = config.train_params
    workers = params.local_workers(params.population) * training
    return ppo.rollout_memory(config, 1)._replace(workers=workers, workers_use_device=training)


SPEC = replace(
    ppo.SPEC,
    config=RewardConfig,
    train=train,
    play=play,
    memory=memory,
    check=refuse_buffers,
    tasks={"shaped_ppo": "sonic_agents.algorithms.evolution.rewards.task:train_and_score"},
)
