"""The actor-critic's config."""

from sonic_agents.config.network import GradientParams, NetworkConfig
from sonic_agents.config.values import Count


class ActorCriticParams(GradientParams):
    chunk_size: Count = 256
    """The steps that go through the network at once. It sets the memory, and not the gradient."""


class ActorCriticConfig(NetworkConfig):
    train_params: ActorCriticParams
