"""CERL, which trains a population beside Rainbow's learners, and plays as Rainbow does."""

from dataclasses import replace

from sonic_agents.agent import MemoryNeeds
from sonic_agents.algorithms.evolution.cerl.breeder import Cerl
from sonic_agents.algorithms.evolution.cerl.config import CerlConfig
from sonic_agents.algorithms.evolution.loop import evolve
from sonic_agents.algorithms.rainbow import agent as rainbow
from sonic_agents.networks.encoders import refuse_buffers
from sonic_agents.runs.run import Run


def train(config: CerlConfig, run: Run) -> None:
    params, cerl = config.train_params, Cerl(config, run.seed, run.steps)
    evolve(cerl, config, run, params.population + params.rollouts, cerl.exploration)


def memory(config: CerlConfig, training: bool) -> MemoryNeeds:
    params = config.train_params
    workers = params.local_workers(params.population + params.rollouts) * training
    return rainbow.memory(config, False)._replace(workers=workers)


SPEC = replace(
    rainbow.SPEC,
    config=CerlConfig,
    train=train,
    memory=memory,
    check=refuse_buffers,
    tasks={"q_episode": "sonic_agents.algorithms.evolution.cerl.task:play_q_network"},
)
