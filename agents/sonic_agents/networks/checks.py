"""The checks that stop a network whose numbers have overflowed, or have the wrong shape."""

import math
from collections.abc import Sequence

import torch
from torch import nn

from sonic_agents.errors import DivergedError


def assert_shapes(shape: Sequence[int], **tensors: torch.Tensor) -> None:
    """A (batch, 1) tensor minus a (batch,) one is (batch, batch), and torch would not complain."""
    for name, tensor in tensors.items():
        if tensor.shape != tuple(shape):
            raise AssertionError(f"{name} should be {tuple(shape)}, but is {tuple(tensor.shape)}.")


def require_finite(outputs: torch.Tensor) -> torch.Tensor:
    """For the outputs that choose an action. Weights can be finite, and yet too large."""
    if not math.isfinite(outputs.sum().item()):
        raise DivergedError("the network's outputs are not finite")
    return outputs


def clip_gradient(network: nn.Module, max_norm: float = math.inf) -> None:
    """Scale the gradient down to `max_norm`, and refuse one that would ruin the weights."""
    parameters = list(network.parameters())
    norm = torch.nn.utils.get_total_norm([p.grad for p in parameters if p.grad is not None])
    if not norm.isfinite():
        raise DivergedError("the gradient is not finite")
    if norm > max_norm:
        torch.nn.utils.clip_grads_with_norm_(parameters, max_norm, norm)
