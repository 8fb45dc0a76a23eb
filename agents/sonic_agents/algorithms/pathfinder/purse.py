"""Which episodes begin with a rush: as many as it can pay for."""

_PATIENCE, _SHORT = 8, 1000  # So many short, unfinished episodes in a row earn the rush nothing.
_MARGIN = 1.1  # The map may yet lead to the finish, so a rush must do this much better.
_RECENCY = 0.2  # The weight of an episode's score, beside those before it.
_MOST = 2.0  # That the purse holds, in planned episodes' scores.
_HALF_STAKE = 30  # Rushes.
_STEPS_PER_PLANNED = 3  # The most that rushes take, unless they finish.


class Purse:
    """It is filled with a `stake` of each score while the planned episodes keep ending soon.

    A rush adds its own score, and takes out its price, which is more than a planned one's mean.
    """

    def __init__(self, stake: float) -> None:
        self._stake, self.funds = stake, 0.0
        self._mean: float | None = None
        self._failures = self._rushes = self._spare_steps = 0
        self._has_finished = False

    @property
    def can_rush(self) -> bool:
        return self.funds > 0 and (self._spare_steps > 0 or self._has_finished)

    def note_planned(self, score: float, steps: int, has_finished: bool) -> None:
        self._mean = score if self._mean is None else self._mean + _RECENCY * (score - self._mean)
        most = _STEPS_PER_PLANNED * max(steps, _SHORT)
        self._spare_steps = min(self._spare_steps + _STEPS_PER_PLANNED * steps, most)
        self._failures = self._failures + 1 if steps < _SHORT and not has_finished else 0
        if self._failures > _PATIENCE:
            # A planner that scores nothing must still give way.
            self._add(self._stake * max(score, 1.0) / (1 + self._rushes / _HALF_STAKE))

    def note_rush(self, score: float, steps: int, has_finished: bool) -> None:
        self._rushes += 1
        self._has_finished = has_finished
        self._spare_steps -= 0 if has_finished else steps
        self._add(score - _MARGIN * self._usual)

    @property
    def _usual(self) -> float:
        return max(self._mean or 0.0, 1.0)

    def _add(self, amount: float) -> None:
        self.funds = min(self.funds + amount, _MOST * self._usual)
