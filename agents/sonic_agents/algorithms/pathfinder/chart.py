"""What `report` draws of a level."""

from collections import Counter

from sonic_agents.algorithms.pathfinder.sight.tracker import Place
from sonic_agents.evaluation.maps import MapDrawing

_BIN = 16  # Pixels.


class Chart:
    def __init__(self) -> None:
        self._visits: Counter[tuple[int, int]] = Counter()
        self._deaths: Counter[tuple[int, int]] = Counter()
        self._route: list[tuple[int, int]] = []
        self._best_route, self._best_score = self._route, 0.0

    def note_move(self, start: Place) -> None:
        self._visits[_binned(start)] += 1
        self._route.append(_binned(start))

    def note_end(self, score: float, death: Place | None) -> None:
        if death:
            self._deaths[_binned(death)] += 1
        if score > self._best_score:
            self._best_route, self._best_score = self._route, score
        self._route = []

    def drawing(self) -> MapDrawing:
        return MapDrawing(
            visits=[(*place, count) for place, count in self._visits.items()],
            deaths=[(*place, count) for place, count in self._deaths.items()],
            route=list(self._best_route),
        )


def _binned(place: Place) -> tuple[int, int]:
    return round(place.x / _BIN) * _BIN, round(place.y / _BIN) * _BIN
