"""Large arrays of which little is ever written."""

import math
import mmap
import sys
from contextlib import suppress

import numpy as np


def sparse_zeros(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Each write costs a small page. NumPy's own zeros would take 2 MB around it on Linux."""
    memory = mmap.mmap(-1, math.prod(shape) * dtype.itemsize, flags=mmap.MAP_PRIVATE)
    if sys.platform == "linux":
        with suppress(OSError):  # The kernel has no huge pages.
            memory.madvise(mmap.MADV_NOHUGEPAGE)
    return np.frombuffer(memory, dtype).reshape(shape)
