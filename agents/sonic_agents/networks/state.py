"""A network's weights and Adam's state as named NumPy arrays, which is what a checkpoint holds."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from sonic_agents.errors import UserError
from sonic_agents.networks.config import AdamStats
from sonic_agents.runs.checkpoints import Arrays, Groups

_MOMENTS = ("exp_avg", "exp_avg_sq")


class Stateful(Protocol):
    """An agent that a checkpoint can hold. `get_state` returns copies."""

    def get_state(self) -> Groups: ...

    def set_state(self, groups: Groups, adam_stats: AdamStats) -> None: ...


def get_groups(network: nn.Module, adam: torch.optim.Optimizer) -> dict[str, Arrays]:
    """Copies of the weights and of Adam's state, as a checkpoint's groups."""
    return {"weights": get_weights(network), "adam": get_adam(network, adam)}


def set_groups(
    network: nn.Module, adam: torch.optim.Optimizer, groups: Groups, stats: AdamStats
) -> None:
    set_weights(network, groups.get("weights", {}))
    set_adam(network, adam, groups.get("adam", {}), stats)


def get_gradient(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: _array(p.grad) for name, p in network.named_parameters() if p.grad is not None}


def get_weights(network: nn.Module) -> dict[str, np.ndarray]:
    """Each parameter once, however many names it has."""
    return {name: _array(parameter) for name, parameter in network.named_parameters()}


def set_weights(network: nn.Module, weights: Mapping[str, np.ndarray]) -> None:
    for name, parameter in network.named_parameters():
        if name not in weights or weights[name].shape != parameter.shape:
            raise UserError(
                f"The checkpoint does not fit its network: {name} is missing or resized."
            )
        parameter.data.copy_(torch.tensor(weights[name]))


def get_adam(network: nn.Module, adam: torch.optim.Optimizer) -> dict[str, np.ndarray]:
    return {
        f"{name}/{key}": _array(value)
        for name, parameter in network.named_parameters()
        for key, value in adam.state.get(parameter, {}).items()
    }


def set_adam(
    network: nn.Module,
    adam: torch.optim.Optimizer,
    saved: Mapping[str, np.ndarray],
    stats: AdamStats = "all",
) -> None:
    """Restore `all` of a fused Adam's state, its moments alone (`weight_stats`), or `none`.

    The learning rate is never restored.
    """
    adam.state.clear()
    for name, parameter in network.named_parameters():
        if stats == "none" or f"{name}/step" not in saved:
            continue
        # The fused kernel needs the moments in the parameter's own memory layout.
        state = {
            key: torch.empty_like(parameter).copy_(torch.tensor(saved[f"{name}/{key}"]))
            for key in _MOMENTS
        }
        step = saved[f"{name}/step"].item() if stats == "all" else 0.0
        state["step"] = torch.tensor(step, dtype=torch.float32, device=parameter.device)
        adam.state[parameter] = state


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy().copy(order="C")
