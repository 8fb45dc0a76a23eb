"""Whatever is wrong with the map, a plan that keeps him in one place must come to an end.

So a spot to which he keeps coming back loses value, as a goal and as a way to one.
"""

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import lean
from sonic_agents.algorithms.pathfinder.plan.graph import NOWHERE, Graph, spot_at

_LATELY = 400  # Steps.
_PATIENCE = 150  # Steps, by which a spot's value has halved.
_WAITING = 0.3  # What a step counts for, while a platform is in view.
_KEPT = 0.5  # Of the steps, when he gets farther than ever, or an episode begins.


class Tedium:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._now = graph, 0
        self._left_at: dict[int, int] = {}

    def begin_episode(self) -> None:
        self._left_at.clear()
        self.ease()

    def ease(self, kept: float = _KEPT) -> None:
        self._graph.spots["tedium"][: self._graph.size[0]] *= kept

    def note_move(self, x: float, y: float, steps: int, is_waiting: bool) -> None:
        """One that began there."""
        weight = _WAITING if is_waiting else 1
        graph, self._now = self._graph, self._now + steps
        spot = spot_at(graph, x, y, False)
        if spot != NOWHERE and self._now - self._left_at.get(spot, -_LATELY) < _LATELY:
            for bins in (-1, 0, 1):
                near = spot_at(graph, x + bins * graph.x_bin, y, False)
                graph.spots["tedium"][near] += steps * weight / (1 + abs(bins))
        self._left_at[spot] = self._now


@lean
def share_left(spot: np.recarray) -> float:
    return 1 / (1 + (spot.tedium / _PATIENCE) ** 2)
