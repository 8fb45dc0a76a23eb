"""The speed at which the hero runs on level ground, in pixels a step."""

from collections import defaultdict, deque

_STEADY_STEPS, _STEADY_RANGE = 5, 1.5  # So many steps within this range make a steady speed.
_FEWEST, _PLENTY = 3, 10  # Times that he must keep a speed, if it is his fastest or if it is not.
_HOPED_FOR = 1.25  # Times his fastest run.
_RUN_UP, _DRAGGED = 0.85, 0.9  # Shares of a speed.
_OUTRUN = 0.5  # What is left of a speed's count, after each run that goes well past it.
_KICK = 10  # A larger gain in one step is a spring's doing.
_REMEMBERED = 300  # Steps, among which his fastest is found.


class TopSpeed:
    def __init__(self) -> None:
        self._counts: defaultdict[float, float] = defaultdict(float)
        self._recent: deque[float] = deque(maxlen=_STEADY_STEPS)
        self._reached = deque([2.0], maxlen=_REMEMBERED)
        self.end_run()

    def end_run(self) -> None:
        self._recent.clear()
        self._slowest, self._outrun = float("inf"), 0.0

    def note_run(self, before: float, after: float, is_in_air: bool) -> None:
        """A step with the pad along his way."""
        if after - before > _KICK:
            self.end_run()
            return
        recent = self._recent
        recent.append(after)
        self._slowest = min(self._slowest, before)
        # A speed that he has not run up to may be a slope's or a spring's.
        if len(recent) < _FEWEST or self._slowest >= _RUN_UP * after:
            return
        self._reached.append(min(recent[-1], recent[-2], recent[-3]))
        if recent[-1] > recent[-2] > recent[-3]:
            for speed in self._counts:
                self._counts[speed] *= _OUTRUN if self._outrun <= speed * _HOPED_FOR < after else 1
            self._outrun = max(self._outrun, after)
        is_steady = len(recent) == _STEADY_STEPS and max(recent) - min(recent) < _STEADY_RANGE
        if is_steady and not (is_in_air and after < _DRAGGED * max(self._reached)):
            self._counts[round(2 * sum(recent) / _STEADY_STEPS) / 2] += 1

    def estimate(self) -> float:
        """The speed that he keeps most, with the faster ones favoured.

        Until he has kept one, it is taken to be above his fastest, so that he will try for more.
        """
        counts, fastest = self._counts, max(self._reached)
        speed = max(counts, key=lambda speed: counts[speed] * speed**3, default=0.0)
        needed = _FEWEST if speed * _HOPED_FOR > fastest else _PLENTY
        return speed if counts.get(speed, 0) >= needed else fastest * _HOPED_FOR
