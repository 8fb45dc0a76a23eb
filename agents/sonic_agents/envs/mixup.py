"""Mixup (Zhang et al. 2018) for transitions: extra samples, each a blend of two real ones."""

from dataclasses import dataclass, replace

import cv2
import numpy as np


@dataclass(frozen=True)
class Mixup:
    """Which rows to blend: row `heavy[i]` with `weight[i]`, at least a half, and row `light[i]`."""

    heavy: np.ndarray
    light: np.ndarray
    weight: np.ndarray

    @classmethod
    def draw(cls, rows: int, count: int, rng: np.random.Generator) -> "Mixup":
        """`count` random pairs out of `rows` transitions, with weights from Beta(5, 1)."""
        heavy, light = rng.integers(rows, size=(2, count))
        weight = rng.beta(5, 1, size=count)
        # The two rows are drawn alike, so the larger weight can always go to the first.
        return cls(heavy, light, np.maximum(weight, 1 - weight))

    @classmethod
    def draw_alike(cls, kinds: np.ndarray, count: int, rng: np.random.Generator) -> "Mixup":
        """As `draw`, but the two rows of a pair have the same entry in `kinds`."""
        mixup = cls.draw(len(kinds), count, rng)
        alike = kinds[mixup.heavy, None] == kinds
        return replace(mixup, light=(alike + rng.random(alike.shape)).argmax(1))

    def blend(self, values: np.ndarray) -> np.ndarray:
        """Blend along the first axis. Bytes stay bytes, rounded to the nearest."""
        mixed = np.empty((len(self.weight), *values.shape[1:]), values.dtype)
        if values.dtype != np.uint8:
            weight = self.weight.reshape(-1, *[1] * (values.ndim - 1))
            mixed[:] = weight * values[self.heavy] + (1 - weight) * values[self.light]
            return mixed
        # A frame at a time: all of them as floats would take several times the rollout's memory.
        for row, weight in enumerate(self.weight):
            heavy, light = (values[side[row]].reshape(1, -1) for side in (self.heavy, self.light))
            mixed[row] = cv2.addWeighted(heavy, weight, light, 1 - weight, 0).reshape(
                mixed.shape[1:]
            )
        return mixed

    def choose(self, values: np.ndarray) -> np.ndarray:
        """The heavier row's entry, for what cannot be blended, such as an action."""
        return values[self.heavy]
