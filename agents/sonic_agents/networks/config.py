"""The config keys of every agent that has a network."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from pydantic import Field, model_validator

from sonic_agents.envs.params import Count, NonNegative, Share, Whole
from sonic_agents.networks.shapes import ARCHITECTURES, EncoderName
from sonic_agents.runs.config import Config, TrainParams

AdamStats = Literal["all", "weight_stats", "none"]


class NetworkParams(TrainParams):
    cnn: EncoderName
    log_interval: Count
    save_interval: Whole
    weights_choose_eps: Count
    adam_stats: AdamStats
    threads: Annotated[Whole, Field(le=1024)] = 0
    precision: Literal["auto", "float32", "bfloat16"] = "auto"


class GradientParams(NetworkParams):
    """For an agent that follows a gradient with Adam."""

    lr: NonNegative
    gamma: Share


class NetworkConfig(Config):
    train_params: NetworkParams

    checkpoint_keys: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "train_params": ("cnn",),
        **Config.checkpoint_keys,
    }

    @model_validator(mode="after")
    def _check_frames(self) -> "NetworkConfig":
        height, width, _ = self.env_params.frame_shape
        if ARCHITECTURES[self.train_params.cnn].output_side(min(height, width)) < 1:
            raise ValueError(
                f"Frames of {height}x{width} are too small for the {self.train_params.cnn} "
                "network: raise env_params.frame_size, or turn small_size off"
            )
        return self
