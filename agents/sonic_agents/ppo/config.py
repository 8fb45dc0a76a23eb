"""PPO's config. The keys without a default are 2018's; each preset sets them."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, ClassVar, Literal

from pydantic import Field, model_validator

from sonic_agents.config.env import MAX_ENVS
from sonic_agents.config.ignoring import BONUS_KEYS, TRAINING_ONLY, Reasons, because
from sonic_agents.config.network import GradientParams, NetworkConfig
from sonic_agents.config.sections import Config
from sonic_agents.config.starts import StartParams
from sonic_agents.config.values import (
    Count,
    NonNegative,
    Positive,
    Share,
    Whole,
)


class PPOParams(GradientParams):
    policy: Literal["cnn", "lstm"]
    """`cnn` or `lstm`."""
    vf_coef: NonNegative
    """The weight of the value loss."""
    ent_coef: NonNegative
    """The weight of the entropy bonus."""
    cliprange: Positive
    """PPO's clip."""
    lam: Share
    """GAE's lambda."""
    n_steps: Count
    """Each emulator's decisions in a rollout."""
    n_opt_epochs: Count
    """The passes over a rollout."""
    batch_size: Annotated[Count, Field(ge=2)]
    """The samples in an Adam step."""
    max_grad_norm: Positive
    """The gradient's largest norm."""
    n_envs: Annotated[Count, Field(le=MAX_ENVS)]
    """Emulator processes. Only `ppo`, `diayn` and `dads` use more than one."""
    nmixup: Whole
    """Adds `nmixup` times `n_steps` blended samples to a rollout. It must be 0 with `lstm`."""
    lr_schedule: Literal["constant", "linear"] = "constant"
    """`constant`, or `linear` down to 0 at `max_steps`, or at test time at `budget`. In
    meta-training it applies to `lr_meta`."""
    clip_value: bool = True
    """Whether the clip limits the value's change too."""
    muon_gain: NonNegative = 0.0
    """Above 0, the encoder's matrices follow Muon in place of Adam, at this multiple of `lr`."""
    lstm_size: Annotated[Count, Field(le=4096)] = 256
    """The LSTM's width."""
    lstm_sequence: Count = 32
    """The steps that the LSTM's gradient goes back through."""
    chunk_size: Count = 256
    """The samples that go through the network at once. It sets the memory, and not the gradient."""

    def lr_scale(self, progress: float) -> float:
        """What the schedule leaves of a rate when `progress` of the steps have been taken."""
        return max(0.0, 1 - progress) if self.lr_schedule == "linear" else 1.0

    @model_validator(mode="after")
    def _check_mixup(self) -> "PPOParams":
        if self.policy == "lstm" and self.nmixup:
            raise ValueError("a mixed frame has no hidden state, so policy lstm needs nmixup: 0")
        return self


class JointParams(PPOParams, StartParams):
    pass


class PPOConfig(NetworkConfig):
    train_params: PPOParams

    reads_2018: ClassVar[str | None] = "ppo"
    checkpoint_keys: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "train_params": ("policy", "cnn", "lstm_size"),
        **Config.checkpoint_keys,
    }
    # Of the `train_params` that a subclass adds to PPO's, those that its `play` reads.
    test_time_keys: ClassVar[tuple[str, ...]] = ()

    def ignored(self, training: bool) -> Reasons:
        found = super().ignored(training)
        if self.train_params.policy != "lstm":
            found |= because("train_params.policy is not lstm", "lstm_size lstm_sequence")
        if not training:
            found |= because("test time has one emulator", "n_envs")
            own = type(self.train_params).model_fields.keys() - PPOParams.model_fields.keys()
            found |= because(TRAINING_ONLY, own - {*self.test_time_keys})
        return found

    def rollout_steps(self, steps_left: int, ranks: int = 1) -> int:
        """The next rollout's length: `n_steps`, or what is left of the game's steps."""
        each = self.train_params.n_envs * self.env_params.action_repeat * ranks
        return min(self.train_params.n_steps, math.ceil(steps_left / each))


class JointConfig(PPOConfig):
    """`ppo`'s own. The agents that build on PPO do not choose where their episodes start."""

    train_params: JointParams

    @property
    def movies(self) -> Sequence[str]:
        return self.train_params.routes

    def ignored(self, training: bool) -> Reasons:
        params, found = self.train_params, super().ignored(training)
        if not training:
            return found
        if not params.level_replay:
            keys = "level_buffer level_temperature level_staleness"
            found |= because("train_params.level_replay is 0", keys)
        if not params.routes:
            found |= because("there are no train_params.routes", "route_chance")
        if not (params.routes or params.retry_chance):
            found |= because("there are no routes, and retry_chance is 0", "start_steps")
        return found


class StudentConfig(PPOConfig):
    """For an agent that trains PPO's network on examples, and is PPO at test time."""

    reads_2018: ClassVar[str | None] = None

    def ignored(self, training: bool) -> Reasons:
        found = super().ignored(training)
        if training:
            reason = "this agent trains on examples, and not by PPO"
            keys = "ent_coef cliprange clip_value n_steps n_opt_epochs n_envs nmixup chunk_size"
            found |= because(reason, keys) | because(reason, BONUS_KEYS, "env_params")
        return found
