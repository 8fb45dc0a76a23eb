"""Whether this machine can run a meta-learner's config."""

from sonic_agents.meta.config import MetaConfig
from sonic_agents.ppo import limits
from sonic_agents.workers.pool import check_back_end


def check(config: MetaConfig, copies: int = 1) -> None:
    limits.check(config.changed("train_params", n_envs=1), copies)
    check_back_end(config.train_params)
