"""A *picture* is a frame with one byte for each colour. Consoles draw the same tile or sprite with
the same pixels every time, so parts of two pictures are compared exactly."""

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled, lean

COLOURS = 256
_CODE_BITS = 18
CODES = 2**_CODE_BITS  # The size of a table that `code_at` indexes.
PATCH, PATCH_STRIDE = 4, 2  # A patch has so many pixels each way, so far apart.
PATCH_SPAN = (PATCH - 1) * PATCH_STRIDE + 1
PLAIN, STRIPES, CORNER = range(3)  # What a patch shows.
_RED, _GREEN, _BLUE = 9973, 20011, 30011  # Primes, so that few colours share a byte.
_HASH_BITS, _HASH_PRIME = 32, 1540483477  # No product may overflow 63 bits in Numba.


def picture_of(frame: np.ndarray) -> np.ndarray:
    return _colour_bytes(np.ascontiguousarray(frame).reshape(-1)).reshape(frame.shape[:2])


@compiled
def _colour_bytes(channels: np.ndarray) -> np.ndarray:
    colours = np.empty(len(channels) // 3, np.uint8)
    for i in range(len(colours)):
        mixed = channels[3 * i] * _RED + channels[3 * i + 1] * _GREEN + channels[3 * i + 2] * _BLUE
        colours[i] = np.uint16(mixed) // 256
    return colours


@lean
def pixel_at(picture: np.ndarray, row: int, column: int) -> int:
    """Unsigned, so that Numba does not test whether each index counts from the end."""
    pixel: int = picture[np.uintp(row), np.uintp(column)]
    return pixel


@lean
def code_at(picture: np.ndarray, row: int, column: int, size: int, stride: int = 1) -> int:
    """A hash of the `size` by `size` pixels whose top left is there."""
    code = size
    for down in range(size):
        for across in range(size):
            pixel = pixel_at(picture, row + down * stride, column + across * stride)
            code = (code + pixel) * _HASH_PRIME & ((1 << _HASH_BITS) - 1)
    return code >> (_HASH_BITS - _CODE_BITS)


@compiled
def patch_at(picture: np.ndarray, row: int, column: int) -> np.ndarray:
    rows = slice(row, row + PATCH_SPAN, PATCH_STRIDE)
    return picture[rows, column : column + PATCH_SPAN : PATCH_STRIDE]


@lean
def shows(picture: np.ndarray, row: int, column: int, patch: np.ndarray) -> bool:
    for down in range(PATCH):
        for across in range(PATCH):
            pixel = pixel_at(picture, row + down * PATCH_STRIDE, column + across * PATCH_STRIDE)
            if pixel != patch[down, across]:
                return False
    return True


@lean
def detail_at(picture: np.ndarray, row: int, column: int) -> int:
    """Level stripes show only how far the picture has moved up or down. A corner shows both."""
    varies_across = varies_down = False
    for down in range(0, PATCH_SPAN, PATCH_STRIDE):
        for across in range(0, PATCH_SPAN, PATCH_STRIDE):
            pixel = picture[row + down, column + across]
            varies_across |= pixel != picture[row + down, column]
            varies_down |= pixel != picture[row, column + across]
    if not varies_down:
        return PLAIN
    return CORNER if varies_across else STRIPES


@lean
def copy_patch(patch: np.ndarray, into: np.ndarray) -> None:
    for down in range(PATCH):
        for across in range(PATCH):
            into[down, across] = patch[down, across]
