"""MB-MPO (Clavera et al. 2018).

Every few decisions, the models learn from replayed sequences. The policy then takes MAML's step,
with each model as a task. So it is sure of itself only where the models agree.
"""

import copy
from collections.abc import Sequence
from statistics import fmean

import numpy as np
import torch
from torch import Tensor, nn

from sonic_agents.agent import AgentSpec, Figures, Groups, Setup, Transition
from sonic_agents.algorithms.meta import gradients
from sonic_agents.algorithms.world_models.mb_mpo.config import MbMpoConfig
from sonic_agents.algorithms.world_models.mb_mpo.ensemble import Ensemble
from sonic_agents.algorithms.world_models.mb_mpo.inner import InModel, Policy
from sonic_agents.algorithms.world_models.replay import SequenceReplay
from sonic_agents.machine import device as hardware
from sonic_agents.machine.threads import threads
from sonic_agents.networks import state
from sonic_agents.networks.checks import clip_gradient, require_finite

_MAX_MODEL_NORM = 10  # Of the gradient.


class MbMpoAgent(nn.Module):
    """While it learns, each episode is played by the policy as it is adapted to one model."""

    def __init__(self, config: MbMpoConfig, setup: Setup) -> None:
        super().__init__()
        self.params = params = config.train_params
        self.device, self._threads = hardware.choose_device(params.device), setup.threads
        hardware.reuse_freed_memory()
        bfloat16 = hardware.use_bfloat16(params.precision, self.device)
        self.ensemble = Ensemble(params, setup, bfloat16)
        self.policy = Policy(params, setup.actions)
        hardware.place(self, self.device)
        rates = [
            {"params": self.ensemble.parameters(), "lr": params.lr},
            {"params": self.policy.parameters(), "lr": params.lr_meta},
        ]
        self.adam = torch.optim.Adam(rates, fused=True)
        self.replay = SequenceReplay(params, setup, config.env_params.action_repeat)
        self.adapted = [copy.deepcopy(self.policy) for _ in range(params.models)]
        self._episodes = 0

    def reset(self) -> None:
        self.replay.begin_episode()
        self._episodes += 1

    @torch.no_grad()
    def act(self, observation: np.ndarray) -> int:
        features = self.ensemble.encode(self._tensor(observation[None]))
        logits = self.adapted[self._episodes % len(self.adapted)].actor(features)
        return int(require_finite(logits).softmax(1).multinomial(1))

    def observe(self, transition: Transition) -> Figures | None:
        self.replay.add(transition)
        if not self.replay.is_update_due:
            return None
        with threads(self._threads):
            return self.learn()

    def learn(self) -> Figures:
        batch = self.replay.sample(self.device)
        losses, features = self.ensemble.losses(batch)
        self.adam.zero_grad()
        torch.stack([*losses.values()]).sum().backward()
        clip_gradient(self.ensemble, _MAX_MODEL_NORM)
        starts = features.detach()[~batch.is_terminal]
        figures = self.meta_gradient(starts[torch.randperm(len(starts))])
        self.adam.step()
        return {name: loss.item() for name, loss in losses.items()} | figures

    def meta_gradient(self, starts: Tensor) -> dict[str, float]:
        """Adapt a copy of the policy to each model. Their mean gradient is the policy's."""
        self._copy_policy()
        tasks = [
            InModel(policy, model, starts[: self.params.imagined_starts], self.params)
            for policy, model in zip(self.adapted, self.ensemble.models, strict=True)
        ]
        each = [gradients.maml(task, n_traj1=1, n_traj2=1) for task in tasks]
        state.set_gradient(self.policy, gradients.mean(each))
        return {
            "return_before": fmean(task.returns[0] for task in tasks),
            "return_after": fmean(task.returns[1] for task in tasks),
            "entropy": fmean(task.entropy for task in tasks),
        }

    @torch.no_grad()
    def imagine(self, observations: np.ndarray, actions: Sequence[int]) -> np.ndarray:
        """The mean of the models' predictions, each of which goes on from its own."""
        start, paths = self.ensemble.encode(self._tensor(observations[-1:])), []
        for model in self.ensemble.models:
            path = [start]
            for action in actions[len(observations) - 1 :]:
                path.append(model(path[-1], self._tensor([action])).features)
            paths.append(torch.cat(path[1:]))
        return self.ensemble.pictures.draw(torch.stack(paths).mean(0))

    def get_state(self) -> Groups:
        return state.get_groups(self, self.adam)

    def set_state(self, groups: Groups) -> None:
        state.set_groups(self, self.adam, groups)
        self._copy_policy()

    def _copy_policy(self) -> None:
        for policy in self.adapted:
            policy.load_state_dict(self.policy.state_dict())

    def _tensor(self, values: object) -> Tensor:
        return torch.as_tensor(values, device=self.device)


SPEC = AgentSpec(
    make=MbMpoAgent,
    config=MbMpoConfig,
    memory=MbMpoConfig.memory,
    imagine=MbMpoAgent.imagine,
    kind="learner",
)
