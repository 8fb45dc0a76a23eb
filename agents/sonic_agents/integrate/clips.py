"""RAM over a short stretch of play. Few bytes change in one, so only those are kept whole."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sonic_agents.games.rig import changes


class Clip(NamedTuple):
    """Its rows are the moment before the first frame, and then the moment after each."""

    moving: np.ndarray  # The indices of the bytes that change, in order.
    values: np.ndarray  # (rows, moving)
    first: np.ndarray | None  # All of RAM at the start. Without it, other bytes read as 0.

    @classmethod
    def of(cls, rows: Sequence[np.ndarray] | np.ndarray, keeps_rest: bool = True) -> "Clip":
        ram = np.asarray(rows)
        moving = np.flatnonzero(ram.min(0) != ram.max(0))
        return cls(moving, ram[:, moving], ram[0].copy() if keeps_rest else None)

    def read(self, indices: Sequence[int] | np.ndarray) -> np.ndarray:
        """(rows, indices)"""
        wanted = np.asarray(indices, int)
        still = np.zeros(len(wanted), np.uint8) if self.first is None else self.first[wanted]
        values = np.tile(still, (len(self.values), 1))
        if len(self.moving):
            places = np.minimum(self.moving.searchsorted(wanted), len(self.moving) - 1)
            is_moving = self.moving[places] == wanted
            values[:, is_moving] = self.values[:, places[is_moving]]
        return values

    def travel(self, indices: Sequence[int] | np.ndarray) -> np.ndarray:
        """How far each byte counts, past any number of overflows."""
        total: np.ndarray = changes(self.read(indices)).sum(0)
        return total


def read_all(clips: Sequence[Clip], indices: Sequence[int] | np.ndarray) -> np.ndarray:
    """(clips, rows, indices), of clips of one length."""
    return np.array([clip.read(indices) for clip in clips])
