"""Rainbow's config. Each preset sets the keys that have no default."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

from pydantic import Field, model_validator

from sonic_agents.envs.params import MAX_ENVS, Count, NonNegative, Number, Positive, Share, Whole
from sonic_agents.networks.config import GradientParams, NetworkConfig
from sonic_agents.runs.config import Config


class QParams(GradientParams):
    """The network, the replay buffer and the update."""

    double: bool
    dueling: bool
    distributional: bool
    noisy: bool
    n_step: Annotated[Count, Field(le=100)]
    prioritized: bool

    atoms: Annotated[Count, Field(ge=2, le=1001)]
    v_min: Number
    v_max: Number
    noise_sigma: NonNegative
    priority_alpha: Share
    priority_beta: Share
    priority_epsilon: Positive
    epsilon_start: Share
    epsilon_end: Share
    epsilon_steps: Count

    buffer_size: Count
    batch_size: Annotated[Count, Field(le=4096)]
    learning_starts: Whole
    steps_per_update: Count
    target_interval: Count
    adam_epsilon: Positive
    max_grad_norm: Positive | None
    mixup_share: Share = 0.0

    @model_validator(mode="after")
    def _check_support(self) -> "QParams":
        if self.v_min >= self.v_max:
            raise ValueError("v_min should be below v_max")
        return self


class RainbowParams(QParams):
    n_envs: Annotated[Count, Field(le=MAX_ENVS)]
    round_steps: Count = 1000


class RainbowConfig(NetworkConfig):
    train_params: RainbowParams

    # The reward's scale is here too, because the values that the network gives are in its units.
    checkpoint_keys: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "train_params": ("cnn", "dueling", "distributional", "noisy", "atoms", "v_min", "v_max"),
        "env_params": (*Config.checkpoint_keys["env_params"], "scale_rew", "reward_scale"),
    }
    checkpoint_defaults: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "train_params": (
            *("gamma", "double", "n_step", "prioritized", "priority_epsilon"),
            *("lr", "target_interval"),
        ),
        "env_params": ("backtracking",),
    }

    @model_validator(mode="after")
    def _check_buffer(self) -> "RainbowConfig":
        params = self.train_params
        least = params.n_envs * (self.env_params.stack + params.n_step + 1)
        if params.buffer_size < least:
            raise ValueError(
                f"train_params.buffer_size should be at least {least}, to hold a stack of frames "
                "and an n-step return for each environment"
            )
        return self
