"""PPO's config. The keys without a default are 2018's; each preset sets them."""

import math
from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from pydantic import Field, model_validator

from sonic_agents.envs.params import MAX_ENVS, Count, NonNegative, Positive, Share, Whole
from sonic_agents.networks.config import GradientParams, NetworkConfig
from sonic_agents.runs.config import Config, Layer, key_set, keys_of

# The keys of 2018's config.yaml, less those that a trimmed copy might drop.
_COMPLETE_2018 = key_set(
    "policy cnn lr vf_coef ent_coef cliprange gamma lam n_steps n_opt_epochs batch_size "
    "max_grad_norm n_envs nmixup exp_type exp_const color stack scale_rew"
)
# The keys of its config_train.yaml and config_test.yaml, which it layered over config.yaml.
_OVERLAYS_2018 = (
    key_set("cnn game_states max_episode_steps small_size stack"),
    key_set(
        "cnn weights_path n_envs nmixup save_interval log_interval weights_choose_eps stack "
        "exp_type exp_const socket_dir"
    ),
)


class PPOParams(GradientParams):
    policy: Literal["cnn", "lstm"]
    vf_coef: NonNegative
    ent_coef: NonNegative
    cliprange: Positive
    lam: Share
    n_steps: Count
    n_opt_epochs: Count
    batch_size: Annotated[Count, Field(ge=2)]
    max_grad_norm: Positive
    n_envs: Annotated[Count, Field(le=MAX_ENVS)]
    nmixup: Whole
    lr_schedule: Literal["constant", "linear"] = "constant"
    clip_value: bool = True
    lstm_size: Annotated[Count, Field(le=4096)] = 256
    lstm_sequence: Count = 32
    chunk_size: Count = 256

    def lr_scale(self, progress: float) -> float:
        """What the schedule leaves of a rate when `progress` of the steps have been taken."""
        return max(0.0, 1 - progress) if self.lr_schedule == "linear" else 1.0

    @model_validator(mode="after")
    def _check_mixup(self) -> "PPOParams":
        if self.policy == "lstm" and self.nmixup:
            raise ValueError("a mixed frame has no hidden state, so policy lstm needs nmixup: 0")
        return self


class PPOConfig(NetworkConfig):
    train_params: PPOParams

    checkpoint_keys: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "train_params": ("policy", "cnn", "lstm_size"),
        **Config.checkpoint_keys,
    }

    def rollout_steps(self, steps_left: int, ranks: int = 1) -> int:
        """The next rollout's length: `n_steps`, or what is left of the game's steps."""
        each = self.train_params.n_envs * self.env_params.action_repeat * ranks
        return min(self.train_params.n_steps, math.ceil(steps_left / each))

    @classmethod
    def preset_for(cls, layer: Layer) -> str | None:
        keys = keys_of(layer)
        return "ppo_2018.yaml" if keys >= _COMPLETE_2018 or keys in _OVERLAYS_2018 else None
