"""The level as a graph. A *spot* is a place to stand, and a *state* is a spot and a speed.

Each move from each state has a forecast. A spot is added when a forecast or the hero ends there.
Where the hero has tried a move, the forecast is either confirmed or outweighed by *surprises*.
"""

from typing import NamedTuple

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled, lean
from sonic_agents.algorithms.pathfinder.extent import LEVEL_HEIGHT, LEVEL_WIDTH, height_gap
from sonic_agents.algorithms.pathfinder.model.arcs import LONGEST_MOVE
from sonic_agents.algorithms.pathfinder.model.body import Physics
from sonic_agents.algorithms.pathfinder.model.cells import (
    CAUTION,
    CELL,
    COLUMNS,
    STRANGE,
    WALL,
    kind_at,
    medium_at,
    surface_near,
)
from sonic_agents.algorithms.pathfinder.model.forecast import (
    AT_BRINK,
    IS_UNKNOWN,
    LANDS,
    NO_JUMP,
    Forecast,
    Start,
    forecast,
    is_at_brink,
)
from sonic_agents.algorithms.pathfinder.moves import WATCH
from sonic_agents.algorithms.pathfinder.plan.sparse import sparse_zeros

MOST_SPOTS, SURPRISES = 12_000, 3  # In all, and that are kept of one move from one state.
SPEEDS_PER_TOP, FASTEST = 3, 4  # Speeds are counted in thirds of the top speed, up to four.
SPEEDS = 2 * FASTEST + 1
NOWHERE, DEATH, FINISH = range(3)  # Spots that stand for an ending.
AREA = 64  # Pixels. Tries are counted by the area in which they should end.
AREA_COLUMNS, AREA_ROWS = LEVEL_WIDTH // AREA, LEVEL_HEIGHT // AREA
LINKS, _LINK_WIDTH, _LINK_HEIGHT = 32749, 96, 32
_NEAR, _FAR_PERIODS = 400, 10  # Pixels, and how many times as long a farther spot stays stale.
SAME_FLOOR = 18  # Pixels of height.
_BLIND_HUNCH = 0.3  # The share of its weight that is left to a forecast of nothing.
_DOUBT = 0.04  # What is taken from the value of a forecast that has never been confirmed.

SPOT = np.dtype(
    [
        *[(name, np.float64) for name in ("x", "y")],
        ("missed", np.float32),  # By moves that were aimed at it.
        ("letdowns", np.float32),  # Plans that led to it, and came to nothing.
        ("tedium", np.float32),  # Steps that he has spent in coming back to it.
        *[(name, np.int32) for name in ("episodes", "last_episode")],
        *[(name, np.int32) for name in ("left", "right")],  # The x that its forecasts span.
        ("is_fresh", np.bool_),  # Whether its forecasts are.
    ]
)
# It ends between two spots and between two speeds.
EDGE = np.dtype(
    [
        *[(name, np.float32) for name in ("gain", "safety", "far_share", "fast_share", "x")],
        *[(name, np.int16) for name in ("near", "far", "area", "link")],
        *[(name, np.int8) for name in ("speed", "ending", "impact")],
        *[(name, np.float32) for name in ("confirmed", "surprised")],
        # The share of its value that has been lost to a start that was not exactly the state's.
        ("slip", np.float32),
        *[(name, np.bool_) for name in ("is_timed", "is_strange", "is_standing")],
    ]
)
SURPRISE = np.dtype([("weight", np.float32), ("gain", np.float32), ("state", np.int32)])


class Graph(NamedTuple):
    spots: np.ndarray
    grid: np.ndarray  # (columns, rows): the spot in each bin, or NOWHERE.
    size: np.ndarray  # The number of spots, as one element.
    edges: np.ndarray  # (spots, speeds, moves)
    surprises: np.ndarray  # (spots, speeds, moves, SURPRISES)
    x_bin: float
    y_bin: float


class Model(NamedTuple):
    """All that a forecast needs. The last four are by move."""

    kinds: np.ndarray
    risks: np.ndarray
    bodies: tuple[Physics, Physics]  # By medium.
    physics: Physics  # That of the faster.
    discount: float  # For a step.
    path: np.ndarray  # That of the last forecast.
    ways: np.ndarray  # (media, moves, steps)
    holds: np.ndarray
    least_steps: np.ndarray  # (media, moves)
    is_foreseen: np.ndarray


def new_graph(moves: int, x_bin: float, y_bin: float) -> Graph:
    """Memory that is never written to costs nothing."""
    shape = MOST_SPOTS, SPEEDS, moves
    grid = np.zeros((int(LEVEL_WIDTH / x_bin), max(1, round(LEVEL_HEIGHT / y_bin))), np.int16)
    edges, surprises = np.zeros(shape, EDGE), sparse_zeros((*shape, SURPRISES), SURPRISE)
    spots, count = np.zeros(MOST_SPOTS, SPOT), np.array([FINISH + 1])
    return Graph(spots, grid, count, edges, surprises, float(x_bin), LEVEL_HEIGHT / grid.shape[1])


@lean
def spot_at(graph: Graph, x: float, y: float, adds: bool) -> int:
    column, spots = int(np.floor(x / graph.x_bin)), graph.spots
    rows = graph.grid[column % len(graph.grid)]
    best, least = NOWHERE, float(SAME_FLOOR)
    for near in (y, y - SAME_FLOOR, y + SAME_FLOOR):
        spot = rows[int(np.floor(near / graph.y_bin)) % len(rows)]
        gap = height_gap(spots[spot].y, y)
        if spot != NOWHERE and gap < least:
            best, least = spot, gap
    row = int(np.floor(y / graph.y_bin)) % len(rows)
    if best == NOWHERE and rows[row] == NOWHERE and adds and graph.size[0] < MOST_SPOTS:
        rows[row] = new = graph.size[0]
        graph.size[0] += 1
        spots[new].x, spots[new].y = (column + 0.5) * graph.x_bin, y
    return best if best != NOWHERE else rows[row]


@lean
def speed_index(physics: Physics, speed: float) -> float:
    return min(max(speed / physics.top_speed * SPEEDS_PER_TOP, -FASTEST), FASTEST) + FASTEST


@lean
def area_of(x: float, y: float) -> int:
    return int(np.floor(x / AREA)) % AREA_COLUMNS * AREA_ROWS + int(np.floor(y / AREA)) % AREA_ROWS


@lean
def foresee(
    model: Model, platforms: np.ndarray, is_hopeful: bool, move: int, start: Start
) -> Forecast:
    kinds, bodies, hold = model.kinds, model.bodies, model.holds[move]
    surface = surface_near(kinds, start.x, start.y, 2, 2)
    start = Start(
        start.x, start.y if np.isnan(surface) else surface, start.speed, start.time, False
    )
    medium = medium_at(kinds, start.x, start.y)
    falls = bodies[medium].jump_falls[hold, : LONGEST_MOVE * (hold != NO_JUMP)]
    ways, steps = model.ways[medium, move], model.least_steps[medium, move]
    return forecast(
        kinds, model.risks, platforms, is_hopeful, bodies, ways, falls, steps, start, model.path
    )


@lean
def link_of(x: float, y: float, end: Forecast) -> int:
    """A number that is the same for moves that begin and end in about the same places."""
    link = 0
    for part in (
        x / _LINK_WIDTH,
        (y / _LINK_HEIGHT + 0.4) % (LEVEL_HEIGHT / _LINK_HEIGHT),
        end.x / _LINK_WIDTH,
        (end.y - y) / _LINK_HEIGHT + 0.4,
    ):
        link = (link * 181 + int(np.floor(part))) % LINKS
    return link


@lean
def write_edge(
    graph: Graph, model: Model, move: int, start: Start, end: Forecast, edge: np.recarray
) -> None:
    x, y = start.x, start.y
    edge.is_standing = round(speed_index(model.physics, start.speed)) == FASTEST
    edge.link, edge.is_timed = link_of(x, y, end), end.is_timed
    edge.area, edge.x, edge.ending = area_of(end.x, end.y), end.x, end.ending
    edge.near = edge.far = NOWHERE
    touched = kind_at(model.kinds, end.x, end.y + 1) | kind_at(model.kinds, end.x, end.y - 1)
    edge.is_strange = touched & STRANGE != 0 and model.is_foreseen[move]
    edge.impact = round(speed_index(model.physics, end.impact))
    edge.gain, edge.safety, edge.far_share = 0.0, end.safety, 0.0
    if move == WATCH and end.ending != IS_UNKNOWN and abs(end.x - x) < CELL:
        edge.ending = AT_BRINK if is_at_brink(model.kinds, x, y) else LANDS
    if end.ending == IS_UNKNOWN or move == WATCH:
        return
    if not model.is_foreseen[move]:
        edge.near = spot_at(graph, end.x, end.y, False)
        return
    edge.gain = end.safety * model.discount**end.steps
    edge.near = spot_at(graph, end.x, end.y, True)
    offset = end.x - graph.spots[edge.near].x
    beside = end.x + np.sign(offset) * graph.x_bin * 0.51
    middle = (np.floor(beside / graph.x_bin) + 0.5) * graph.x_bin
    surface = surface_near(model.kinds, middle, end.y, 2, 2)
    is_open = not kind_at(model.kinds, middle + np.sign(offset) * CELL, end.y - 2 * CELL) & WALL
    if is_open and not np.isnan(surface) and end.speed:
        edge.far = spot_at(graph, middle, surface, True)
        edge.far_share = min(0.5, abs(offset) / graph.x_bin)
    index = speed_index(model.physics, end.speed)
    edge.speed = min(int(index), SPEEDS - 2)
    edge.fast_share = index - edge.speed


@compiled
def mark_stale(graph: Graph, changed: np.ndarray) -> None:
    """Of the spots whose forecasts cross a column of the terrain that has changed."""
    totals = np.cumsum(np.concatenate((changed, changed)))
    for spot in graph.spots[FINISH + 1 : graph.size[0]]:
        first = (spot.left // CELL - 1) % COLUMNS
        if totals[first + min((spot.right - spot.left) // CELL + 2, COLUMNS)] > totals[first]:
            spot.is_fresh = False
    changed[:] = False


@compiled
def refresh(
    graph: Graph, model: Model, left: float, hero: tuple[float, float], turn: int, period: int
) -> np.ndarray:
    """Update the forecasts to the right of `left`. Returns those spots, from left to right.

    This is most of the planner's work. So a stale spot near the hero waits for up to `period`
    turns, and one farther off for some times as long.
    """
    index = FINISH + 1
    while index < graph.size[0]:  # It grows.
        spot = graph.spots[index]
        is_near = abs(spot.x - hero[0]) < _NEAR and height_gap(spot.y, hero[1]) < _NEAR / 2
        is_due = (turn + index) % (period if is_near else period * _FAR_PERIODS) == 0
        is_new = spot.left == spot.right
        if not spot.is_fresh and spot.x >= left and (is_due or is_new):
            _write_edges(graph, model, index)
        index += 1
    xs = graph.spots[: graph.size[0]]["x"]
    inside = np.flatnonzero(xs >= left)
    inside = inside[inside > FINISH]
    return inside[np.argsort(xs[inside])]


@compiled
def _write_edges(graph: Graph, model: Model, index: int) -> None:
    spot, no_platforms = graph.spots[index], np.zeros((0, 1, 4))
    x, y, least, most = spot.x, spot.y, spot.x, spot.x
    for speed in range(SPEEDS):
        pixels = (speed - FASTEST) * model.physics.top_speed / SPEEDS_PER_TOP
        is_slow = abs(speed - FASTEST) <= 1  # Only then can he wait for a platform.
        start = Start(x, y, pixels, 0, False)
        end = foresee(model, no_platforms, is_slow, 0, start)
        for move in range(len(model.holds)):
            # Moves that cannot be foreseen are all imagined as one run, to the left or the right.
            is_same = move == 0 or not (model.is_foreseen[move] or model.is_foreseen[move - 1])
            is_same &= move == 0 or model.ways[0, move, 0] == model.ways[0, move - 1, 0]
            if not is_same:
                end = foresee(model, no_platforms, is_slow, move, start)
            write_edge(graph, model, move, start, end, graph.edges[index, speed, move])
            least, most = min(least, end.x), max(most, end.x)
    spot.left, spot.right, spot.is_fresh = least - 2 * CELL, most + 2 * CELL, True


@lean
def forecast_value(edge: np.recarray, values: np.ndarray, trusts: np.ndarray) -> float:
    return end_value(edge, values) * edge.gain * belief_in(edge, trusts)


@lean
def end_value(edge: np.recarray, values: np.ndarray) -> float:
    """The indexes are unsigned, so that Numba does not test whether each counts from the end."""
    near, far = values[np.uintp(edge.near)], values[np.uintp(edge.far)]
    speed, faster = np.uintp(edge.speed), np.uintp(edge.speed + 1)
    slow = near[speed] + edge.far_share * (far[speed] - near[speed])
    fast = near[faster] + edge.far_share * (far[faster] - near[faster])
    return slow + edge.fast_share * (fast - slow)


@lean
def belief_in(edge: np.recarray, trusts: np.ndarray) -> float:
    sureness = min(1.0, 2 * edge.confirmed)
    return sureness + (1 - sureness) * trusts[edge.link] * trusts[LINKS + edge.near] * (1 - _DOUBT)


@lean
def edge_value(
    edge: np.recarray, surprises: np.ndarray, values: np.ndarray, trusts: np.ndarray, hunch: float
) -> float:
    """The mean of its forecast's value and its surprises'. `hunch` is the forecast's weight."""
    weight = hunch * (1.0 if edge.gain else _BLIND_HUNCH) + edge.confirmed
    total = forecast_value(edge, values, trusts) * weight
    for surprise in surprises:
        state = surprise.state
        total += surprise.weight * surprise.gain * values[state // SPEEDS, state % SPEEDS]
        weight += (CAUTION - 1) * surprise.weight * (state // SPEEDS == DEATH)
    return total / (weight + edge.surprised)
