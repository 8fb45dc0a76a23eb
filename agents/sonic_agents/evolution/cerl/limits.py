"""Whether this machine can hold CERL's one buffer."""

from sonic_agents.evolution.cerl.config import CerlConfig
from sonic_agents.rainbow import limits


def check(config: CerlConfig, copies: int = 1) -> None:
    limits.check(config.changed("train_params", n_envs=1), copies)
