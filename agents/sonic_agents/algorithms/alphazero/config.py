"""AlphaZero's config: PPO's for the network and for test time, and its own."""

from typing import Annotated, Literal

from pydantic import Field

from sonic_agents.config.values import Count, Positive
from sonic_agents.config.workers import PoolParams
from sonic_agents.ppo.config import PPOParams, StudentConfig


class AlphaZeroParams(PPOParams, PoolParams):
    policy: Literal["cnn"]
    simulations: Annotated[Count, Field(ge=2, le=1024)]
    """The search's simulations for each decision. Each plays one action in the emulator."""
    considered_actions: Annotated[Count, Field(ge=2)]
    """How many actions the search compares at its root."""
    value_scale: Positive
    """How far the search's values outweigh the network's own policy."""
    round_episodes: Annotated[Count, Field(le=1024)]
    """The episodes of search in an update. Workers share them out."""
    stall_decisions: Count
    """An episode is cut off after so many decisions with no new ground."""
    buffer_size: Count
    """How many of the latest decisions are kept to learn from."""
    replay_ratio: Positive
    """How often a decision is learnt from, on average."""


class AlphaZeroConfig(StudentConfig):
    train_params: AlphaZeroParams
