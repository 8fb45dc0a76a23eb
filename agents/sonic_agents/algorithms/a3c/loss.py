"""A3C's returns and loss (Mnih et al. 2016, algorithm S3)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from sonic_agents.networks.checks import assert_shapes


class Loss(NamedTuple):
    """Means over the rollout. `loss` is minimised; the rest are for the log."""

    loss: Tensor
    policy_loss: Tensor
    value_loss: Tensor
    entropy: Tensor


def n_step_returns(rewards: Sequence[float], last_value: float, gamma: float) -> Tensor:
    """R_t = r_t + gamma R_(t+1), where the return after the rollout is `last_value`."""
    returns = [last_value]
    for reward in reversed(rewards):
        returns.append(reward + gamma * returns[-1])
    return torch.tensor(returns[:0:-1], dtype=torch.float32)


def a3c_loss(
    logits: Tensor, values: Tensor, actions: Tensor, returns: Tensor, vf: float, ent: float
) -> Loss:
    """loss = -log pi(a) (R - V) + vf (R - V)^2 / 2 - ent H(pi). `logits` is (steps, actions)."""
    assert_shapes(logits.shape[:-1], values=values, actions=actions, returns=returns)
    log_probs, advantages = logits.log_softmax(1), returns - values
    policy = -(log_probs.gather(1, actions[:, None])[:, 0] * advantages.detach()).mean()
    value = advantages.square().mean() / 2
    entropy = -(log_probs.exp() * log_probs).sum(1).mean()
    return Loss(policy + vf * value - ent * entropy, policy, value, entropy)
