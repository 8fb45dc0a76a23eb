"""MB-MPO's config."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

from pydantic import Field, model_validator

from sonic_agents.algorithms.world_models.config import ModelConfig, ModelParams, Width
from sonic_agents.config.values import Count, NonNegative


class MbMpoParams(ModelParams):
    models: Annotated[Count, Field(ge=2, le=64)]
    """The models in the ensemble. Each is one of MAML's tasks."""
    features: Annotated[Width, Field(ge=2)]
    """How many numbers describe an observation to the models and the policy."""
    lr_inner: NonNegative
    """The size of the gradient step that adapts the policy to one model."""
    lr_meta: NonNegative
    """The learning rate of the policy's Adam step. `lr` is that of the encoder and the models."""

    @model_validator(mode="after")
    def _check_batch(self) -> "MbMpoParams":
        if self.batch_size < self.models:
            raise ValueError("batch_size should be at least the number of models")
        return self


class MbMpoConfig(ModelConfig):
    train_params: MbMpoParams

    checkpoint_keys: ClassVar[Mapping[str, tuple[str, ...]]] = {
        **ModelConfig.checkpoint_keys,
        "train_params": ("cnn", "units", "layers", "decoder_channels", "models", "features"),
    }
    checkpoint_defaults: ClassVar[Mapping[str, tuple[str, ...]]] = {
        **ModelConfig.checkpoint_defaults,
        "train_params": (*ModelConfig.checkpoint_defaults["train_params"], "lr_inner", "lr_meta"),
    }
