"""Convolutional encoders from stacked frames to features."""

from contextlib import nullcontext

import torch
from torch import Tensor, nn
from torch.nn import functional

from sonic_agents.config.architectures import ARCHITECTURES
from sonic_agents.config.network import NetworkConfig
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.errors import UserError
from sonic_agents.machine import imports
from sonic_agents.machine.device import single_frames
from sonic_agents.networks.state import stored_buffers


class Encoder(nn.Module):
    """Maps frames (batch, height, width, channels), from 0 to 255, to float32 features.

    That order of axes is torch's channels-last layout, so no step transposes an image.

    Args:
        name: one of `ARCHITECTURES`.
        shape: (height, width, channels) of one observation.
        bfloat16: compute in bfloat16, except to act on a single frame on a CPU. The weights and
            the features stay float32.
        linear: the kind of the last layer.
    """

    def __init__(
        self,
        name: str,
        shape: tuple[int, ...],
        bfloat16: bool = False,
        linear: type[nn.Linear] = nn.Linear,
    ) -> None:
        super().__init__()
        self.architecture = plan = ARCHITECTURES[name]
        self.features, self._half = plan.features, bfloat16
        height, width, channels = shape
        if plan.output_side(min(height, width)) < 1:
            raise UserError(f"Frames of {height}x{width} are too small for the {name} network.")
        self._height = height
        self.convs = nn.ModuleList()
        for conv in plan.convs:
            self.convs.append(nn.Conv2d(channels, conv.channels, conv.kernel, conv.stride))
            channels = conv.channels
        inputs = plan.output_side(height) * plan.output_side(width) * channels
        self.linear = linear(inputs, plan.features)
        self._activate = functional.relu_ if plan.activation == "relu" else functional.elu_

    def prepare(self, frames: Tensor) -> Tensor:
        """The part of `forward` that has no weights. `forward` takes its result too."""
        is_whole = frames.shape[1] != self._height // 2
        return halve(frames) if self.architecture.halves and is_whole else frames

    def forward(self, frames: Tensor) -> Tensor:
        frames = self.prepare(frames).permute(0, 3, 1, 2)
        if len(frames) == 1 and frames.is_cpu and not torch.is_grad_enabled():
            with single_frames():  # For one frame, bfloat16 costs more than it saves.
                return self._encode(frames.float())
        if not self._half:
            return self._encode(frames.float())
        with torch.autocast(frames.device.type, torch.bfloat16):
            return self._encode(frames.bfloat16()).float()

    def _encode(self, x: Tensor) -> Tensor:
        for index, conv in enumerate(self.convs):
            assert isinstance(conv, nn.Conv2d)
            weight = conv.weight if index else self._for_bytes(conv.weight)
            x, padding = _pad_same(x, conv) if self.architecture.same_padding else (x, (0, 0))
            x = functional.conv2d(x, weight, conv.bias, conv.stride, padding)
            x = self.after_layer(index, x)
        x = self._normalize(self.linear(self._normalize(x.permute(0, 2, 3, 1).flatten(1))))
        return self.after_layer(len(self.convs), x)

    def after_layer(self, index: int, x: Tensor) -> Tensor:
        return self._activate(x)

    def _for_bytes(self, kernel: Tensor) -> Tensor:
        """Scaling the first kernel saves a pass over the far larger batch."""
        if not self.architecture.normalized:
            return kernel / 255
        # Blind to brightness, it can take more gain, and a small sprite stands out from the sky.
        return (kernel - kernel.mean((1, 2, 3), keepdim=True)) / 32

    def _normalize(self, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[1:]) if self.architecture.normalized else x


class OwnEncoder(nn.Module):
    """A user's `module:Class`, with what our agents expect of an `Encoder`.

    It is in training mode when gradients are on, and in evaluation mode when the agent only acts.
    So batch normalisation and dropout work in every agent.
    """

    def __init__(self, name: str, shape: tuple[int, ...], bfloat16: bool = False) -> None:
        super().__init__()
        kind = imports.load_class(name, nn.Module, "train_params.cnn")
        imports.require_arguments(kind, 1, f"train_params.cnn: {name} is made as Class(shape)")
        self.module, self._half = kind(tuple(shape)), bfloat16
        try:
            with torch.no_grad():
                found = self.module.eval()(torch.zeros(2, *shape, dtype=torch.uint8))
        except RuntimeError as error:
            found = error
        if not (isinstance(found, Tensor) and found.dim() == 2 and len(found) == 2):
            raise UserError(
                f"train_params.cnn: {name} should map uint8 frames {(2, *shape)} to (2, features), "
                f"but it gives: {tuple(found.shape) if isinstance(found, Tensor) else found!s:.300}"
            )
        self.features: int = found.shape[1]

    def prepare(self, frames: Tensor) -> Tensor:
        """Mixup's blends are not whole numbers."""
        return frames.round().to(torch.uint8) if frames.is_floating_point() else frames

    def forward(self, frames: Tensor) -> Tensor:
        is_learning = torch.is_grad_enabled() and len(frames) > 1  # One frame has no variance.
        if self.module.training != is_learning:
            self.module.train(is_learning)
        with torch.autocast(frames.device.type, torch.bfloat16) if self._half else nullcontext():
            return self.module(self.prepare(frames)).float()


def make_encoder(
    name: str, shape: tuple[int, ...], bfloat16: bool = False, linear: type[nn.Linear] = nn.Linear
) -> Encoder | OwnEncoder:
    """What `train_params.cnn` names. Its attribute `features` is the width of its result."""
    if name in ARCHITECTURES:
        return Encoder(name, shape, bfloat16, linear)
    return OwnEncoder(name, shape, bfloat16)


def halve(frames: Tensor) -> Tensor:
    """The mean of each 2x2 block. On bytes, it is three times as fast as `avg_pool2d`."""
    kind = frames.dtype if frames.is_floating_point() else torch.int16
    rows = frames[:, :-1:2].to(kind) + frames[:, 1::2]
    return (rows[:, :, :-1:2] + rows[:, :, 1::2]).float().mul_(0.25)


def _pad_same(x: Tensor, conv: nn.Conv2d) -> tuple[Tensor, tuple[int, int]]:
    """TensorFlow's "same": an odd pixel of padding goes on here, and the even part is returned."""
    kernel, stride = conv.kernel_size[0], conv.stride[0]
    rows, columns = (max(kernel - (side % stride or stride), 0) for side in x.shape[2:])
    if rows % 2 or columns % 2:
        x = functional.pad(x, (0, columns % 2, 0, rows % 2))
    return x, (rows // 2, columns // 2)


def refuse_buffers(config: NetworkConfig) -> None:
    """For an agent that mutates or averages weights, as running statistics must not be."""
    name = config.train_params.cnn
    if name not in ARCHITECTURES and (
        buffers := stored_buffers(OwnEncoder(name, spaces_of(config.env_params).observation_shape))
    ):
        raise UserError(
            f"train_params.cnn: this agent learns only parameters, but {name} has the buffer "
            f"{next(iter(buffers)).removeprefix('module.')}. Use GroupNorm or LayerNorm, and "
            "register constants with persistent=False."
        )
