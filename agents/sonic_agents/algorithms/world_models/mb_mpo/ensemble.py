"""The models. They predict an observation's features, which Dreamer's autoencoder supplies."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sonic_agents.agent import Setup
from sonic_agents.algorithms.world_models.mb_mpo.config import MbMpoParams
from sonic_agents.algorithms.world_models.networks import Autoencoder, mlp
from sonic_agents.algorithms.world_models.replay import Sequences

_PICTURE_WEIGHT = 30  # On a pixel's mean squared error, which is about 0.01.


class Prediction(NamedTuple):
    features: Tensor
    rewards: Tensor
    alive_logits: Tensor  # That the episode goes on.


class Model(nn.Module):
    """Predicts the change in the features, so it starts as the guess that nothing changes."""

    def __init__(self, params: MbMpoParams, actions: int) -> None:
        super().__init__()
        self._actions, size = actions, params.features
        self.layers = mlp(size + actions, params.units, params.layers, size + 2, gain=0.1)

    def forward(self, features: Tensor, actions: Tensor) -> Prediction:
        outputs = self.layers(torch.cat([features, functional.one_hot(actions, self._actions)], 1))
        return Prediction(_normalize(features + outputs[:, 2:]), outputs[:, 0], outputs[:, 1])


def model_loss(model: nn.Module, features: Tensor, batch: Sequences) -> Tensor:
    """The mean over steps of (features' error)^2 + (reward's error)^2 + the end's cross-entropy.

    The model goes on from its own predictions, as it must in a rollout. It is given the true
    `features` only where a sequence or an episode begins.
    """
    current, errors = features[0], []
    for t in range(1, len(features)):
        predicted = model(current, batch.actions[t])
        is_alive = (~batch.is_terminal[t]).float()
        errors.append(
            (predicted.features - features[t].detach()).square().mean(1)
            + (predicted.rewards - batch.rewards[t]).square()
            + functional.binary_cross_entropy_with_logits(
                predicted.alive_logits, is_alive, reduction="none"
            )
        )
        current = features[t].where(batch.is_first[t, :, None], predicted.features)
    is_step = ~batch.is_first[1:]
    return (torch.stack(errors) * is_step).sum() / is_step.sum().clamp(min=1)


class Ensemble(nn.Module):
    def __init__(self, params: MbMpoParams, setup: Setup, bfloat16: bool) -> None:
        super().__init__()
        self.pictures = Autoencoder(params, setup.observation_shape, params.features, bfloat16)
        self.narrow = nn.Linear(self.pictures.encoder.features, params.features)
        self.norm = nn.BatchNorm1d(params.features, momentum=0.3, affine=False)
        self.models = nn.ModuleList(Model(params, setup.actions) for _ in range(params.models))

    def encode(self, observations: Tensor, is_batch: bool = False) -> Tensor:
        """Each feature is standardised, or the encoder could make the models' task easy by giving
        every observation nearly the same ones. A batch sets the means that later calls use."""
        features = self.narrow(self.pictures.encode(observations))
        return _normalize(self.norm.train(is_batch)(features.flatten(0, -2))).view_as(features)

    def losses(self, batch: Sequences) -> tuple[dict[str, Tensor], Tensor]:
        """The terms to be summed, and the features. Each model skips its own share of the batch."""
        features, count = self.encode(batch.observations, is_batch=True), len(self.models)
        shares, each = torch.arange(features.shape[1], device=features.device) % count, []
        for index, model in enumerate(self.models):
            kept = Sequences(batch.observations, *(part[:, shares != index] for part in batch[1:]))
            each.append(model_loss(model, features[:, shares != index], kept))
        pixels = batch.observations[0, 0].numel() / 4
        pictures = self.pictures.errors(features, batch.observations).mean() / pixels
        terms = {"picture_loss": _PICTURE_WEIGHT * pictures, "model_loss": torch.stack(each).mean()}
        return terms, features


def _normalize(features: Tensor) -> Tensor:
    """So that no prediction drifts to a size that features never have."""
    return functional.layer_norm(features, features.shape[-1:])
