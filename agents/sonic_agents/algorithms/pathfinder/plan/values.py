"""Value iteration. A state's value is the best prize that it leads to, times the chance of getting
there alive, and discounted for the steps on the way."""

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled, lean
from sonic_agents.algorithms.pathfinder.model.forecast import Start
from sonic_agents.algorithms.pathfinder.plan.graph import (
    DEATH,
    EDGE,
    SPEEDS,
    Graph,
    Model,
    belief_in,
    edge_value,
    end_value,
    forecast_value,
    foresee,
    speed_index,
    spot_at,
    write_edge,
)
from sonic_agents.algorithms.pathfinder.plan.prizes import HORIZON, Novelty, move_chance
from sonic_agents.algorithms.pathfinder.plan.tedium import share_left

HUNCH = 0.25  # The weight of a forecast, in tries.
_BEST = 0.97  # A move with this share of a state's value is as good as the best.
# How fast a move is marked down if, from his exact place, it is worse than its state promised.
_SLIP_RATE, _TIMED_SLIP_RATE = 0.4, 0.02
_LONGEST_PLAN = 300  # Moves.
_SWEEPS, _SETTLED = 10, 1.02  # At most, and the growth of a value that is not worth another.
# What a sweep needs of an edge.
_WAY = np.dtype(
    [
        ("belief", np.float64),
        *[(name, np.float32) for name in ("gain", "slip", "far_share", "fast_share")],
        *[(name, np.int16) for name in ("near", "far", "speed")],
        ("move", np.uint8),
        ("is_surprising", np.bool_),
    ]
)


@lean
def start_values(
    graph: Graph,
    novelty: Novelty,
    moves: int,
    order: np.ndarray,
    prizes: np.ndarray,
    worths: np.ndarray,
    values: np.ndarray,
) -> None:
    """Each state's own prize. A spot's is only for a hero who can stay alive there."""
    for spot in order:
        for speed in range(SPEEDS):
            safest = best = 0.0
            for move in range(moves):
                edge = graph.edges[spot, speed, move]
                safety = _safety(edge, graph.surprises[spot, speed, move])
                if edge.gain:
                    safest = max(safest, edge.safety * safety)
                if worths[spot] and novelty.appeals[move]:
                    ahead = _growth(edge.x - graph.spots[spot].x)
                    best = max(best, move_chance(novelty, edge, move) * safety * ahead)
            prize = max(prizes[spot] * safest, best * worths[spot])
            values[spot, speed] = prize * share_left(graph.spots[spot])


@lean
def _growth(pixels: float) -> float:
    """A try that should end farther to the right is worth more."""
    return 1 + max(pixels / HORIZON, 0.0)


@lean
def _safety(edge: np.recarray, surprises: np.ndarray) -> float:
    if not edge.surprised:
        return 1.0
    deaths = 0.0
    for surprise in surprises:
        deaths += surprise.weight * (surprise.state // SPEEDS == DEATH)
    return 1 - deaths / (HUNCH + edge.confirmed + edge.surprised)


@compiled
def iterate(
    graph: Graph, moves: int, order: np.ndarray, values: np.ndarray, trusts: np.ndarray, here: int
) -> None:
    """Values only rise from the prizes, so that no circle of moves can keep a spent prize alive.

    The sweeps go leftward and rightward in turn, since a way may do both.
    """
    ways, firsts = _ways_from(graph, moves, order, trusts)
    last = 0.0
    for sweep in range(_SWEEPS):
        _sweep(graph, order, ways, firsts, values, trusts, sweep % 2 == 1)
        if sweep % 2 == 0:
            if sweep and values[here].max() < _SETTLED * last:
                return
            last = values[here].max()


@compiled
def _ways_from(
    graph: Graph, moves: int, order: np.ndarray, trusts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The edges that lead anywhere, packed for the sweeps, and the index of each state's first."""
    ways = np.empty(len(order) * SPEEDS * moves, _WAY)
    firsts, count = np.zeros(len(order) * SPEEDS + 1, np.int64), 0
    for state in range(len(order) * SPEEDS):
        edges = graph.edges[order[state // SPEEDS], state % SPEEDS]
        for move in range(moves):
            edge, way = edges[move], ways[count]
            if edge.gain or edge.surprised:
                way.near, way.far, way.speed = edge.near, edge.far, edge.speed
                way.far_share, way.fast_share = edge.far_share, edge.fast_share
                way.gain, way.slip, way.belief = edge.gain, edge.slip, belief_in(edge, trusts)
                way.move, way.is_surprising = move, edge.surprised != 0
                count += 1
        firsts[state + 1] = count
    return ways, firsts


@lean
def _sweep(
    graph: Graph,
    order: np.ndarray,
    ways: np.ndarray,
    firsts: np.ndarray,
    values: np.ndarray,
    trusts: np.ndarray,
    is_rightward: bool,
) -> None:
    states = len(firsts) - 1
    for turn in range(states):
        state = turn if is_rightward else states - 1 - turn
        spot, speed = order[state // SPEEDS], state % SPEEDS
        best, share = values[spot, speed], share_left(graph.spots[spot])
        for way in ways[firsts[state] : firsts[state + 1]]:
            if way.is_surprising:
                at = spot, speed, way.move
                value = edge_value(graph.edges[at], graph.surprises[at], values, trusts, HUNCH)
            else:
                value = end_value(way, values) * way.gain * way.belief
            best = max(best, value * share * (1 - way.slip))
        values[spot, speed] = best


@compiled
def move_values(
    graph: Graph,
    model: Model,
    novelty: Novelty,
    values: np.ndarray,
    worth: float,
    start: Start,
    platforms: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From his exact x, y and speed: each move's value, its prize as a try, and its edge."""
    (x, y, speed, _, _), trusts = start, novelty.trusts
    spot, index = spot_at(graph, x, y, True), round(speed_index(model.physics, speed))
    edges: np.ndarray = np.zeros(len(model.holds), EDGE)
    results, prizes = np.zeros(len(edges)), np.zeros(len(edges))
    for move, edge in enumerate(edges):
        end, known = foresee(model, platforms, False, move, start), graph.edges[spot, index, move]
        write_edge(graph, model, move, start, end, edge)
        edge.confirmed, edge.surprised = known.confirmed, known.surprised
        surprises = graph.surprises[spot, index, move]
        results[move] = edge_value(edge, surprises, values, trusts, HUNCH)
        if end.is_timed and len(platforms):  # Earlier tries were at other moments.
            results[move] = forecast_value(edge, values, trusts)
        promised = edge_value(known, surprises, values, trusts, HUNCH)
        if (
            promised * (1 - known.slip) * share_left(graph.spots[spot])
            > _BEST * values[spot, index]
            > 0
        ):
            known.slip += (max(0.0, 1 - results[move] / promised) - known.slip) * (
                _TIMED_SLIP_RATE if known.is_timed else _SLIP_RATE
            )
        ahead = _growth(end.x - x)
        # The try that the plan has brought him here for counts, unless it is now more dangerous.
        chance = move_chance(novelty, edge, move)
        planned = move_chance(novelty, known, move)
        if edge.safety >= known.safety and planned > chance:
            chance, edge.area, edge.impact = planned, known.area, known.impact
            ahead = max(ahead, _growth(known.x - x))
        prizes[move] = chance * _safety(edge, surprises) * ahead * worth
    return results, prizes, edges


@compiled
def goal_of(
    graph: Graph, moves: int, values: np.ndarray, trusts: np.ndarray, spot: int, speed: int
) -> int:
    """The spot whose prize a state's value comes from."""
    for _ in range(_LONGEST_PLAN):
        best, after = 0.0, (spot, speed)
        for move in range(moves):
            edge, surprises = graph.edges[spot, speed, move], graph.surprises[spot, speed, move]
            value = edge_value(edge, surprises, values, trusts, HUNCH) * (1 - edge.slip)
            if value > best:
                ends = [
                    (int(near), edge.speed + n) for near in (edge.near, edge.far) for n in (0, 1)
                ]
                ends += [(end.state // SPEEDS, end.state % SPEEDS) for end in surprises]
                best, after = value, ends[np.array([values[end] for end in ends]).argmax()]
        if (
            best * share_left(graph.spots[spot]) < _BEST * values[spot, speed]
            or values[after] <= values[spot, speed]
        ):
            break
        spot, speed = after
    return spot
