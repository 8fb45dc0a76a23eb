"""PPO's loss (Schulman et al. 2017), as OpenAI's baselines computed it."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sonic_agents.networks.checks import assert_shapes


class Prediction(NamedTuple):
    """What the current policy says of some samples. Each is (samples,)."""

    values: Tensor
    log_probs: Tensor
    entropies: Tensor


class Targets(NamedTuple):
    """What was recorded for those samples. Each is (samples,)."""

    old_values: Tensor
    old_log_probs: Tensor
    advantages: Tensor
    returns: Tensor


class Loss(NamedTuple):
    """Means over the samples. `loss` is minimised; the rest are for the log."""

    loss: Tensor
    policy_loss: Tensor
    value_loss: Tensor
    entropy: Tensor
    approx_kl: Tensor
    clip_fraction: Tensor


def normalize(advantages: Tensor) -> Tensor:
    return (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)


def ppo_loss(
    new: Prediction,
    targets: Targets,
    *,
    cliprange: float,
    vf_coef: float,
    ent_coef: float,
    clip_value: bool = True,
) -> Loss:
    """With r = exp(log_probs - old_log_probs), A the advantages, R the returns and e the range:

    policy = -min(r A, clip(r, 1 - e, 1 + e) A)
    value = max((V - R)^2, (V_old + clip(V - V_old, -e, e) - R)^2) / 2
    loss = policy + vf_coef value - ent_coef entropy
    """
    assert_shapes([new.log_probs.numel()], **new._asdict(), **targets._asdict())
    log_ratio = new.log_probs - targets.old_log_probs
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - cliprange, 1 + cliprange)
    policy = -torch.minimum(ratio * targets.advantages, clipped * targets.advantages).mean()

    error = (new.values - targets.returns).square()
    if clip_value:
        near = targets.old_values + (new.values - targets.old_values).clamp(-cliprange, cliprange)
        error = torch.maximum(error, (near - targets.returns).square())
    value = error.mean() / 2

    entropy = new.entropies.mean()
    return Loss(
        loss=policy + vf_coef * value - ent_coef * entropy,
        policy_loss=policy,
        value_loss=value,
        entropy=entropy,
        approx_kl=(ratio - 1 - log_ratio).mean(),
        clip_fraction=(ratio != clipped).float().mean(),
    )


def explained_variance(values: np.ndarray, returns: np.ndarray) -> float:
    """1 - Var(R - V) / Var(R): 1 for a perfect critic, and 0 for one no better than a constant."""
    spread = float(np.var(returns))
    return 1 - float(np.var(returns - values)) / spread if spread else 0.0
