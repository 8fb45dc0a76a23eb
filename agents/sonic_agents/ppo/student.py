"""PPO's network, taught by examples. Imitation and AlphaZero differ only in who makes those."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sonic_agents.agent import Figures, Groups
from sonic_agents.machine import device as hardware
from sonic_agents.machine.threads import threads, usable_cores
from sonic_agents.networks import state
from sonic_agents.networks.checks import assert_shapes, clip_gradient
from sonic_agents.ppo.config import PPOConfig
from sonic_agents.ppo.policy import FeedForwardPolicy, make_policy


class Examples(NamedTuple):
    observations: np.ndarray  # (examples, height, width, channels)
    policies: np.ndarray  # (examples, actions): the teacher's chance of each action.
    returns: np.ndarray  # (examples,)

    def rows(self, rows: np.ndarray | slice) -> "Examples":
        return Examples(*(column[rows] for column in self))


class StudentLoss(NamedTuple):
    """Means over the examples. `loss` is minimised; the rest are for the log."""

    loss: Tensor
    policy_loss: Tensor
    value_loss: Tensor
    accuracy: Tensor  # How often the student's likeliest action is the teacher's.


def student_loss(
    log_probs: Tensor, values: Tensor, policies: Tensor, returns: Tensor, vf_coef: float
) -> StudentLoss:
    """loss = -sum_a policies[a] log_probs[a] + vf_coef (values - returns)^2 / 2"""
    assert_shapes([len(log_probs)], values=values, returns=returns)
    assert_shapes(log_probs.shape, policies=policies)
    policy = -(policies * log_probs).sum(1).mean()
    value = (values - returns).square().mean() / 2
    accuracy = (log_probs.argmax(1) == policies.argmax(1)).float().mean()
    return StudentLoss(policy + vf_coef * value, policy, value, accuracy)


class Student:
    """Its checkpoints are PPO's."""

    def __init__(self, config: PPOConfig, seed: int) -> None:
        self._params = params = config.train_params
        self._device = hardware.choose_device(params.device)
        bfloat16 = hardware.use_bfloat16(params.precision, self._device)
        hardware.reuse_freed_memory()
        policy = make_policy(params, config.env_params, seed, bfloat16).to(self._device)
        assert isinstance(policy, FeedForwardPolicy)
        self.policy, self._rng = policy, np.random.default_rng(seed)

    def learn(self, examples: Examples, batches: int, progress: float) -> Figures:
        """An Adam step on each of some random minibatches. `progress` sets the rate."""
        params, losses = self._params, []
        rate = params.lr * params.lr_scale(progress)
        self.policy.optimizer.param_groups[0]["lr"] = rate
        with threads(usable_cores(params.threads)):
            for rows in self._rng.integers(
                len(examples.returns), size=(batches, params.batch_size)
            ):
                frames, policies, returns = (
                    torch.as_tensor(column, device=self._device) for column in examples.rows(rows)
                )
                values, log_probs = self.policy.heads(frames)
                loss = student_loss(log_probs, values[:, 0], policies, returns, params.vf_coef)
                self.policy.optimizer.zero_grad()
                loss.loss.backward()
                clip_gradient(self.policy, params.max_grad_norm)
                self.policy.optimizer.step()
                losses.append(torch.stack(loss).detach())
        means = torch.stack(losses).mean(0).tolist()
        return dict(zip(StudentLoss._fields, means, strict=True)) | {"learning_rate": rate}

    def get_state(self) -> Groups:
        return state.get_groups(self.policy, self.policy.optimizer)

    def set_state(self, groups: Groups) -> None:
        state.set_groups(self.policy, self.policy.optimizer, groups)
