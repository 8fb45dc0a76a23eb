"""A network's weights and Adam's state as named NumPy arrays, which is what a checkpoint holds."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from sonic_agents.agent import Arrays, Groups
from sonic_agents.errors import UserError


def get_groups(network: nn.Module, adam: torch.optim.Optimizer) -> dict[str, Arrays]:
    """Copies of the weights and of Adam's state, as a checkpoint's groups."""
    return {"weights": get_weights(network), "adam": get_adam(network, adam)}


def set_groups(network: nn.Module, adam: torch.optim.Optimizer, groups: Groups) -> None:
    set_weights(network, groups.get("weights", {}))
    set_adam(network, adam, groups.get("adam", {}))


def get_gradient(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: _array(p.grad) for name, p in network.named_parameters() if p.grad is not None}


def set_gradient(network: nn.Module, gradient: Arrays) -> None:
    """Take a gradient that a copy of the network computed."""
    for name, parameter in network.named_parameters():
        if name in gradient:
            # The fused kernel needs the gradient in the parameter's own memory layout.
            parameter.grad = torch.empty_like(parameter).copy_(torch.from_numpy(gradient[name]))
        else:
            parameter.grad = None


def get_weights(network: nn.Module) -> dict[str, np.ndarray]:
    """Each parameter and buffer once, however many names it has."""
    return {name: _array(tensor) for name, tensor in _weights(network).items()}


def set_weights(network: nn.Module, weights: Mapping[str, np.ndarray]) -> None:
    for name, tensor in _weights(network).items():
        if name not in weights or weights[name].shape != tensor.shape:
            raise UserError(
                f"The checkpoint does not fit its network: {name} is missing or resized."
            )
        tensor.data.copy_(torch.tensor(weights[name]))


def stored_buffers(network: nn.Module) -> dict[str, Tensor]:
    """Such as a batch norm's statistics, but none that was registered with `persistent=False`."""
    buffers = dict(network.named_buffers())
    stored = network.state_dict() if buffers else {}
    return {name: buffer for name, buffer in buffers.items() if name in stored}


def get_adam(network: nn.Module, adam: torch.optim.Optimizer) -> dict[str, np.ndarray]:
    return {
        f"{name}/{key}": _array(value)
        for name, parameter in network.named_parameters()
        for key, value in adam.state.get(parameter, {}).items()
        if isinstance(value, Tensor)
    }


def set_adam(
    network: nn.Module, adam: torch.optim.Optimizer, saved: Mapping[str, np.ndarray]
) -> None:
    """Restore the state of Adam, or of another of torch's optimisers, but never its rate."""
    adam.state.clear()
    parameters, is_fused = dict(network.named_parameters()), adam.defaults.get("fused")
    for place, array in saved.items():
        name, _, key = place.rpartition("/")
        if (parameter := parameters.get(name)) is None:
            continue
        if key != "step" and array.shape == parameter.shape:
            # The fused kernel needs the moments in the parameter's own memory layout.
            value = torch.empty_like(parameter).copy_(torch.tensor(array))
        else:
            value = torch.tensor(array, device=parameter.device if is_fused else "cpu")
        adam.state[parameter][key] = value


def _weights(network: nn.Module) -> dict[str, Tensor]:
    return {**dict(network.named_parameters()), **stored_buffers(network)}


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy().copy(order="C")
