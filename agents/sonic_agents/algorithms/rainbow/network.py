"""The Q-network, with its dueling streams, its atoms and its noisy layers."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sonic_agents.algorithms.rainbow.config import QParams
from sonic_agents.networks.checks import require_finite
from sonic_agents.networks.encoders import make_encoder


class NoisyLinear(nn.Linear):
    """A layer with learnt, factorised noise (Fortunato et al. 2018), new on every call.

    With f(e) = sign(e) sqrt(|e|) of standard normals, the weights are W + sigma f(e_out) f(e_in)^T.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.weight_sigma = nn.Parameter(torch.zeros(outputs, inputs))
        self.bias_sigma = nn.Parameter(torch.zeros(outputs))

    def set_noise(self, sigma: float) -> None:
        for parameter in (self.weight_sigma, self.bias_sigma):
            nn.init.constant_(parameter, sigma / self.in_features**0.5)

    def forward(self, x: Tensor) -> Tensor:
        normal = torch.randn(self.in_features + self.out_features, device=x.device)
        into, out = (
            normal.abs().sqrt().copysign(normal).split([self.in_features, self.out_features])
        )
        noise = functional.linear(x * into, self.weight_sigma, self.bias_sigma) * out
        return super().forward(x) + noise


class QNetwork(nn.Module):
    """Maps frames to (batch, actions, atoms): the atoms' logits, or else one Q-value each."""

    support: Tensor

    def __init__(
        self, params: QParams, shape: tuple[int, ...], actions: int, bfloat16: bool = False
    ) -> None:
        super().__init__()
        linear = NoisyLinear if params.noisy else nn.Linear
        self.atoms = params.atoms if params.distributional else 1
        self.encoder = make_encoder(params.cnn, shape, bfloat16, linear)
        features = self.encoder.features
        self.advantage = linear(features, actions * self.atoms)
        self.value = linear(features, self.atoms) if params.dueling else None
        self.register_buffer(
            "support", torch.linspace(params.v_min, params.v_max, self.atoms), persistent=False
        )
        for layer in self.modules():
            if isinstance(layer, NoisyLinear):
                layer.set_noise(params.noise_sigma)

    def forward(self, frames: Tensor) -> Tensor:
        features = self.encoder(frames)
        outputs = self.advantage(features).unflatten(1, (-1, self.atoms))
        if self.value is None:
            return outputs
        return self.value(features)[:, None] + outputs - outputs.mean(1, keepdim=True)

    def q_values(self, outputs: Tensor) -> Tensor:
        """(batch, actions), from what `forward` gave."""
        return outputs.softmax(2) @ self.support if self.atoms > 1 else outputs[:, :, 0]

    @torch.no_grad()
    def choose(self, observations: np.ndarray, epsilon: float) -> np.ndarray:
        """For each observation the action of the highest value, or with chance `epsilon` any."""
        frames = torch.as_tensor(observations, device=self.support.device)
        values = require_finite(self.q_values(self(frames)).cpu())
        anything = torch.randint(values.shape[1], (len(values),))
        return anything.where(torch.rand(len(values)) < epsilon, values.argmax(1)).numpy()


class QActor:
    """Plays by a Q-network without learning, and explores no more than at the end of training."""

    def __init__(self, network: QNetwork, params: QParams) -> None:
        self._network, self._epsilon = network, 0.0 if params.noisy else params.epsilon_end

    def reset(self) -> None:
        """It has no memory to clear."""

    def act(self, observation: np.ndarray) -> int:
        return int(self._network.choose(observation[None], self._epsilon)[0])
