"""From a place in the air, the directions that bring him nearest to his aim, and unhurt."""

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled, lean
from sonic_agents.algorithms.pathfinder.model.arcs import LONGEST_MOVE
from sonic_agents.algorithms.pathfinder.model.cells import CELL, FRAGILE, kind_at
from sonic_agents.algorithms.pathfinder.model.forecast import (
    IS_UNKNOWN,
    Forecast,
    Start,
    forecast,
)
from sonic_agents.algorithms.pathfinder.model.scene import Scene, share_dared
from sonic_agents.algorithms.pathfinder.plan.graph import SAME_FLOOR, Model

_TURNS = 1, 2, 4, 7, 11, LONGEST_MOVE  # Steps after which a new course may turn.
_ON_COURSE, _BETTER = 0.85, 1.08  # A merit that needs no search, and a gain that is worth a change.
_MISS = 32  # Pixels from its aim, at which a landing has lost a quarter of its merit.
_FAR_OFF = 0.2  # What is left of it, nowhere near the aim.
_ELSEWHERE, _OUT_OF_SIGHT = 0.3, 0.15  # The merit of a safe landing that misses the aim's floor.
_LEAP = 0.8  # That of a fall out of sight, if it was meant.
_CARE = 0.25  # The power of its safety, in the merit of a landing that is as safe as was meant.
_GONE = 0.2  # The chance that a fragile ledge is still there, if he turns back to it.
_AFTERMATH = 3  # Steps after a landing that are checked too.


@lean
def flight(
    model: Model, scene: Scene, start: Start, falls: np.ndarray, ways: np.ndarray, steps: int
) -> tuple[Forecast, float]:
    """With the chance that he is unhurt."""
    bodies, path = model.bodies, model.path
    end = forecast(
        model.kinds, model.risks, scene.platforms, False, bodies, ways, falls, steps, start, path
    )
    last = min(end.steps + _AFTERMATH * (len(falls) > 0), len(path))
    for step in range(end.steps, last):  # He cannot get away at once.
        path[step, 0], path[step, 1] = end.x + (step + 1 - end.steps) * end.speed / 2, end.y
        path[step, 2] = 0
    return end, share_dared(scene, path[:last], 0, bodies[0].height)


@compiled
def steer(
    model: Model, scene: Scene, start: Start, falls: np.ndarray, aim: Forecast, ways: np.ndarray
) -> None:
    """Change `ways`, if another course is clearly better."""
    top = model.physics.top_speed
    planned, unhurt = flight(model, scene, start, falls, ways, 1)
    best = _merit(planned, aim, planned, top) * unhurt
    if best >= _ON_COURSE * (_LEAP if aim.ending == IS_UNKNOWN else 1.0):
        return
    best *= planned.ending != IS_UNKNOWN or aim.ending == IS_UNKNOWN  # Any landing is better.
    best, course = best * _BETTER, np.empty_like(ways)
    for first in (1, 0, -1):
        for last in (1, 0, -1):
            for turn in _TURNS:
                if (turn == LONGEST_MOVE) if first == last else (turn < planned.steps):
                    course[:turn], course[turn:] = first, last
                    end, unhurt = flight(model, scene, start, falls, course, 1)
                    merit = _merit(end, aim, planned, top) * unhurt
                    if (aim.x - end.x) * (aim.x - start.x) > _MISS * abs(aim.x - start.x):
                        merit *= _GONE if kind_at(model.kinds, end.x, end.y + 1) & FRAGILE else 1
                    is_blind = end.ending == IS_UNKNOWN and aim.ending != IS_UNKNOWN
                    if merit > best and not is_blind:
                        best = merit
                        ways[:] = course


@lean
def _merit(end: Forecast, aim: Forecast, planned: Forecast, top_speed: float) -> float:
    """`planned` is where his present course leads."""
    safety, is_known = end.safety, end.ending != IS_UNKNOWN
    steady = safety * _closeness(end, planned, top_speed)
    if aim.ending == IS_UNKNOWN:
        is_onward = (end.x - planned.x) * planned.speed > -2 * CELL * top_speed
        return steady * (1 if is_known and is_onward else _LEAP)
    if is_known and aim.is_aboard and end.is_aboard:
        return safety
    if is_known and abs(end.y - aim.y) < SAME_FLOOR:
        # The plan has accepted the aim's risk, and may need its speed.
        accepted = min(1.0, safety / (aim.safety + 1e-6))
        return float(accepted * safety**_CARE * _closeness(end, aim, top_speed))
    return steady * (_ELSEWHERE if is_known else _OUT_OF_SIGHT)


@lean
def _closeness(end: Forecast, aim: Forecast, top_speed: float) -> float:
    gap = ((end.x - aim.x) / _MISS) ** 2 + (2 * (end.speed - aim.speed) / top_speed) ** 2
    return _FAR_OFF + (1 - _FAR_OFF) / (1 + gap) ** 0.5
