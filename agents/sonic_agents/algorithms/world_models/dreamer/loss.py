"""DreamerV3's formulas (Hafner et al. 2023)."""

import torch
from torch import Tensor

from sonic_agents.networks.checks import assert_shapes

BINS, _LAST_BIN = 255, 20  # A number is predicted as chances of bins from -20 to 20, in symlog.
_UNIFORM_SHARE = 0.01
_FREE_NATS = 1.0


def symlog(x: Tensor) -> Tensor:
    return x.sign() * x.abs().log1p()


def symexp(x: Tensor) -> Tensor:
    return x.sign() * x.abs().expm1()


def two_hot_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """The cross-entropy with the two bins around symlog(target), weighted by their nearness."""
    assert_shapes(logits.shape[:-1], targets=targets)
    last = logits.shape[-1] - 1
    place = ((symlog(targets) / _LAST_BIN + 1) / 2).clamp(0, 1) * last
    below = place.floor().clamp(max=last - 1)
    pair = torch.stack([below, below + 1], -1).long()
    lower, upper = logits.log_softmax(-1).gather(-1, pair).unbind(-1)
    return -torch.lerp(lower, upper, place - below)


def two_hot_mean(logits: Tensor) -> Tensor:
    bins = torch.linspace(-_LAST_BIN, _LAST_BIN, logits.shape[-1], device=logits.device)
    return symexp(logits.softmax(-1) @ bins)


def chances_of(logits: Tensor) -> Tensor:
    """A softmax with 1% of the uniform distribution, so that no logarithm is ever very large."""
    return (1 - _UNIFORM_SHARE) * logits.softmax(-1) + _UNIFORM_SHARE / logits.shape[-1]


def kl_loss(posterior: Tensor, prior: Tensor) -> Tensor:
    """0.5 max(1, KL(sg(q) || p)) + 0.1 max(1, KL(q || sg(p))), where sg stops the gradient.

    Both are chances of shape (..., latents, classes). So the prior moves towards the posterior
    five times as fast as the reverse, and neither moves once they are within one nat.
    """
    assert_shapes(posterior.shape, prior=prior)

    def clipped_kl(q: Tensor, p: Tensor) -> Tensor:
        return (q * (q / p).log()).sum((-2, -1)).clamp(min=_FREE_NATS)

    return 0.5 * clipped_kl(posterior.detach(), prior) + 0.1 * clipped_kl(posterior, prior.detach())


def actor_loss(
    chances: Tensor, actions: Tensor, advantages: Tensor, spread: Tensor, ent_coef: float
) -> tuple[Tensor, Tensor]:
    """-log pi(a) A / max(1, spread) - ent_coef H(pi), and that entropy H.

    `spread` is the range of the returns. Large returns are scaled down, but small ones not up.
    """
    assert_shapes(chances.shape[:-1], actions=actions, advantages=advantages)
    logs = chances.log()
    entropy = -(chances * logs).sum(-1)
    taken = logs.gather(-1, actions[..., None])[..., 0]
    return -taken * advantages / spread.clamp(min=1) - ent_coef * entropy, entropy
