"""The actor-critic's returns and loss."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.distributions import Categorical
from torch.nn import functional

from sonic_agents.networks.checks import assert_shapes


def normalized_returns(rewards: Sequence[float], gamma: float) -> Tensor:
    """G_t = r_t + gamma G_(t+1), shifted and scaled to a mean of 0 and a deviation of 1."""
    returns, later = np.zeros(len(rewards)), 0.0
    for t in reversed(range(len(rewards))):
        returns[t] = later = rewards[t] + gamma * later
    return torch.tensor((returns - returns.mean()) / (returns.std() + 1e-8), dtype=torch.float32)


def episode_loss(logits: Tensor, values: Tensor, actions: Tensor, returns: Tensor) -> Tensor:
    """The sum over steps of -log pi(a) (G - V) + huber(V - G). `logits` is (steps, actions)."""
    assert_shapes(logits.shape[:-1], values=values, actions=actions, returns=returns)
    advantages = returns - values.detach()  # The actor's loss must not move the critic.
    actor = -(Categorical(logits=logits).log_prob(actions) * advantages).sum()
    return actor + functional.huber_loss(values, returns, reduction="sum")
