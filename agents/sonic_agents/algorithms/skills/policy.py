"""PPO's policy, given a skill. The skill's number fills one more channel of the observation."""

from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor
from torch.nn import functional

from sonic_agents.networks.encoders import OwnEncoder, make_encoder
from sonic_agents.ppo.policy import FeedForwardPolicy


def with_skill(observations: np.ndarray, skills: np.ndarray | int) -> np.ndarray:
    """For one observation and its skill, or for a batch of each."""
    joined = np.empty((*observations.shape[:-1], observations.shape[-1] + 1), np.uint8)
    joined[..., :-1], joined[..., -1] = observations, np.asarray(skills)[..., None, None]
    return joined


def space_with_skill(shape: tuple[int, ...], skills: int) -> gym.spaces.Box:
    return gym.spaces.Box(0, with_skill(np.full(shape, 255), skills - 1), dtype=np.uint8)


class _SkillFeatures(BaseFeaturesExtractor):
    """Puts the encoder's features in the skill's own block, and zeros in the other skills'.

    The linear actor and critic on top then have separate weights for each skill.
    """

    def __init__(self, space: gym.spaces.Box, name: str, bfloat16: bool) -> None:
        encoder = make_encoder(name, (*space.shape[:2], space.shape[2] - 1), bfloat16)
        skills = int(space.high[0, 0, -1]) + 1
        super().__init__(space, skills * (encoder.features + 1))
        self.encoder, self._skills = encoder, skills

    def apply(self, fn: Any) -> Any:
        """stable-baselines3 gives every layer an orthogonal start. A user's encoder has its own."""
        return self if isinstance(self.encoder, OwnEncoder) else super().apply(fn)

    def forward(self, frames: Tensor) -> Tensor:
        features = self.encoder(frames[..., :-1].contiguous())
        features = torch.cat([features, torch.ones_like(features[:, :1])], 1)  # For a skill's bias.
        blocks = functional.one_hot(frames[:, 0, 0, -1].long(), self._skills)
        return (blocks[:, :, None] * features[:, None]).flatten(1)


class SkillPolicy(FeedForwardPolicy):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs["features_extractor_class"] = _SkillFeatures
        super().__init__(*args, **kwargs)
