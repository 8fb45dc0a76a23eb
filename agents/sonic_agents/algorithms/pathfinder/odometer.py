"""The episode's reward so far, read as a distance in pixels."""

from sonic_agents.games.rules import FULL_WIDTH_REWARD

_SAMPLES = 12  # Different rewards, from which the worth of a pixel is measured.
_PLAUSIBLE = (0.1, 18.0)  # A pixel's worth in a level from 90,000 down to 500 pixels wide.
_TOLERANCE = 0.02


class Odometer:
    """The hero moves by whole pixels, so a pixel is worth the rewards' greatest common divisor.

    Where there is no such divisor, as in a game that pays for other things, it counts as 1.
    """

    def __init__(self) -> None:
        self.total, self.pixel_worth = 0.0, 1.0
        self._divisor, self._samples = 0.0, set[float]()

    @property
    def x(self) -> int:
        """Pixels from the start. Left of the start, the contest's reward stays at 0."""
        return round(self.total / self.pixel_worth)

    def add(self, reward: float, is_last: bool = False) -> None:
        self.total += reward
        if is_last:  # That reward may hold the finishing bonus.
            self.total = min(self.total, FULL_WIDTH_REWARD)
            return
        if len(self._samples) < _SAMPLES and abs(reward) > _TOLERANCE:
            self._samples.add(round(abs(reward), 1))
            self._divisor = _common_divisor(abs(reward), self._divisor)
            is_plausible = _PLAUSIBLE[0] <= self._divisor <= _PLAUSIBLE[1]
            self.pixel_worth = self._divisor if is_plausible else 1.0
            if is_plausible and self.x:  # The whole distance is a more exact measure than a step.
                self._divisor = self.pixel_worth = self.total / self.x


def _common_divisor(a: float, b: float) -> float:
    """Euclid's algorithm, for numbers that have been rounded."""
    while b > _TOLERANCE:
        a, b = b, abs(a - round(a / b) * b)
    return a
