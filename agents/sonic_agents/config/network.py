"""The config keys of every agent that has a network."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, model_validator

from sonic_agents.config.architectures import ARCHITECTURES
from sonic_agents.config.ignoring import BONUS_KEYS, REWARD_KEYS, Reasons, because
from sonic_agents.config.learner import LearnerConfig, LearnerParams
from sonic_agents.config.sections import Config
from sonic_agents.config.values import NonNegative, Share
from sonic_agents.machine.imports import is_reference


def _encoder(name: str) -> str:
    if name not in ARCHITECTURES and not is_reference(name):
        *others, last = map(repr, ARCHITECTURES)
        raise ValueError(f"should be {', '.join(others)} or {last}, or your own as module:Class")
    return name


EncoderName = Annotated[str, AfterValidator(_encoder)]


class NetworkParams(LearnerParams):
    cnn: EncoderName
    """The encoder. Here 16x4x4/2 is a convolution with 16 channels, a 4x4 kernel and stride 2, and
    the last number is the dense layer's width. It is `compact` (which first halves the frame:
    16x4x4/2, 32x4x4/2, 256, ReLU), `sharp` (32x4x4/4, 32x3x3/1, 64x4x4/2, 256, ReLU), `nature`
    (32x8x8/4, 64x4x4/2, 64x3x3/1, 512, ReLU), `deep` (the same with another 64x3x3/1), `small`
    (16x8x8/4, 32x4x4/2, 256, ReLU), `tiny` (8x8x8/4, 16x4x4/3, 32, ReLU), `openai1` (four of
    32x3x3/2, 256, ELU), `openai2` (the same with 6x6 kernels), or your own as `module:Class`."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """Of the encoder: `auto` (bfloat16 where the hardware has it), `float32` or `bfloat16`. On a
    CPU, the built-in encoders act on a single frame in float32, which is faster."""


class GradientParams(NetworkParams):
    """For an agent that follows a gradient with Adam."""

    lr: NonNegative
    """Adam's learning rate."""
    gamma: Share
    """The discount for each decision."""


class NetworkConfig(LearnerConfig):
    train_params: NetworkParams

    checkpoint_keys: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "train_params": ("cnn",),
        **Config.checkpoint_keys,
    }
    # The `train_params` that it needs in order to act, beside those that shape its network.
    acting_keys: ClassVar[tuple[str, ...]] = ()

    def ignored(self, training: bool) -> Reasons:
        params, found = self.train_params, super().ignored(training)
        if training or not params.frozen:
            return found
        reason = "a frozen agent does not learn"
        kept = {*NetworkParams.model_fields, *self.checkpoint_keys["train_params"]}
        unlearnt = because(reason, type(params).model_fields.keys() - {*kept, *self.acting_keys})
        if not self.env_params.wrappers:  # One of those may show the agent its reward.
            unlearnt |= because(reason, f"{REWARD_KEYS} {BONUS_KEYS}", "env_params")
        return unlearnt | found

    @model_validator(mode="after")
    def _check_frames(self) -> "NetworkConfig":
        height, width, _ = self.env_params.frame_shape
        plan = ARCHITECTURES.get(self.train_params.cnn)
        if plan and plan.output_side(min(height, width)) < 1:
            raise ValueError(
                f"Frames of {height}x{width} are too small for the {self.train_params.cnn} "
                "network: raise env_params.frame_size, or turn small_size off"
            )
        return self
