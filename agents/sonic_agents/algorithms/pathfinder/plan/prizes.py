"""What it is worth to reach a spot, or to try a move whose result is in doubt.

A prize is a chance of finding a way on, times a factor that grows with x.
"""

from typing import NamedTuple

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled, lean
from sonic_agents.algorithms.pathfinder.extent import LEVEL_HEIGHT, LEVEL_WIDTH
from sonic_agents.algorithms.pathfinder.model.cells import CELL, FLOOR, kind_at, surface_near
from sonic_agents.algorithms.pathfinder.model.forecast import AT_BRINK, IS_STOPPED, IS_UNKNOWN
from sonic_agents.algorithms.pathfinder.moves import WATCH
from sonic_agents.algorithms.pathfinder.plan.graph import (
    AREA_COLUMNS,
    AREA_ROWS,
    FASTEST,
    LINKS,
    MOST_SPOTS,
    NOWHERE,
    SPEEDS_PER_TOP,
    Graph,
    spot_at,
)

HORIZON = 600  # Pixels to the right, over which a prize grows by a factor of e.
DETOUR, _EASING, _MOST_EASED = 1600, 2.0, 1800  # Pixels, pixels a step, and pixels.
_PATCH = 32  # Pixels. Ground is new until the hero has been in or over its patch.
_OVER = 128  # Pixels. He has not been over ground that is farther below him.
_UNTRODDEN, _NOT_LATELY = 0.03, 0.004  # For a spot that he has never stood on, or not this episode.
_INTO_UNKNOWN, _INTO_WALL, _ELSEWHERE = 0.45, 0.1, 0.012  # For a move, by how it should end.
_WATCHING, _CHARGING, _GIVEN = 0.15, 0.25, 0.1  # At a brink; a run or a given move at a wall.
_STRANGE = 0.2  # For a move that ends on something like nothing that he has touched.
_HERE = 0.12  # For a given move from a standstill, in a spot where it has not been tried.
_FRONT = 300  # Pixels.
_PATIENCE = 16  # Tries in an area, by which its chances have halved.
GAITS = np.array([0, 0, 1, 2, 2, 2, 3, 4, 4])  # By speed. Tries in one gait count as the same.


class Novelty(NamedTuple):
    is_touched: np.ndarray  # By patch.
    area_tries: np.ndarray
    tries: np.ndarray  # (areas, gaits, moves)
    appeals: np.ndarray  # By move, from 0 to 1.
    is_run: np.ndarray  # By move: whether it is the longest run one way.
    is_given: np.ndarray  # By move: whether it is the config's or a checkpoint's.
    # By link and then by spot: what is left of a forecast's value, if others like it have failed.
    trusts: np.ndarray
    front: np.ndarray  # The x of the farthest floor that he has stood on, as one element.


def worths_at(xs: np.ndarray, front: float, stalled_steps: int) -> np.ndarray:
    """The longer the `front` has stood still, the more alike are the places just behind it."""
    behind = np.clip(front - xs, -DETOUR, LEVEL_WIDTH)
    near = np.clip(behind, 0, DETOUR)
    eased = min(HORIZON + stalled_steps * _EASING, _MOST_EASED)
    worths: np.ndarray = np.exp(-near / eased - (behind - near) / HORIZON)
    return worths


def new_novelty(moves: int) -> Novelty:
    areas = AREA_COLUMNS * AREA_ROWS
    return Novelty(
        np.zeros((LEVEL_WIDTH // _PATCH, LEVEL_HEIGHT // _PATCH), bool),
        np.zeros(areas, np.float32),
        np.zeros((areas, GAITS.max() + 1, moves), np.float32),
        np.ones(moves),
        np.zeros(moves, bool),
        np.zeros(moves, bool),
        np.ones(LINKS + MOST_SPOTS),
        np.zeros(1),
    )


@lean
def touch(is_touched: np.ndarray, kinds: np.ndarray, x: float, y: float) -> bool:
    """Returns whether the hero's own patch was new."""
    columns, rows = is_touched.shape
    column = int(x // _PATCH) % columns
    was_new = not is_touched[column, int(y // _PATCH) % rows]
    for below in range(-CELL, _OVER, CELL):
        is_touched[column, int((y + below) // _PATCH) % rows] = True
        if below > 0 and kind_at(kinds, x, y + below - CELL) & FLOOR:
            break
    return was_new


@lean
def spot_chance(is_touched: np.ndarray, spot: np.recarray, episode: int) -> float:
    columns, rows = is_touched.shape
    if not is_touched[int(spot.x // _PATCH) % columns, int(spot.y // _PATCH) % rows]:
        return 1 / (1 + spot.missed) ** 2
    if spot.last_episode == episode:
        return 0.0
    return (_NOT_LATELY / spot.episodes if spot.episodes else _UNTRODDEN) / (1 + spot.missed) ** 2


@lean
def move_chance(novelty: Novelty, edge: np.recarray, move: int) -> float:
    chance = _ELSEWHERE
    if move == WATCH:
        watches = novelty.tries[edge.area, GAITS[FASTEST], move]  # From a standstill.
        return _WATCHING * (edge.ending == AT_BRINK) / (1 + watches) ** 2
    if edge.ending == IS_UNKNOWN:
        chance = _INTO_UNKNOWN
    elif edge.ending == IS_STOPPED:
        chance = _INTO_WALL * (1 + abs(edge.impact - FASTEST)) / FASTEST  # Speed may carry him.
    wear = (1 + novelty.tries[edge.area, GAITS[edge.impact], move]) ** 2
    if edge.is_strange and novelty.appeals[move]:  # It may be a spring or a switch.
        return _STRANGE * edge.safety / wear
    is_charge = novelty.is_run[move] and abs(edge.impact - FASTEST) >= SPEEDS_PER_TOP
    # What looks like a wall, or has turned him back, may be a ramp or a loop.
    is_barred = novelty.trusts[edge.link] * novelty.trusts[LINKS + edge.near] < 0.5
    if is_charge and (edge.ending == IS_STOPPED or is_barred):
        return _CHARGING * edge.safety / wear
    is_at_front = edge.x > novelty.front[0] - _FRONT
    if novelty.is_given[move] and is_at_front and (edge.ending == IS_STOPPED or is_barred):
        # It may be made for this.
        return _GIVEN * np.sqrt(np.sqrt(novelty.appeals[move])) * edge.safety / wear
    if novelty.is_given[move] and is_at_front and edge.is_standing:
        # It may work in one spot only, as at a ladder or a door.
        tried = (1 + 4 * (edge.confirmed + edge.surprised)) ** 2
        return _HERE * np.sqrt(np.sqrt(novelty.appeals[move])) * edge.safety / tried
    wear *= (1 + novelty.area_tries[edge.area] / _PATIENCE) ** 2
    appeal = novelty.appeals[move]
    if edge.ending == IS_UNKNOWN and appeal:  # Any move shows what is there.
        appeal = np.sqrt(np.sqrt(appeal))
    return appeal * chance * edge.safety**2 / wear


@compiled
def spot_chances(
    graph: Graph, is_touched: np.ndarray, order: np.ndarray, episode: int
) -> np.ndarray:
    prizes = np.zeros(graph.size[0])
    for index in order:
        spot = graph.spots[index]
        prizes[index] = spot_chance(is_touched, spot, episode)
    return prizes


@compiled
def take_prizes(
    graph: Graph,
    is_touched: np.ndarray,
    kinds: np.ndarray,
    trail: np.ndarray,
    episode: int,
    worths: np.ndarray,
) -> tuple[int, float]:
    """Along a trail of x and y. Returns how many spots were on new ground, and the best prize."""
    new, best = 0, 0.0
    for step in range(1, len(trail)):
        dx, dy = trail[step] - trail[step - 1]
        parts = min(int(abs(dx) // CELL) + 1, _OVER // CELL)
        for part in range(parts):
            x, y = trail[step, 0] - dx * part / parts, trail[step, 1] - dy * part / parts
            is_on_floor = not np.isnan(surface_near(kinds, x, y, 0, 0))
            index = spot_at(graph, x, y, is_on_floor)
            if index != NOWHERE:
                spot = graph.spots[index]
                chance = spot_chance(is_touched, spot, episode)
                best = max(best, chance * worths[index])
                spot.episodes += spot.last_episode != episode
                spot.last_episode = episode
            new += touch(is_touched, kinds, x, y) and index != NOWHERE
    return new, best
