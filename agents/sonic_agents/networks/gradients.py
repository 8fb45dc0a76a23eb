"""The check that stands between a backward pass and an optimiser's step."""

import math

import torch
from torch import nn

from sonic_agents.errors import RunError


def clip_gradient(network: nn.Module, max_norm: float = math.inf) -> None:
    """Scale the gradient down to `max_norm`, and refuse one that would ruin the weights."""
    parameters = list(network.parameters())
    norm = torch.nn.utils.get_total_norm([p.grad for p in parameters if p.grad is not None])
    if not norm.isfinite():
        raise RunError("Training diverged: the gradient is not finite. Lower train_params.lr.")
    if norm > max_norm:
        torch.nn.utils.clip_grads_with_norm_(parameters, max_norm, norm)
