"""Rainbow's config. Each preset sets the keys that have no default."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

from pydantic import Field, model_validator

from sonic_agents.config.env import MAX_ENVS
from sonic_agents.config.ignoring import TRAINING_ONLY, Reasons, because
from sonic_agents.config.network import GradientParams, NetworkConfig
from sonic_agents.config.sections import Config
from sonic_agents.config.values import Count, NonNegative, Number, Positive, Share, Whole


class QParams(GradientParams):
    """The network, the replay buffer and the update."""

    double: bool
    """The online network picks the next action, and the target network values it."""
    dueling: bool
    """Separate streams for a state's value and its actions' advantages."""
    distributional: bool
    """Learn a distribution of returns (C51), and not only its mean."""
    noisy: bool
    """Explore by noisy layers, and not by random actions."""
    n_step: Annotated[Count, Field(le=100)]
    """The rewards that are summed before the value is bootstrapped."""
    prioritized: bool
    """Replay transitions with larger errors more often."""

    atoms: Annotated[Count, Field(ge=2, le=1001)]
    """The points of C51's support."""
    v_min: Number
    """The lowest of those points."""
    v_max: Number
    """The highest of those points."""
    noise_sigma: NonNegative
    """A noisy layer's initial standard deviation is this over the square root of its input size."""
    priority_alpha: Share
    """The priorities' exponent."""
    priority_beta: Share
    """The importance weights' exponent."""
    priority_epsilon: Positive
    """What is added to an error to make its priority."""
    epsilon_start: Share
    """Without `noisy`, the first chance of a random action."""
    epsilon_end: Share
    """The last chance of a random action. From a checkpoint, it starts at this."""
    epsilon_steps: Count
    """The decisions over which that chance falls, counted over all the emulators."""

    buffer_size: Count
    """The replay buffer's slots."""
    batch_size: Annotated[Count, Field(le=4096)]
    """The transitions in an update."""
    learning_starts: Whole
    """The decisions before the first update, counted over all the parts of a resumed run."""
    steps_per_update: Count
    """The decisions between updates."""
    target_interval: Count
    """The decisions between copies to the target network."""
    adam_epsilon: Positive
    """Adam's epsilon."""
    max_grad_norm: Positive | None
    """The gradient's largest norm, or `null`."""
    mixup_share: Share = 0.0
    """Blended samples to add, as a share of `batch_size`."""

    @model_validator(mode="after")
    def _check_support(self) -> "QParams":
        if self.v_min >= self.v_max:
            raise ValueError("v_min should be below v_max")
        return self


class RainbowParams(QParams):
    n_envs: Annotated[Count, Field(le=MAX_ENVS)]
    """Emulator processes. CERL has workers instead."""
    round_steps: Count = 1000
    """The game's steps in a round. A stopped run goes on from its last whole round."""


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
    acting_keys: ClassVar[tuple[str, ...]] = ("epsilon_end",)

    def ignored(self, training: bool) -> Reasons:
        params, found = self.train_params, super().ignored(training)
        if params.weights_path:
            found |= because("the checkpoint has its own noise", "noise_sigma")
            found |= because("a checkpoint starts at epsilon_end", "epsilon_start epsilon_steps")
        if params.noisy:
            keys = "epsilon_start epsilon_end epsilon_steps"
            found |= because("train_params.noisy is true", keys)
        else:
            found |= because("train_params.noisy is false", "noise_sigma")
        if not params.distributional:
            found |= because("train_params.distributional is false", "atoms v_min v_max")
        if not params.prioritized:
            keys = "priority_alpha priority_beta priority_epsilon"
            found |= because("train_params.prioritized is false", keys)
        if not training:
            found |= because("test time has one emulator", "n_envs")
            found |= because(TRAINING_ONLY, "round_steps")
        return found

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
