"""The config keys that Dreamer and MB-MPO share."""

import math
from collections.abc import Mapping
from typing import Annotated, ClassVar

from pydantic import Field, model_validator

from sonic_agents.agent import MemoryNeeds
from sonic_agents.config.network import GradientParams, NetworkConfig
from sonic_agents.config.values import Count, NonNegative, Share, Whole
from sonic_agents.envs.spaces import spaces_of

Width = Annotated[Count, Field(le=8192)]


class ModelParams(GradientParams):
    """For an agent that learns a model from replayed sequences, and a policy inside that model."""

    buffer_size: Count
    """How many of the latest observations are kept to learn from."""
    learning_starts: Whole
    """The observations before the first update, counted over all the parts of a resumed run."""
    decisions_per_update: Count
    """The decisions between updates."""
    batch_size: Annotated[Count, Field(le=4096)]
    """The sequences in an update of the model."""
    sequence_length: Annotated[Count, Field(ge=2, le=1024)]
    """The observations in each of those sequences."""
    imagined_starts: Count
    """The most observations of an update that imagined rollouts start from."""
    horizon: Annotated[Count, Field(le=256)]
    """The decisions in an imagined rollout."""
    lam: Share
    """The lambda of the imagined returns."""
    ent_coef: NonNegative
    """The weight of the entropy bonus."""
    units: Width
    """The width of the dense layers."""
    layers: Annotated[Count, Field(le=16)]
    """The hidden layers of each dense network."""
    decoder_channels: Annotated[Count, Field(le=512)]
    """The channels of the decoder's last hidden layer. The one before it has twice as many."""

    @model_validator(mode="after")
    def _check_buffer(self) -> "ModelParams":
        if self.buffer_size < max(self.learning_starts, self.sequence_length):
            raise ValueError("buffer_size should be at least learning_starts and sequence_length")
        return self


class ModelConfig(NetworkConfig):
    train_params: ModelParams

    # The model predicts the reward that it was trained on, and the rates suit its size.
    checkpoint_defaults: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "train_params": ("gamma", "ent_coef", "lr", "sequence_length"),
        "env_params": (
            *("backtracking", "scale_rew", "reward_scale"),
            *("progress_weight", "retreat_cost", "step_cost", "death_cost"),
        ),
    }

    def memory(self, training: bool) -> MemoryNeeds:
        params, shape = self.train_params, spaces_of(self.env_params).observation_shape
        filled = params.buffer_size if training or not params.frozen else 0
        return MemoryNeeds(training, 0, filled * math.prod(shape), "buffer_size")
