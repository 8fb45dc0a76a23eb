"""Dreamer's config."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

from pydantic import Field

from sonic_agents.algorithms.world_models.config import ModelConfig, ModelParams, Width
from sonic_agents.config.network import NetworkConfig
from sonic_agents.config.values import Count, NonNegative


class DreamerParams(ModelParams):
    recurrent_size: Width
    """The width of the recurrent state."""
    latents: Annotated[Count, Field(le=256)]
    """How many categorical variables describe a step."""
    classes: Annotated[Count, Field(ge=2, le=256)]
    """The classes of each."""
    actor_lr: NonNegative
    """The learning rate of the actor and the critic. `lr` is the world model's."""


class DreamerConfig(ModelConfig):
    train_params: DreamerParams

    checkpoint_keys: ClassVar[Mapping[str, tuple[str, ...]]] = {
        **NetworkConfig.checkpoint_keys,
        "train_params": (
            *("cnn", "units", "layers", "decoder_channels"),
            *("recurrent_size", "latents", "classes"),
        ),
    }
    checkpoint_defaults: ClassVar[Mapping[str, tuple[str, ...]]] = {
        **ModelConfig.checkpoint_defaults,
        "train_params": (*ModelConfig.checkpoint_defaults["train_params"], "actor_lr"),
    }
