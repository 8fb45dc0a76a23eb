
import torch
from torch import nn

class Normed(nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.linear, self.norm = nn.Linear(shape[2], 8), nn.BatchNorm1d(8)
        nn.init.constant_(self.linear.bias, 0.25)

    def forward(self, frames):
        assert frames.dtype == torch.uint8
        return self.norm(self.linear(frames.float().mean((1, 2)) / 255))

class Plain(Normed):
    def __init__(self, shape):
        super().__init__(shape)
        self.norm = nn.LayerNorm(8)

class Flat(Plain):
    def forward(self, frames):
        return super().forward(frames).flatten()
