"""Count-based exploration bonuses: each pays `const / sqrt(count + 0.01)`."""

import math
from collections.abc import Callable, Mapping

import cv2
import numpy as np

POSITIONS = 9000
SIDE = 42
GREY_LEVELS = 8
PRIOR = 0.1  # The count that every grey level of every pixel starts from.
_OFFSETS = np.arange(SIDE * SIDE) * GREY_LEVELS
HASH_BITS = 16
MAX_LEVELS = 1000  # Past so many, the counts of the longest unplayed level are forgotten.
_TABLE_SIZES = {"x": POSITIONS, "obs": SIDE * SIDE * GREY_LEVELS, "hash": 2**HASH_BITS}
# The lowest frequencies, the mean apart, as (rows, columns) of a cosine transform.
_LOWEST = tuple(np.transpose(sorted(np.ndindex(6, 6), key=sum)[1 : HASH_BITS + 1]))


def count_position(table: np.ndarray, score: float) -> float:
    """Count a visit to the position that `score` stands for, and return the earlier visits."""
    return _count(table, min(max(int(score), 0), POSITIONS - 1))


def perceptual_hash(frame: np.ndarray) -> int:
    """A bit for each of the frame's lowest frequencies: whether it is above their median."""
    strengths = cv2.dct(_grey(frame, 32).astype(np.float32))[_LOWEST].round()
    return int((strengths > np.median(strengths)) @ (1 << np.arange(HASH_BITS)))


def count_frame(table: np.ndarray, frame: np.ndarray) -> float:
    """Count a frame, and return its pseudo-count `p(1 - q) / (q - p)` (Bellemare et al. 2016).

    `p` and `q` are the frame's density under per-pixel histograms, before and after counting it.
    The plain product over pixels gains so much from any one frame that every count is near 0.
    So the prediction gain `log q - log p` is scaled (Ostrovski et al. 2017), here by 1 / pixels,
    which makes a density the pixels' geometric mean. A frame seen n times, that shares no pixel
    with any other, then counts exactly n + PRIOR.
    """
    cells = _OFFSETS + _grey(frame, SIDE).ravel().astype(np.intp) // (256 // GREY_LEVELS)
    # Each pixel has been counted once a frame, so any one pixel's histogram holds the total.
    total = float(table[:GREY_LEVELS].sum()) + GREY_LEVELS * PRIOR
    counts = table[cells]
    table[cells] = counts + 1
    log_p = np.log(counts + PRIOR).mean() - math.log(total)
    gain = np.log1p(1 / (counts + PRIOR)).mean() - math.log1p(1 / total)
    return -math.expm1(log_p + gain) / math.expm1(max(gain, 1e-300))


def _count(table: np.ndarray, cell: int) -> float:
    table[cell] += 1
    return float(table[cell] - 1)


def _grey(frame: np.ndarray, side: int) -> np.ndarray:
    frame = np.ascontiguousarray(frame)
    if frame.ndim == 3 and frame.shape[2] == 3:
        frame = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    return cv2.resize(frame, (side, side), interpolation=cv2.INTER_AREA)


_COUNTERS: dict[str, Callable[[np.ndarray, float, np.ndarray], float]] = {
    "x": lambda table, score, _: count_position(table, score),
    "obs": lambda table, _, frame: count_frame(table, frame),
    "hash": lambda table, _, frame: _count(table, perceptual_hash(frame)),
}


class Exploration:
    """The counts of every level, which last across episodes, and the bonuses that they pay.

    Args:
        constants: the constant of each bonus in use: `x` for positions, `obs` for frames, and
            `hash` for frames' perceptual hashes.
    """

    def __init__(self, constants: Mapping[str, float]) -> None:
        if unknown := set(constants) - set(_TABLE_SIZES):
            raise ValueError(f"The bonuses are 'x', 'obs' and 'hash', not {sorted(unknown)}.")
        self.constants = dict(constants)
        self._tables: dict[str, np.ndarray] = {}

    def visit(self, level: str, score: float, frame: np.ndarray) -> float:
        """Count a step, and return its bonus. `score` is the episode's raw reward so far."""
        bonus = 0.0
        for kind, constant in self.constants.items():
            key = f"{kind}/{level}"
            if (table := self._tables.pop(key, None)) is None:
                table = np.zeros(_TABLE_SIZES[kind], np.uint32)
                while len(self._tables) >= MAX_LEVELS * len(self.constants):
                    del self._tables[next(iter(self._tables))]
            self._tables[key] = table  # Last, as the latest used.
            bonus += constant / math.sqrt(_COUNTERS[kind](table, score, frame) + 0.01)
        return bonus

    def get_state(self) -> dict[str, np.ndarray]:
        return {key: table.copy() for key, table in self._tables.items()}

    def set_state(self, state: Mapping[str, np.ndarray]) -> None:
        self._tables = {key: table.copy() for key, table in state.items()}
