"""stable-baselines3's actor-critic policies around our encoders."""

from typing import Any

import gymnasium as gym
import numpy as np
import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor

from sonic_agents.envs.params import EnvParams
from sonic_agents.networks import device as hardware
from sonic_agents.networks.encoders import Encoder
from sonic_agents.networks.gradients import require_finite
from sonic_agents.networks.shapes import ARCHITECTURES, EncoderName
from sonic_agents.ppo.config import PPOParams


class _Features(BaseFeaturesExtractor):
    def __init__(self, space: gym.spaces.Box, name: EncoderName, bfloat16: bool) -> None:
        super().__init__(space, ARCHITECTURES[name].features)
        self.encoder = Encoder(name, space.shape, bfloat16)

    def forward(self, frames: Tensor) -> Tensor:
        return self.encoder(frames)


class _OnBytes(ActorCriticPolicy):
    """Hands frames to the encoder as bytes, and lays its kernels out channels-last."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for parameter in self.parameters():  # After the orthogonal start, which needs plain layout.
            if parameter.dim() == 4:
                parameter.data = parameter.data.contiguous(memory_format=torch.channels_last)

    def extract_features(self, obs: Any, features_extractor: Any = None) -> Tensor:
        return self.features_extractor(obs)

    def _get_action_dist_from_latent(self, latent_pi: Tensor) -> Any:
        return self.action_dist.proba_distribution(require_finite(self.action_net(latent_pi)))


class FeedForwardPolicy(_OnBytes):
    """One encoder under a linear actor and a linear critic.

    It does without torch's `Categorical`, whose checks take longer than a small network does.
    """

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        values, logs = self._heads(obs)
        require_finite(logs)
        actions = logs.argmax(1, keepdim=True) if deterministic else logs.exp().multinomial(1, True)
        return actions[:, 0], values, logs.gather(1, actions)[:, 0]

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        values, logs = self._heads(obs)
        return values, logs.gather(1, actions.long()[:, None])[:, 0], -(logs.exp() * logs).sum(1)

    def _heads(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """The values, and every action's log-probability."""
        features = self.features_extractor(frames)
        return self.value_net(features), self.action_net(features).log_softmax(1)


class LstmPolicy(_OnBytes, RecurrentActorCriticPolicy):
    """One encoder under an LSTM for the actor and another for the critic."""


def policy_arguments(params: PPOParams, bfloat16: bool) -> dict[str, Any]:
    return {
        "features_extractor_class": _Features,
        "features_extractor_kwargs": {"name": params.cnn, "bfloat16": bfloat16},
        "net_arch": [],
        "normalize_images": False,
        "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        **({"lstm_hidden_size": params.lstm_size} if params.policy == "lstm" else {}),
    }


def make_policy(params: PPOParams, env: EnvParams, seed: int) -> ActorCriticPolicy:
    """A new policy on the CPU, with no learner around it."""
    frames = gym.spaces.Box(0, 255, env.observation_shape, np.uint8)
    kind = LstmPolicy if params.policy == "lstm" else FeedForwardPolicy
    torch.manual_seed(seed)
    with hardware.threads(1):  # The starting weights must not depend on the thread count.
        actions = gym.spaces.Discrete(len(env.actions))
        return kind(frames, actions, lambda _: params.lr, **policy_arguments(params, False))


class Actor:
    """Samples a policy's actions for one environment, without learning."""

    def __init__(self, policy: ActorCriticPolicy) -> None:
        self._policy = policy
        self._memory: Any = None

    def reset(self) -> None:
        self._memory = None

    def act(self, observation: np.ndarray) -> int:
        action, self._memory = self._policy.predict(observation, self._memory)
        return int(action)
