"""REINFORCE with a learnt baseline (Sutton and Barto 2018, section 13.4).

Play an episode. Then make each action more likely if what followed it was better than the critic
expected, and less likely if it was worse. Move the critic towards what followed.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from sonic_agents.agent import AgentSpec, Figures, Groups, Setup, Transition
from sonic_agents.algorithms.actor_critic.config import ActorCriticConfig
from sonic_agents.algorithms.actor_critic.loss import episode_loss, normalized_returns
from sonic_agents.machine import device as hardware
from sonic_agents.machine.threads import threads
from sonic_agents.networks import state
from sonic_agents.networks.checks import clip_gradient, require_finite
from sonic_agents.networks.encoders import make_encoder


class ActorCriticAgent(nn.Module):
    def __init__(self, config: ActorCriticConfig, setup: Setup) -> None:
        super().__init__()
        self.params = params = config.train_params
        self.device, self._threads = hardware.choose_device(params.device), setup.threads
        bfloat16 = hardware.use_bfloat16(params.precision, self.device)
        self.encoder = make_encoder(params.cnn, setup.observation_shape, bfloat16)
        self.actor = nn.Linear(self.encoder.features, setup.actions)
        self.critic = nn.Linear(self.encoder.features, 1)
        hardware.place(self, self.device)
        self.adam = torch.optim.Adam(self.parameters(), params.lr, fused=True)
        self._episode: list[Transition] = []  # It holds no graph: `learn` runs the network again.

    def forward(self, observations: np.ndarray) -> tuple[Tensor, Tensor]:
        features = self.encoder(torch.as_tensor(observations, device=self.device))
        return self.actor(features), self.critic(features)[:, 0]

    def reset(self) -> None:
        self._episode = []

    @torch.no_grad()
    def act(self, observation: np.ndarray) -> int:
        logits, _ = self(observation[None])
        return int(require_finite(logits).softmax(1).multinomial(1))

    def observe(self, transition: Transition) -> Figures | None:
        self._episode.append(transition)
        if not (transition.terminated or transition.truncated):
            return None
        with threads(self._threads):
            return {"loss": self.learn(self._episode), "learning_rate": self.params.lr}

    def learn(self, episode: Sequence[Transition]) -> float:
        """One Adam step, whose gradient is summed in chunks. Returns the loss for each step."""
        rewards = [transition.reward for transition in episode]
        returns = normalized_returns(rewards, self.params.gamma).to(self.device)
        actions = torch.tensor([transition.action for transition in episode], device=self.device)
        total = 0.0
        self.adam.zero_grad()
        for start in range(0, len(episode), self.params.chunk_size):
            chunk = slice(start, start + self.params.chunk_size)
            logits, values = self(np.stack([each.observation for each in episode[chunk]]))
            loss = episode_loss(logits, values, actions[chunk], returns[chunk])
            loss.backward()
            total += loss.item()
        clip_gradient(self)
        self.adam.step()
        return total / len(episode)

    def get_state(self) -> Groups:
        return state.get_groups(self, self.adam)

    def set_state(self, groups: Groups) -> None:
        state.set_groups(self, self.adam, groups)


SPEC = AgentSpec(make=ActorCriticAgent, config=ActorCriticConfig, kind="learner")
