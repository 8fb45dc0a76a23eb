"""DreamerV3 (Hafner et al. 2023).

Every few decisions, the world model learns from replayed sequences. It then imagines rollouts from
the states of those sequences, and the actor and the critic learn from these alone.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from sonic_agents.agent import AgentSpec, Figures, Groups, Setup, Transition
from sonic_agents.algorithms.world_models.dreamer.behaviour import Behaviour
from sonic_agents.algorithms.world_models.dreamer.config import DreamerConfig
from sonic_agents.algorithms.world_models.dreamer.world import WorldModel
from sonic_agents.algorithms.world_models.replay import SequenceReplay
from sonic_agents.machine import device as hardware
from sonic_agents.machine.threads import threads
from sonic_agents.networks import state
from sonic_agents.networks.checks import clip_gradient, require_finite

_MAX_MODEL_NORM, _MAX_BEHAVIOUR_NORM = 1000, 100  # Of the gradients.


class DreamerAgent(nn.Module):
    def __init__(self, config: DreamerConfig, setup: Setup) -> None:
        super().__init__()
        self.params = params = config.train_params
        self.device, self._threads = hardware.choose_device(params.device), setup.threads
        hardware.reuse_freed_memory()
        self.world = WorldModel(params, setup, hardware.use_bfloat16(params.precision, self.device))
        self.behaviour = Behaviour(params, self.world.size, setup.actions)
        hardware.place(self, self.device)
        rates = [
            {"params": self.world.parameters(), "lr": params.lr},
            {"params": self.behaviour.parameters(), "lr": params.actor_lr, "eps": 1e-5},
        ]
        self.adam = torch.optim.Adam(rates, fused=True)
        self.replay = SequenceReplay(params, setup, config.env_params.action_repeat)
        self.reset()

    def reset(self) -> None:
        self.replay.begin_episode()
        self._state = torch.zeros(1, self.world.size, device=self.device)
        self._action, self._is_first = 0, True

    @torch.no_grad()
    def act(self, observation: np.ndarray) -> int:
        features = self.world.pictures.encode(self._tensor(observation[None]))
        action, is_first = self._tensor([self._action]), self._tensor([self._is_first])
        self._state, _ = self.world.see(self._state, action, features, is_first)
        chances = require_finite(self.behaviour.chances(self._state))
        self._action, self._is_first = int(chances.multinomial(1)), False
        return self._action

    def observe(self, transition: Transition) -> Figures | None:
        self.replay.add(transition)
        if not self.replay.is_update_due:
            return None
        with threads(self._threads):
            return self.learn()

    def learn(self) -> Figures:
        batch = self.replay.sample(self.device)
        losses, states = self.world.losses(batch)
        chosen = torch.randperm(batch.rewards.numel())[: self.params.imagined_starts]
        starts, is_terminal = states.flatten(0, 1)[chosen], batch.is_terminal.flatten()[chosen]
        behaviour_losses, entropy = self.behaviour.losses(self.world, starts, is_terminal)
        losses |= behaviour_losses
        self.adam.zero_grad()
        torch.stack([*losses.values()]).sum().backward()
        clip_gradient(self.world, _MAX_MODEL_NORM)
        clip_gradient(self.behaviour, _MAX_BEHAVIOUR_NORM)
        self.adam.step()
        return {name: value.item() for name, value in (losses | {"entropy": entropy}).items()}

    @torch.no_grad()
    def imagine(self, observations: np.ndarray, actions: Sequence[int]) -> np.ndarray:
        seen, taken = len(observations), self._tensor([0, *actions])[:, None]
        is_first = torch.zeros_like(taken[:seen], dtype=torch.bool)
        known, _ = self.world.see_all(self._tensor(observations)[:, None], taken[:seen], is_first)
        states = [known[-1]]
        for action in taken[seen:]:
            states.append(self.world.dream(states[-1], action))
        return self.world.pictures.draw(torch.cat(states[1:]))

    def get_state(self) -> Groups:
        return state.get_groups(self, self.adam)

    def set_state(self, groups: Groups) -> None:
        state.set_groups(self, self.adam, groups)

    def _tensor(self, values: object) -> Tensor:
        return torch.as_tensor(values, device=self.device)


SPEC = AgentSpec(
    make=DreamerAgent,
    config=DreamerConfig,
    memory=DreamerConfig.memory,
    imagine=DreamerAgent.imagine,
    kind="learner",
)
