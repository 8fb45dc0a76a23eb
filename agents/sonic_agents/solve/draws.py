"""Random choices that are the same on every machine: they use no power, logarithm or the like."""

from collections.abc import Sequence

import numpy as np


def weighted(weights: Sequence[float] | np.ndarray, rng: np.random.Generator) -> int:
    """An index, with a chance in proportion to its weight."""
    totals = np.cumsum(weights)
    return min(int(totals.searchsorted(rng.random() * totals[-1], "right")), len(totals) - 1)
