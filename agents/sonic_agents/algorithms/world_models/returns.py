"""The returns of imagined rollouts."""

import torch
from torch import Tensor

from sonic_agents.networks.checks import assert_shapes


def lambda_returns(rewards: Tensor, discounts: Tensor, next_values: Tensor, lam: float) -> Tensor:
    """R_t = r_t + d_t ((1 - lam) V_(t+1) + lam R_(t+1)), ending in the last V. Time is axis 0."""
    assert_shapes(rewards.shape, discounts=discounts, next_values=next_values)
    returns = [next_values[-1]]
    for t in reversed(range(len(rewards))):
        returns.append(rewards[t] + discounts[t] * torch.lerp(next_values[t], returns[-1], lam))
    return torch.stack(returns[:0:-1])
