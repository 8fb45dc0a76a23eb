"""Drawing slots in proportion to their priorities (Schaul et al. 2016)."""

import numpy as np

_FAN_OUT = 64


class SumTree:
    """Non-negative numbers and their partial sums.

    A node has 64 children and not 2, so a batch goes down 500,000 leaves in four NumPy steps.
    Sums are recomputed and never adjusted, so rounding does not build up.
    """

    def __init__(self, size: int) -> None:
        self._levels: list[np.ndarray] = []  # From the leaves up, each (nodes, children).
        while not self._levels or size > 1:
            size = -(-size // _FAN_OUT)
            self._levels.append(np.zeros((size, _FAN_OUT)))
        self.leaves = self._levels[0].reshape(-1)
        self._changed: list[np.ndarray] = []

    @property
    def total(self) -> float:
        self._add_up()
        return float(self._levels[-1].sum())

    def set(self, slots: np.ndarray, values: np.ndarray | float) -> None:
        self.leaves[slots] = values
        self._changed.append(slots)
        if len(self._changed) > 1000:
            self._add_up()

    def find(self, shares: np.ndarray) -> np.ndarray:
        """The slots at which the running sum passes these shares of the total. None is a zero."""
        remaining, rows = shares * self.total, np.arange(len(shares))
        nodes = np.zeros(len(shares), np.intp)
        for level in reversed(self._levels):
            ends = level[nodes].cumsum(1)
            remaining = remaining.clip(0, np.nextafter(ends[:, -1], 0))  # Against rounding.
            child = (ends <= remaining[:, None]).sum(1)
            remaining -= ends[rows, child] - level[nodes, child]
            nodes = nodes * _FAN_OUT + child
        return nodes

    def _add_up(self) -> None:
        if not self._changed:
            return
        nodes, self._changed = np.concatenate(self._changed), []
        for level, above in zip(self._levels, self._levels[1:], strict=False):
            nodes = nodes // _FAN_OUT
            above.reshape(-1)[nodes] = level[nodes].sum(1)


def priorities(errors: np.ndarray, alpha: float, epsilon: float) -> np.ndarray:
    """p = (error + epsilon)^alpha. A transition is drawn with probability p / sum(p)."""
    return (errors.astype(np.float64) + epsilon) ** alpha


def importance_weights(drawn: np.ndarray, beta: float) -> np.ndarray:
    """(N P)^-beta for the priorities that were drawn, divided by the largest in the batch."""
    return ((drawn.min() / drawn) ** beta).astype(np.float32)
