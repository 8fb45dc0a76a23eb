"""The networks that Dreamer and MB-MPO share."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from sonic_agents.algorithms.world_models.config import ModelParams
from sonic_agents.networks.encoders import halve, make_encoder


def mlp(inputs: int, units: int, layers: int, outputs: int = 0, gain: float = 1) -> nn.Sequential:
    """Normalised hidden layers, and any linear outputs, whose first weights `gain` multiplies."""
    network = nn.Sequential()
    for width in [inputs] + [units] * (layers - 1):
        network.extend([nn.Linear(width, units), nn.LayerNorm(units), nn.SiLU()])
    if outputs:
        network.append(last := nn.Linear(units, outputs))
        for parameter in last.parameters():
            parameter.data *= gain
    return network


def sample(chances: Tensor) -> Tensor:
    """An index along the last axis. For many small choices, this is faster than `multinomial`."""
    draws = torch.rand_like(chances[..., :1])
    return (chances.cumsum(-1)[..., :-1] < draws).sum(-1)


class Autoencoder(nn.Module):
    """The encoder, and a decoder that draws pictures of half its frames' height and width.

    A picture is (..., height, width, channels), from -0.5 to 0.5.
    """

    def __init__(
        self, params: ModelParams, shape: tuple[int, int, int], inputs: int, bfloat16: bool
    ) -> None:
        super().__init__()
        self.encoder, self._half = make_encoder(params.cnn, shape, bfloat16), bfloat16
        self._size = height, width = shape[0] // 2, shape[1] // 2
        channels = params.decoder_channels
        self._grid = math.ceil(height / 4), math.ceil(width / 4), 2 * channels
        self.dense = mlp(inputs, 4 * params.units, 1, math.prod(self._grid))
        self.convs = nn.Sequential(
            *(nn.SiLU(), nn.ConvTranspose2d(2 * channels, channels, 4, 2, 1)),
            *(nn.SiLU(), nn.ConvTranspose2d(channels, shape[2], 4, 2, 1)),
        )

    def encode(self, observations: Tensor) -> Tensor:
        features = self.encoder(observations.flatten(0, -4))
        return features.unflatten(0, observations.shape[:-3])

    def decode(self, states: Tensor) -> Tensor:
        with torch.autocast(states.device.type, torch.bfloat16, self._half):
            grids = self.dense(states).reshape(-1, *self._grid).permute(0, 3, 1, 2)
            pictures = self.convs(grids).permute(0, 2, 3, 1).float()
        return pictures[:, : self._size[0], : self._size[1]].unflatten(0, states.shape[:-1])

    def errors(self, states: Tensor, observations: Tensor) -> Tensor:
        """For each state, the squared error of its picture, summed over the pixels."""
        targets = halve(observations.flatten(0, -4)).div_(255).sub_(0.5)
        pictures = self.decode(states)
        return (pictures - targets.view_as(pictures)).square().sum((-3, -2, -1))

    def draw(self, states: Tensor) -> np.ndarray:
        """Pictures as bytes."""
        return (255 * self.decode(states) + 128).clamp(0, 255).byte().cpu().numpy()
