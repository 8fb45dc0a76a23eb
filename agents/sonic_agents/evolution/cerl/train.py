"""Training CERL."""

from sonic_agents.evolution.cerl.breeder import Cerl
from sonic_agents.evolution.cerl.config import CerlConfig
from sonic_agents.evolution.loop import evolve
from sonic_agents.rainbow.learner import warn_if_too_short
from sonic_agents.runs.run import Run


def train(config: CerlConfig, run: Run) -> None:
    params, cerl = config.train_params, Cerl(config, run.seed, run.steps)
    warn_if_too_short(params, run.steps_left, config.env_params.action_repeat)
    evolve(cerl, config, run, params.population + params.rollouts, cerl.exploration)
