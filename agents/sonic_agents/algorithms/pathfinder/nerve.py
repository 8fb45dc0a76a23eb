"""There may never be a safe moment to pass an enemy. So the longer he waits, the more he dares."""

from sonic_agents.algorithms.pathfinder.sight.tracker import Place

_SAME_PLACE = 140  # Pixels.
_GRACE, _HALVING = 30, 100  # Steps there before he dares more, and in which his demand then halves.
_LEAST = 0.01


class Nerve:
    def __init__(self) -> None:
        self._place, self._steps = Place(), 0

    def note(self, place: Place, is_threatened: bool) -> None:
        if max(abs(place.x - self._place.x), abs(place.y - self._place.y)) > _SAME_PLACE:
            self._place, self._steps = place, self._steps // 2
        self._steps += is_threatened

    @property
    def enough(self) -> float:
        """The chance of staying unhurt with which he is content."""
        return float(max(_LEAST, 0.5 ** (max(0, self._steps - _GRACE) / _HALVING)))
