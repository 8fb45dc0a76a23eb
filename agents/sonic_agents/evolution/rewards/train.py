"""Training by reward evolution."""

from sonic_agents.evolution.loop import evolve
from sonic_agents.evolution.rewards.breeder import RewardEvolution
from sonic_agents.evolution.rewards.config import RewardConfig
from sonic_agents.runs.run import Run


def train(config: RewardConfig, run: Run) -> None:
    evolve(RewardEvolution(config), config, run, config.train_params.population)
