"""The actor-critic's config."""

from sonic_agents.envs.params import Count
from sonic_agents.networks.config import GradientParams, NetworkConfig


class ActorCriticParams(GradientParams):
    chunk_size: Count = 256


class ActorCriticConfig(NetworkConfig):
    train_params: ActorCriticParams
