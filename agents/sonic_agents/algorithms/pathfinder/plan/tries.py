"""Recording where a move has led. Nearby states share the result, with less weight."""

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled
from sonic_agents.algorithms.pathfinder.extent import height_gap
from sonic_agents.algorithms.pathfinder.model.forecast import IS_UNKNOWN
from sonic_agents.algorithms.pathfinder.plan.graph import (
    DEATH,
    FINISH,
    NOWHERE,
    SAME_FLOOR,
    SPEEDS,
    Graph,
    spot_at,
)

FORESEEN, SURPRISING, BLIND = range(3)  # A move's outcome. A blind one had no forecast of it.
_CONFIRMED = -1  # In place of a state: the move ended as foreseen.
_AGREED = 80  # Pixels by which a move's length may differ from a nearby state's forecast.
_SPREAD_BINS, _SPREAD_SPEEDS = 2.2, 1.3  # The distances at which a result counts for nothing.


@compiled
def record_try(
    graph: Graph,
    move: int,
    x: float,
    y: float,
    speed: float,
    arrival: int,
    outcome: int,
    gain: float,
    memory: float,
    weight: float,
) -> None:
    """`speed` is an index that need not be whole, and `gain` the discount for the move's steps.

    The `outcome` is beside the forecast from his exact start. That of a state near it may differ.
    """
    end = graph.spots[arrival // SPEEDS]
    for bins in range(-2, 3):
        spot = spot_at(graph, x + bins * graph.x_bin, y, False)
        nearness = 1 - abs(graph.spots[spot].x - x) / graph.x_bin / _SPREAD_BINS
        for index in range(SPEEDS if spot != NOWHERE and nearness > 0 else 0):
            likeness = 1 - abs(index - speed) / _SPREAD_SPEEDS
            if likeness > 0:
                edge, surprises = graph.edges[spot, index, move], graph.surprises[spot, index, move]
                if edge.ending == IS_UNKNOWN and outcome != BLIND and arrival // SPEEDS > FINISH:
                    continue  # From there, it would have been a leap.
                gap = abs(edge.x - graph.spots[spot].x - end.x + x)
                agrees = gap < _AGREED and height_gap(graph.spots[edge.near].y, end.y) < SAME_FLOOR
                result = _CONFIRMED if outcome == FORESEEN and agrees else arrival
                _add(edge, surprises, result, weight * (nearness * likeness) ** 2, gain, memory)


@compiled
def forgive_tries(graph: Graph, share: float) -> None:
    for spot in range(graph.size[0]):
        for speed in range(SPEEDS):
            for edge, surprises in zip(graph.edges[spot, speed], graph.surprises[spot, speed]):  # noqa: B905
                edge.slip *= share
                for i in range(len(surprises) if edge.surprised else 0):
                    if surprises[i].state // SPEEDS == DEATH:
                        edge.surprised -= surprises[i].weight * (1 - share)
                        surprises[i].weight *= share


@compiled
def _add(
    edge: np.recarray,
    surprises: np.ndarray,
    arrival: int,
    weight: float,
    gain: float,
    memory: float,
) -> None:
    fade = memory**weight
    edge.confirmed = edge.confirmed * fade + weight * (arrival == _CONFIRMED)
    for i in range(len(surprises)):
        surprises[i].weight *= fade
    edge.surprised *= fade
    if arrival == _CONFIRMED:
        return
    # With no room, it takes the place and the weight of the lightest.
    gaps = np.abs(surprises["state"] - arrival)
    chosen = gaps.argmin() if gaps.min() == 0 else surprises["weight"].argmin()
    surprise = surprises[chosen]
    surprise.state, surprise.weight = arrival, surprise.weight + weight
    surprise.gain += (gain - surprise.gain) * weight / surprise.weight
    edge.surprised += weight
