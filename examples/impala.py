"""IMPALA's residual encoder (Espeholt et al. 2018), for any agent that has a network.

From this folder: sonic-agents train ppo --set train_params.cnn=impala:Impala
"""

import torch
from torch import Tensor, nn


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(self.first(x.relu()).relu())


class Impala(nn.Module):
    """Maps uint8 frames (batch, height, width, channels) to 256 features."""

    def __init__(self, shape: tuple[int, int, int]) -> None:
        super().__init__()
        height, width, channels = shape
        layers: list[nn.Module] = []
        for depth in (16, 32, 32):
            layers += [nn.Conv2d(channels, depth, 3, padding=1), nn.MaxPool2d(3, 2, padding=1)]
            layers += [Residual(depth), Residual(depth)]
            channels = depth
        self.convs = nn.Sequential(*layers, nn.ReLU(), nn.Flatten())
        inputs = self.convs(torch.zeros(1, shape[2], height, width)).shape[1]
        self.linear = nn.Linear(inputs, 256)

    def forward(self, frames: Tensor) -> Tensor:
        return self.linear(self.convs(frames.permute(0, 3, 1, 2) / 255)).relu()
