"""The two meta-gradients. They know nothing of PPO, emulators or workers."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from sonic_agents.agent import Arrays


class InnerLearner(Protocol):
    """A learner on one task. `train` and `gradient` use what `collect` last gathered."""

    def collect(self) -> None: ...

    def train(self) -> None: ...

    def gradient(self) -> Arrays: ...

    def weights(self) -> Arrays: ...


def maml(learner: InnerLearner, n_traj1: int, n_traj2: int) -> Arrays:
    """First-order MAML (Finn et al. 2017): the loss's gradient at the adapted weights."""
    _adapt(learner, n_traj1)
    gradients = []
    for _ in range(n_traj2):
        learner.collect()
        gradients.append(learner.gradient())
    return mean(gradients)


def reptile(learner: InnerLearner, n_traj1: int, n_traj2: int) -> Arrays:
    """Reptile (Nichol et al. 2018): the weights before, less the weights after."""
    before = learner.weights()
    _adapt(learner, n_traj1)
    if n_traj2:
        learner.collect()  # Only so that the adapted weights have a score.
    return {name: before[name] - after for name, after in learner.weights().items()}


META_GRADIENTS = {"maml": maml, "reptile": reptile}


def mean(gradients: Sequence[Arrays]) -> Arrays:
    return {name: np.mean([g[name] for g in gradients], axis=0) for name in gradients[0]}


def _adapt(learner: InnerLearner, rollouts: int) -> None:
    for _ in range(rollouts):
        learner.collect()
        learner.train()
