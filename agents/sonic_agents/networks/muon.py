"""Muon (Jordan et al. 2024): a weight matrix steps along its momentum, made orthogonal.

torch has one from version 2.9, but it refuses a convolution's kernels.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_ITERATIONS, _COEFFICIENTS = 5, (3.4445, -4.775, 2.0315)
_ADAM_SIZE = 0.2  # About the root mean square of Adam's step, at a rate of 1 (Liu et al. 2025).


def orthogonalize(matrix: Tensor) -> Tensor:
    """The same singular vectors, with every singular value near 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalize(matrix.T).T
    (a, b, c), x = _COEFFICIENTS, matrix / (matrix.norm() + 1e-7)
    for _ in range(_ITERATIONS):
        square = x @ x.T
        x = torch.addmm(x, torch.addmm(square, square, square, beta=b, alpha=c), x, beta=a)
    return x


class MuonAdam(torch.optim.Adam):
    """Muon at `gain` times the rate for the matrices of `encoder`, and Adam for all the rest.

    A checkpoint holds only Adam's part. Muon's momentum comes back within a few dozen steps.
    """

    def __init__(
        self,
        parameters: Iterable[nn.Parameter],
        encoder: nn.Module,
        gain: float,
        bfloat16: bool,
        **adam: Any,
    ) -> None:
        super().__init__(parameters, **adam)
        self._matrices = [each for each in encoder.parameters() if each.dim() > 1]
        self._gain, self._kind = gain, torch.bfloat16 if bfloat16 else torch.float32

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        rate = self._gain * self.param_groups[0]["lr"]
        momenta = self.state["muon"]  # type: ignore[index]
        for number, matrix in enumerate(self._matrices):
            if (gradient := matrix.grad) is None:
                continue
            matrix.grad = None  # So that Adam passes over it.
            if number not in momenta:
                momenta[number] = torch.zeros_like(matrix)
            ahead = gradient.lerp(momenta[number].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)
            direction = orthogonalize(ahead.flatten(1).to(self._kind))
            size = _ADAM_SIZE * max(direction.shape) ** 0.5
            matrix.add_(direction.reshape(matrix.shape), alpha=-rate * size)
        super().step()
