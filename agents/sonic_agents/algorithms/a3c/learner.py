"""A3C's network. The main process, each worker and the agent at test time all have one."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from sonic_agents.agent import Figures, Groups, Setup, Transition
from sonic_agents.algorithms.a3c.config import A3CConfig
from sonic_agents.algorithms.a3c.loss import a3c_loss, n_step_returns
from sonic_agents.machine import device as hardware
from sonic_agents.networks import state
from sonic_agents.networks.checks import clip_gradient, require_finite
from sonic_agents.networks.encoders import make_encoder


class A3CAgent(nn.Module):
    """On its own, it is A3C with one worker: it applies each rollout's gradient itself."""

    def __init__(self, config: A3CConfig, setup: Setup) -> None:
        super().__init__()
        self.params = params = config.train_params
        self.device = hardware.choose_device(params.device)
        bfloat16 = hardware.use_bfloat16(params.precision, self.device)
        self.encoder = make_encoder(params.cnn, setup.observation_shape, bfloat16)
        self.actor = nn.Linear(self.encoder.features, setup.actions)
        self.critic = nn.Linear(self.encoder.features, 1)
        hardware.place(self, self.device)
        self.adam = torch.optim.Adam(self.parameters(), params.lr, eps=1e-5, fused=True)
        self._rollout: list[Transition] = []

    def forward(self, observations: np.ndarray) -> tuple[Tensor, Tensor]:
        features = self.encoder(torch.as_tensor(observations, device=self.device))
        return self.actor(features), self.critic(features)[:, 0]

    def reset(self) -> None:
        self._rollout = []

    @torch.no_grad()
    def act(self, observation: np.ndarray) -> int:
        logits, _ = self(observation[None])
        return int(require_finite(logits).softmax(1).multinomial(1))

    def observe(self, transition: Transition) -> Figures | None:
        self._rollout.append(transition)
        if not self.is_whole(self._rollout):
            return None
        figures, self._rollout = self.backward(self._rollout), []
        self.step()
        return figures

    def is_whole(self, rollout: Sequence[Transition]) -> bool:
        last = rollout[-1]
        return len(rollout) == self.params.n_steps or last.terminated or last.truncated

    def backward(self, rollout: Sequence[Transition]) -> Figures:
        """Compute the rollout's gradient, and leave the weights as they are."""
        params, last = self.params, rollout[-1]
        logits, values = self(np.stack([*(t.observation for t in rollout), last.next_observation]))
        last_value = 0.0 if last.terminated else values[-1].item()
        returns = n_step_returns([t.reward for t in rollout], last_value, params.gamma)
        actions = torch.tensor([t.action for t in rollout], device=self.device)
        loss = a3c_loss(
            *(logits[:-1], values[:-1], actions, returns.to(self.device)),
            vf=params.vf_coef,
            ent=params.ent_coef,
        )
        self.zero_grad()
        loss.loss.backward()
        return {name: value.item() for name, value in loss._asdict().items()}

    def step(self) -> None:
        clip_gradient(self, self.params.max_grad_norm)
        self.adam.step()

    def get_state(self) -> Groups:
        return state.get_groups(self, self.adam)

    def set_state(self, groups: Groups) -> None:
        state.set_groups(self, self.adam, groups)
