"""stable-baselines3's actor-critic policies around our encoders."""

from typing import Any

import gymnasium as gym
import numpy as np
import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor

from sonic_agents.agent import Groups
from sonic_agents.config.env import EnvParams
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.machine.threads import threads
from sonic_agents.networks import state
from sonic_agents.networks.checks import require_finite
from sonic_agents.networks.encoders import OwnEncoder, make_encoder
from sonic_agents.networks.muon import MuonAdam
from sonic_agents.ppo.config import PPOParams


class _Features(BaseFeaturesExtractor):
    def __init__(self, space: gym.spaces.Box, name: str, bfloat16: bool) -> None:
        encoder = make_encoder(name, space.shape, bfloat16)
        super().__init__(space, encoder.features)
        self.encoder = encoder

    def apply(self, fn: Any) -> Any:
        """stable-baselines3 gives every layer an orthogonal start. A user's encoder has its own."""
        return self if isinstance(self.encoder, OwnEncoder) else super().apply(fn)

    def forward(self, frames: Tensor) -> Tensor:
        return self.encoder(frames)


class _OnBytes(ActorCriticPolicy):
    """Hands frames to the encoder as bytes, and lays its kernels out channels-last."""

    def __init__(self, *args: Any, muon_gain: float = 0.0, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for parameter in self.parameters():  # After the orthogonal start, which needs plain layout.
            if parameter.dim() == 4:
                parameter.data = parameter.data.contiguous(memory_format=torch.channels_last)
        if muon_gain:
            bfloat16 = self.features_extractor_kwargs["bfloat16"]
            adam = {"lr": self.optimizer.param_groups[0]["lr"], **self.optimizer_kwargs}
            self.optimizer = MuonAdam(
                self.parameters(), self.features_extractor, muon_gain, bfloat16, **adam
            )

    def extract_features(self, obs: Any, features_extractor: Any = None) -> Tensor:
        return self.features_extractor(obs)

    def _get_action_dist_from_latent(self, latent_pi: Tensor) -> Any:
        return self.action_dist.proba_distribution(require_finite(self.action_net(latent_pi)))


class FeedForwardPolicy(_OnBytes):
    """One encoder under a linear actor and a linear critic.

    It does without torch's `Categorical`, whose checks take longer than a small network does.
    """

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        values, logs = self.heads(obs)
        require_finite(logs)
        actions = logs.argmax(1, keepdim=True) if deterministic else logs.exp().multinomial(1, True)
        return actions[:, 0], values, logs.gather(1, actions)[:, 0]

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        values, logs = self.heads(obs)
        return values, logs.gather(1, actions.long()[:, None])[:, 0], -(logs.exp() * logs).sum(1)

    def heads(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """The values, and every action's log-probability."""
        features = self.features_extractor(frames)
        return self.value_net(features), self.action_net(features).log_softmax(1)


class LstmPolicy(_OnBytes, RecurrentActorCriticPolicy):
    """One encoder under an LSTM for the actor and another for the critic."""


def policy_arguments(params: PPOParams, bfloat16: bool) -> dict[str, Any]:
    return {
        "features_extractor_class": _Features,
        "features_extractor_kwargs": {"name": params.cnn, "bfloat16": bfloat16},
        "muon_gain": params.muon_gain,
        "net_arch": [],
        "normalize_images": False,
        "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        **({"lstm_hidden_size": params.lstm_size} if params.policy == "lstm" else {}),
    }


def make_policy(
    params: PPOParams, env: EnvParams, seed: int, bfloat16: bool = False, learns: bool = True
) -> ActorCriticPolicy:
    """A new policy on the CPU, with no learner around it.

    Unless it `learns`, it has no optimiser. torch takes seconds to make a process's first one.
    """
    shape, count = spaces_of(env)
    frames = gym.spaces.Box(0, 255, shape, np.uint8)
    kind = LstmPolicy if params.policy == "lstm" else FeedForwardPolicy
    arguments = policy_arguments(params, bfloat16)
    if not learns:
        arguments |= {"optimizer_class": lambda *_, **__: None, "muon_gain": 0}
    torch.manual_seed(seed)
    with threads(1):  # The starting weights must not depend on the thread count.
        actions = gym.spaces.Discrete(count)
        return kind(frames, actions, lambda _: params.lr, **arguments)


class PolicyAgent:
    """Samples a policy's actions for one environment. The learning is `PPOLearner`'s work."""

    def __init__(self, policy: ActorCriticPolicy) -> None:
        self._policy = policy
        self._memory: Any = None

    def reset(self) -> None:
        self._memory = None

    def act(self, observation: np.ndarray) -> int:
        action, self._memory = self._policy.predict(observation, self._memory)
        return int(action)

    def get_state(self) -> Groups:
        return {"weights": state.get_weights(self._policy)}

    def set_state(self, groups: Groups) -> None:
        state.set_weights(self._policy, groups.get("weights", {}))
