"""The episode's reward so far, read as a distance in pixels."""

from collections.abc import Sequence

import numpy as np

from sonic_agents.games.rules import FRAMES_PER_STEP

_UNITS_PER_PIXEL = (2, 4, 8, 16, 1 / 2, 1 / 4)  # In which a game may count its hero's x.
_FASTEST = 48  # Pixels a step.
_COARSE = 0.75  # The pictures may show that a unit is more than a pixel.
_ROUGHNESS = 0.15  # Of a pixel's worth as the pictures first give it.
_ROUNDING = 0.005  # Of a reward.
_LONG_WAY = 200  # Pixels. Over this distance, the pictures measure a pixel's worth well.
_ADJUSTMENT = 0.1


class Odometer:
    """Attributes:
    total: the episode's reward so far.
    pixel_worth: the reward for a pixel.
    """

    def __init__(self) -> None:
        self.total, self.pixel_worth = 0.0, 1.0
        self._is_exact, self._measured_to = False, _LONG_WAY

    @property
    def x(self) -> float:
        """Pixels from the start. Left of the start, the contest's reward stays at 0."""
        return self.total / self.pixel_worth

    def calibrate(self, rewards: Sequence[float], rough_worth: float | None) -> None:
        """A hero moves by whole units, so a unit is worth the rewards' greatest common divisor.

        That unit is a pixel, unless he would then be too fast, or the pictures show that it is
        coarser. They give `rough_worth`, which clouds and backgrounds can make wrong.
        """
        unit = common_divisor(rewards)
        self._is_exact = unit > 0 and max(map(abs, rewards)) <= _FASTEST * unit
        if rough_worth is None:
            self.pixel_worth = unit if self._is_exact else 1.0
            return
        worths = [unit * count for count in _UNITS_PER_PIXEL]
        close = [worth for worth in worths if abs(worth / rough_worth - 1) < _ROUGHNESS]
        if self._is_exact:
            sizes = {round(abs(reward) / unit) for reward in rewards} - {0}
            has_one_speed = len(sizes) <= FRAMES_PER_STEP  # At which he moves for part of a step.
            if not (rough_worth < unit * _COARSE and (close or has_one_speed)):
                self.pixel_worth = unit
                return
        self.pixel_worth, self._is_exact = (*close, rough_worth)[0], bool(close)

    def correct(self, seen_x: float) -> None:
        """Where the rewards have no divisor, each new distance refines a pixel's worth."""
        if not self._is_exact and seen_x > self._measured_to:
            self._measured_to = round(seen_x)
            self.pixel_worth += _ADJUSTMENT * (self.total / seen_x - self.pixel_worth)


def common_divisor(rewards: Sequence[float]) -> float:
    """Euclid's algorithm, for numbers that have been rounded. It gives 0 if there is none."""
    sizes = np.abs([reward for reward in rewards if abs(reward) > _ROUNDING])
    divisor = 0.0
    for size in np.sort(sizes):
        rest = size
        while rest > _ROUNDING:
            divisor, rest = rest, abs(divisor - round(divisor / rest) * rest)
    if not divisor:
        return 0.0
    counts = np.round(sizes / divisor)
    divisor = float(sizes.sum() / counts.sum())
    is_whole = np.abs(sizes - counts * divisor).max() < divisor / 20
    return divisor if is_whole else 0.0
