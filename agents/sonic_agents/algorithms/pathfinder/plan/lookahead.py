"""The plan's values know nothing of time. So where things move, the next few moves are searched.

The search is best first. A move keeps the share of its value that its best sequel does.
"""

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled, lean
from sonic_agents.algorithms.pathfinder.model.forecast import IS_UNKNOWN, Forecast, Start
from sonic_agents.algorithms.pathfinder.model.scene import Scene, share_dared
from sonic_agents.algorithms.pathfinder.moves import WATCH
from sonic_agents.algorithms.pathfinder.plan.graph import (
    EDGE,
    Graph,
    Model,
    forecast_value,
    foresee,
    speed_index,
    spot_at,
    write_edge,
)

_HORIZON, _DEEPEST, _EXPANSIONS = 18, 3, 16  # In steps, in moves, and of states in all.
_GLANCE = 6  # Steps. Only so much of a longer stand is checked, since he can cut it short.
_ANY_MOVE = 0.25  # The share of the best move's value that any safe move keeps.

_NODE = np.dtype(
    [(name, np.float64) for name in ("x", "y", "speed", "share", "value", "safety")]
    + [(name, np.int64) for name in ("time", "depth", "first_move")]
    + [(name, np.bool_) for name in ("is_aboard", "is_last")]
)


@compiled
def shares_kept(
    graph: Graph,
    model: Model,
    trusts: np.ndarray,
    values: np.ndarray,
    scene: Scene,
    start: Start,
    worths: np.ndarray,
) -> np.ndarray:
    """For each move from `start`, whose `worths` are given. Only the best one's is exact."""
    moves = len(worths)
    nodes, count = np.zeros(moves * (_EXPANSIONS + 1), _NODE), moves
    for move in range(moves):
        end = foresee(model, scene.platforms, False, move, start)
        _fill(nodes[move], model, scene, move, end, 0, 1)
        nodes[move].first_move = move
    edges = np.zeros(1, EDGE)
    for _ in range(_EXPANSIONS):
        node = nodes[(nodes[:count]["share"] * worths[nodes[:count]["first_move"]]).argmax()]
        if node.is_last:
            break
        _expand(graph, model, trusts, values, scene, node, nodes[count : count + moves], edges[0])
        node.share, node.is_last, count = 0.0, True, count + moves
    shares = np.zeros(moves)
    for node in nodes[:count]:
        shares[node.first_move] = max(shares[node.first_move], node.share)
    return shares


@lean
def _fill(
    node: np.recarray, model: Model, scene: Scene, move: int, end: Forecast, time: int, depth: int
) -> None:
    """From the move that has just been foreseen."""
    path = model.path[: min(end.steps, _GLANCE) if move == WATCH else end.steps]
    node.share = share_dared(scene, path, time, model.physics.height)
    node.x, node.y, node.speed, node.is_aboard = end.x, end.y, end.speed, end.is_aboard
    node.time, node.depth = time + end.steps, depth
    is_far = node.time >= _HORIZON and depth > 1
    is_known = model.is_foreseen[move] and move != WATCH and end.ending != IS_UNKNOWN
    node.is_last = is_far or depth >= _DEEPEST or not is_known


@lean
def _expand(
    graph: Graph,
    model: Model,
    trusts: np.ndarray,
    values: np.ndarray,
    scene: Scene,
    node: np.recarray,
    children: np.ndarray,
    edge: np.recarray,
) -> None:
    start, best = Start(node.x, node.y, node.speed, node.time, False), 0.0
    if node.is_aboard:  # There may be no move as good as the plan hopes.
        spot = spot_at(graph, node.x, node.y, False)
        best = values[spot, round(speed_index(model.physics, node.speed))]
    for move, child in enumerate(children):
        child.first_move = node.first_move
        # A run of one step would put a danger off past the search's end.
        is_run_on = model.least_steps[0, move] == 1
        if model.is_foreseen[move] and move != WATCH and not is_run_on:
            end = foresee(model, scene.platforms, False, move, start)
            _fill(child, model, scene, move, end, node.time, node.depth + 1)
            write_edge(graph, model, move, start, end, edge)
            child.value, child.safety = forecast_value(edge, values, trusts), edge.gain
            best = max(best, child.value)
    for child in children:
        child.share *= node.share * max(
            child.value / best if best else 0.0, _ANY_MOVE * child.safety
        )
