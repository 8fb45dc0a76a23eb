"""The Q-learner. It acts, and learns from a replay buffer that others fill."""

import copy
import logging
import math
from collections import deque
from statistics import fmean

import numpy as np
import torch
from torch import Tensor

from sonic_agents.agent import Groups
from sonic_agents.algorithms.rainbow import loss
from sonic_agents.algorithms.rainbow.config import QParams
from sonic_agents.algorithms.rainbow.network import QNetwork
from sonic_agents.algorithms.rainbow.replay import Batch, Replay
from sonic_agents.config.env import EnvParams
from sonic_agents.envs.mixup import Mixup
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.machine import device as hardware
from sonic_agents.networks import state
from sonic_agents.networks.checks import clip_gradient

logger = logging.getLogger(__name__)


class QLearner:
    """Call `advance` as steps are taken, and it updates as often as the config says.

    Attributes:
        steps: its decisions so far, with those from before a resume.
    """

    def __init__(self, params: QParams, env: EnvParams, seed: int, steps: int = 0) -> None:
        self.params = params
        self.steps = steps // env.action_repeat  # It counts decisions, where a run counts steps.
        self.device = hardware.choose_device(params.device)
        bfloat16 = hardware.use_bfloat16(params.precision, self.device)
        hardware.reuse_freed_memory()
        torch.manual_seed(seed)
        self.online = QNetwork(params, *spaces_of(env), bfloat16)
        hardware.place(self.online, self.device)
        self.target = copy.deepcopy(self.online).requires_grad_(False)
        self.adam = torch.optim.Adam(
            self.online.parameters(), params.lr, eps=params.adam_epsilon, fused=True
        )
        self._rng = np.random.default_rng(seed)
        # A resumed run's buffer is empty, and needs only a batch before the updates go on.
        refill = min(params.batch_size, params.learning_starts)
        self._learns_from = max(params.learning_starts, self.steps + refill)
        self._recent: deque[tuple[float, float]] = deque(maxlen=100)

    @property
    def epsilon(self) -> float:
        """The chance of a random action. Noisy layers need none, and trained weights the least."""
        params = self.params
        if params.noisy:
            return 0.0
        done = (
            1.0
            if params.weights_path or params.frozen
            else min(1.0, self.steps / params.epsilon_steps)
        )
        return params.epsilon_start + done * (params.epsilon_end - params.epsilon_start)

    @property
    def statistics(self) -> dict[str, float]:
        """Means over the last 100 updates."""
        columns = zip(("loss", "q_mean"), zip(*self._recent, strict=True), strict=False)
        means = {name: fmean(column) for name, column in columns}
        return {"epsilon": self.epsilon, **means, "learning_rate": self.params.lr}

    def choose(self, observations: np.ndarray) -> np.ndarray:
        return self.online.choose(observations, self.epsilon)

    def advance(self, steps: int, replay: Replay | None) -> None:
        """Count steps, and make the updates (given a buffer) and target copies that fall due."""
        params, before = self.params, self.steps
        self.steps += steps
        if replay and self.steps > self._learns_from and not replay.is_empty:
            every = params.steps_per_update
            for _ in range(self.steps // every - max(before, self._learns_from) // every):
                slots, weights = replay.draw(params.batch_size)
                replay.set_errors(slots, self.learn(replay.read(slots, params.gamma), weights))
        if self.steps // params.target_interval > before // params.target_interval:
            self.target.load_state_dict(self.online.state_dict())

    def learn(self, batch: Batch, weights: np.ndarray) -> np.ndarray:
        """One Adam step on the weighted losses. Returns each transition's error."""
        frames, actions, targets = batch.observations, batch.actions, self.targets(batch)
        if count := math.ceil(self.params.mixup_share * len(actions)):
            mixup = Mixup.draw_alike(actions, count, self._rng)
            actions = np.concatenate([actions, mixup.choose(actions)])
            frames, weights = (np.concatenate([x, mixup.blend(x)]) for x in (frames, weights))
            targets = torch.cat([targets, self._tensor(mixup.blend(targets.cpu().numpy()))])
        outputs = self.online(self._tensor(frames))
        taken = outputs[torch.arange(len(actions)), self._tensor(actions)]
        measure = loss.distribution_loss if self.params.distributional else loss.value_loss
        losses, errors = measure(taken, targets)
        total = (losses * self._tensor(weights)).mean()
        self.adam.zero_grad()
        total.backward()
        clip_gradient(self.online, self.params.max_grad_norm or np.inf)
        self.adam.step()
        q_mean = self.online.q_values(taken.detach()[:, None]).mean()
        self._recent.append((total.item(), q_mean.item()))
        return errors[: len(batch.actions)].cpu().numpy()

    @torch.no_grad()
    def targets(self, batch: Batch) -> Tensor:
        """(batch, atoms). The target network values the next action; `double` says who picks it."""
        frames, returns, discounts = map(
            self._tensor, (batch.next_observations, batch.returns, batch.discounts)
        )
        outputs = self.target(frames)
        best = self.online.q_values(self.online(frames) if self.params.double else outputs).argmax(
            1
        )
        later = outputs[torch.arange(len(best)), best]
        if self.params.distributional:
            return loss.project(later.softmax(1), returns, discounts, self.target.support)
        return loss.value_targets(later, returns, discounts)

    def get_state(self) -> Groups:
        target = state.get_weights(self.target)
        return {**state.get_groups(self.online, self.adam), "target": target}

    def set_state(self, groups: Groups) -> None:
        state.set_groups(self.online, self.adam, groups)
        state.set_weights(self.target, groups.get("target") or groups["weights"])

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)


def warn_if_too_short(params: QParams, steps: int, action_repeat: int = 1) -> None:
    if 0 < steps <= params.learning_starts * action_repeat:
        logger.warning(
            "Nothing will be learnt in %s steps, since train_params.learning_starts is %s.",
            f"{steps:,}",
            f"{params.learning_starts:,}",
        )
