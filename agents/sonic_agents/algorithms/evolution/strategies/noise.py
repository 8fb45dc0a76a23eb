"""The noise table, and genomes: the few seeds from which any process rebuilds a vector."""

import zlib
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import platformdirs

from sonic_agents.errors import RunError, UserError
from sonic_agents.machine.files import write_whole

# Stored genomes mean something only with this very table. `RandomState` never changes its stream.
TABLE_SIZE = 1 << 24
MAX_WEIGHTS = TABLE_SIZE // 2
_CHECKSUM = 0xC21B2EDD


class Genome(NamedTuple):
    """First weights, plus `scale` times the noise of `seed` for each mutation."""

    start: int | None = None  # The seed of the first weights, or None for the strategy's parent.
    mutations: tuple[tuple[int, float], ...] = ()

    @classmethod
    def of(cls, plain: Any) -> "Genome":
        """From the lists that JSON makes of one."""
        return cls(plain[0], tuple((seed, scale) for seed, scale in plain[1]))

    def mutated(self, seed: int, scale: float) -> "Genome":
        return Genome(self.start, (*self.mutations, (seed, scale)))


class Space:
    """The vectors that a search moves among. `scales` are the deviations of first weights."""

    def __init__(self, scales: np.ndarray) -> None:
        if len(scales) > MAX_WEIGHTS:
            raise UserError(
                f"The network has {len(scales):,} weights, and evolution takes at most "
                f"{MAX_WEIGHTS:,}. Use a smaller network or smaller frames."
            )
        self.size, self._scales, self._table = len(scales), scales.astype(np.float32), noise_table()

    def noise(self, seed: int) -> np.ndarray:
        offset = seed % (TABLE_SIZE - self.size)
        return self._table[offset : offset + self.size]

    def first_weights(self, seed: int) -> np.ndarray:
        return self._scales * self.noise(seed)

    def build(self, genome: Genome, parent: np.ndarray | None = None) -> np.ndarray:
        weights = np.array(parent if genome.start is None else self.first_weights(genome.start))
        for seed, scale in genome.mutations:
            weights += np.float32(scale) * self.noise(seed)
        return weights


def draw_seeds(rng: np.random.Generator, count: int) -> list[int]:
    return [int(seed) for seed in rng.integers(2**31, size=count)]


@cache
def noise_table() -> np.ndarray:
    """Standard normals, mapped from one file in the user's cache so that processes share them."""
    path = platformdirs.user_cache_path("sonic-agents") / "noise-1.float32"

    def mapped() -> np.ndarray | None:
        with suppress(OSError, ValueError):
            table = np.memmap(path, "<f4", "r", shape=TABLE_SIZE)
            return np.asarray(table) if zlib.crc32(table.data) == _CHECKSUM else None
        return None

    if (table := mapped()) is not None:
        return table
    fresh = np.random.RandomState(0).standard_normal(TABLE_SIZE).astype("<f4")
    with suppress(RunError):  # With no cache to write to, each process has its own.
        write_whole(path, fresh.tobytes())
    return fresh if (table := mapped()) is None else table
