"""Q-learning's targets and losses, for values and for distributions (Bellemare et al. 2017).

`returns` and `discounts` are (batch,). `later`, `targets` and `outputs` are (batch, atoms), for one
action each; a value is a row of one.
"""

import torch
from torch import Tensor
from torch.nn import functional

from sonic_agents.networks.checks import assert_shapes


def value_targets(later: Tensor, returns: Tensor, discounts: Tensor) -> Tensor:
    """R + discount Q(s', a')."""
    batch = len(later) if later.dim() == 2 else returns.numel()  # One support serves a whole batch.
    assert_shapes([batch], returns=returns, discounts=discounts)
    return returns[:, None] + discounts[:, None] * later


def project(later: Tensor, returns: Tensor, discounts: Tensor, support: Tensor) -> Tensor:
    """Move each atom z to R + discount z, and share its probability between the nearest two."""
    assert_shapes([returns.numel(), support.numel()], later=later)
    moved = value_targets(support, returns, discounts).clamp(support[0], support[-1])
    place = (moved - support[0]) / (support[-1] - support[0]) * (len(support) - 1)
    below = place.floor().clamp(max=len(support) - 2).long()
    above_share = place - below
    targets = torch.zeros_like(later).scatter_add_(1, below, later * (1 - above_share))
    return targets.scatter_add_(1, below + 1, later * above_share)


def distribution_loss(outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Each sample's KL divergence from its target, which is both its loss and its error."""
    assert_shapes([len(outputs), outputs.shape[-1]], outputs=outputs, targets=targets)
    losses = functional.kl_div(outputs.log_softmax(1), targets, reduction="none").sum(1)
    return losses, losses.detach().clamp(min=0)


def value_loss(outputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Each sample's Huber loss, and its absolute error."""
    assert_shapes([len(outputs), 1], outputs=outputs, targets=targets)
    losses = functional.huber_loss(outputs, targets, reduction="none")
    return losses[:, 0], (outputs.detach() - targets).abs()[:, 0]
