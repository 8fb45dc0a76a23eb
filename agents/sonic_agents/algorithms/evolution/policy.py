"""The network that ES and its kin evolve, whose weights are one vector."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sonic_agents.algorithms.evolution.config import PolicyParams
from sonic_agents.config.architectures import ARCHITECTURES
from sonic_agents.config.env import EnvParams
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.networks.checks import require_finite
from sonic_agents.networks.encoders import Encoder, OwnEncoder

_EPSILON = 1e-3  # Keeps a unit that is constant on the reference frames from blowing up.


class _NormalizedEncoder(Encoder):
    """With virtual batch normalisation, each layer is standardised as on fixed reference frames.

    Without it, most random networks take one action whatever they see (Salimans et al. 2017).
    """

    def __init__(self, params: PolicyParams, shape: tuple[int, ...]) -> None:
        super().__init__(params.cnn, shape)
        plan = self.architecture
        widths = [*(conv.channels for conv in plan.convs), plan.features]
        # For each layer, its gains less 1, and its shifts.
        self.norms = nn.ParameterList(torch.zeros(2, n) for n in widths if params.virtual_batch)
        self._activate = getattr(functional, f"{params.activation}_")
        self.affine: list[tuple[Tensor, Tensor]] = []

    def after_layer(self, index: int, x: Tensor) -> Tensor:
        if len(self.affine) == index < len(self.norms):  # These are the reference frames.
            variance, mean = torch.var_mean(x, [0, *range(2, x.dim())], correction=0, keepdim=True)
            gain, shift = (row.view(mean.shape) for row in self.norms[index])
            scale = (1 + gain) / (variance + _EPSILON).sqrt()
            self.affine.append((scale, shift - mean * scale))
        if self.affine:
            scale, shift = self.affine[index]
            x = torch.addcmul(shift, x, scale)
        return super().after_layer(index, x)


class Policy(nn.Module):
    """It runs on the CPU, a frame at a time. `seed` is for its draws of actions."""

    def __init__(self, params: PolicyParams, env: EnvParams, seed: int) -> None:
        super().__init__()
        self._temperature = params.action_temperature
        self._rng = np.random.default_rng([seed, 2])  # Apart from the sticky actions' stream.
        (shape, actions), is_ours = spaces_of(env), params.cnn in ARCHITECTURES
        self.encoder = (
            _NormalizedEncoder(params, shape) if is_ours else OwnEncoder(params.cnn, shape)
        )
        width = self.encoder.features
        self.lstm = nn.LSTMCell(width, params.lstm_size) if params.policy == "lstm" else None
        self.head = nn.Linear(params.lstm_size if self.lstm else width, actions)
        self.requires_grad_(False)
        self.reset()

    def scales(self) -> np.ndarray:
        """The deviation of each first weight: 1 / sqrt(inputs), and 0 for biases and norms."""
        return np.concatenate(
            [
                np.full(p.numel(), math.prod(p.shape[1:]) ** -0.5 * ("weight" in name), np.float32)
                for name, p in self.named_parameters()
            ]
        )

    def load(self, weights: np.ndarray, reference: np.ndarray | None) -> None:
        nn.utils.vector_to_parameters(torch.tensor(weights), self.parameters())
        if isinstance(self.encoder, _NormalizedEncoder):
            self.encoder.affine = []
            if self.encoder.norms:
                self.encoder(torch.tensor(reference))

    def reset(self) -> None:
        self._memory: tuple[Tensor, Tensor] | None = None

    @torch.inference_mode()
    def act(self, observation: np.ndarray) -> int:
        features = self.encoder(torch.from_numpy(observation[None]))
        if self.lstm:
            self._memory = features, _ = self.lstm(features, self._memory)
        # The highest after Gumbel noise is a draw from the softmax. Under one seed, policies that
        # differ a little mostly draw alike.
        outputs = require_finite(self.head(features))[0].numpy()
        return int((outputs + self._temperature * self._rng.gumbel(size=len(outputs))).argmax())
