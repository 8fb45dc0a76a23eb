"""Whether this machine can run an evolutionary agent's config."""

from sonic_agents.evolution.config import PolicyConfig
from sonic_agents.evolution.search import Search
from sonic_agents.networks import limits


def check(config: PolicyConfig, copies: int = 1) -> None:
    limits.check(config)
    Search(config)  # It refuses a network too large for the noise table, and makes that table.
