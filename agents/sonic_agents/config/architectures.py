"""The encoders' layers as plain data, so that a config can be checked without torch."""

from typing import Literal, NamedTuple


class Conv(NamedTuple):
    channels: int
    kernel: int
    stride: int


class Architecture(NamedTuple):
    convs: tuple[Conv, ...]
    same_padding: bool
    features: int
    activation: Literal["relu", "elu"]
    # The first kernels sum to 0, and the dense layer has layer normalisation on either side.
    normalized: bool = False
    halves: bool = False  # It first averages each 2x2 block of pixels.

    def output_side(self, side: int) -> int:
        """A frame's height or width after the convolutions; under 1 if the frame is too small."""
        side //= 1 + self.halves
        for conv in self.convs:
            side = (side - (1 if self.same_padding else conv.kernel)) // conv.stride + 1
        return side


_NATURE = (Conv(32, 8, 4), Conv(64, 4, 2), Conv(64, 3, 1))
ARCHITECTURES: dict[str, Architecture] = {
    "compact": Architecture(
        (Conv(16, 4, 2), Conv(32, 4, 2)), False, 256, "relu", normalized=True, halves=True
    ),
    "deep": Architecture((*_NATURE, Conv(64, 3, 1)), False, 512, "relu"),
    "nature": Architecture(_NATURE, False, 512, "relu"),
    "openai1": Architecture((Conv(32, 3, 2),) * 4, True, 256, "elu"),
    "openai2": Architecture((Conv(32, 6, 2),) * 4, True, 256, "elu"),
    "sharp": Architecture(
        (Conv(32, 4, 4), Conv(32, 3, 1), Conv(64, 4, 2)), False, 256, "relu", normalized=True
    ),
    "small": Architecture((Conv(16, 8, 4), Conv(32, 4, 2)), False, 256, "relu"),
    "tiny": Architecture((Conv(8, 8, 4), Conv(16, 4, 3)), False, 32, "relu"),
}
