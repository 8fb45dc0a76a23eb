"""Where a move will end, by the measured body on the known terrain."""

from typing import NamedTuple

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import lean
from sonic_agents.algorithms.pathfinder.model.body import LONGEST_MOVE, Physics, next_speed
from sonic_agents.algorithms.pathfinder.model.cells import (
    CELL,
    FLOOR,
    REACH,
    SWEPT,
    WALL,
    cell_of,
    kind_at,
    slope_at,
    surface_near,
)

NO_JUMP = -1
# How a move ends. It may be stopped by a wall, fall out of sight, or stand by a drop or a wall.
LANDS, IS_STOPPED, IS_UNKNOWN, AT_BRINK = range(4)
_SCATTER = 0.08  # Of a jump's length.
_FIRST_PUSH = 0.6  # Of a step's acceleration.
# A landing's worth, for each side on which the floor ends close by: with another below, or not.
_NEAR_STEP, _NEAR_DROP, _SAFE_DROP = 0.9, 0.7, 80
_BOARDING = 0.55  # A platform that is only hoped for is worth this share of one that is there.
_CAUTION = 3  # A death costs more than the prize that it misses.
_BRINK = 96  # Pixels.
_OFF_MIDDLE = 0.3  # The chance of falling from the very end of a platform.
_PIT_SEARCH = 320  # Pixels below the place where he falls out of sight.
_CEILING_CELLS = 3  # A thinner one may be a ledge that he can jump through.


class Forecast(NamedTuple):
    x: float
    y: float
    speed: float
    steps: int
    safety: float  # The chance that he lives.
    ending: int
    impact: float  # His speed as he meets a wall, or else at the end.
    is_timed: bool  # It depends on where a platform is.


@lean
def forecast(
    kinds: np.ndarray,
    risks: np.ndarray,
    platforms: np.ndarray,
    is_hopeful: bool,
    physics: Physics,
    ways: np.ndarray,
    hold: int,
    least_steps: int,
    x: float,
    y: float,
    speed: float,
) -> Forecast:
    """`ways` has the pad's direction at each step. The move goes on until he is on the ground.

    If it `is_hopeful`, there is a floor wherever a platform has been. Or else there are only the
    `platforms`, as `Platforms.futures` gives them.
    """
    is_jumping = is_in_air = has_flown = hold != NO_JUMP
    start, fall, risk, ending, impact = x, 0.0, 0.0, LANDS, 0.0
    ride = _platform_under(platforms, 0, x, y - 2 * CELL, y + 2 * CELL, -CELL)
    is_timed = ride >= 0 or kind_at(kinds, x, y + 1) & SWEPT != 0
    if ride >= 0:
        speed -= _drift(platforms, ride, 0)
    slope = slope_at(kinds, x, y) if is_jumping and not is_timed else 0.0
    carried, speed = physics.slope_carry * slope * speed, speed + physics.slope_kick * slope
    for step in range(LONGEST_MOVE):
        accelerations = physics.accelerations[int(is_in_air)]
        change = next_speed(speed, ways[step], accelerations, physics.top_speed) - speed
        # A speed is a step's mean, so only part of a new push shows in its first step.
        is_new = ways[step] != ways[step - 1] if step else ways[0] * speed <= 0
        speed += change * (_FIRST_PUSH if is_new else 1.0)
        if is_jumping:
            fall = min(physics.jump_falls[hold, step] + carried, physics.fastest_fall)
        elif is_in_air:
            fall = min(fall + physics.gravity, physics.fastest_fall)
        elif ride >= 0:
            x += _drift(platforms, ride, step)
        elif physics.slope_pull:
            speed += physics.slope_pull * slope_at(kinds, x, y)
        parts, parts_on_ground = int(max(abs(speed), abs(fall)) / CELL) + 1, 0
        for _ in range(parts):
            if speed and _meets_wall(kinds, x + speed / parts, y, speed, is_in_air):
                impact = impact if ending == IS_STOPPED else speed
                speed, ending = 0.0, IS_STOPPED
            x += speed / parts
            if (
                is_in_air
                and fall < 0
                and _meets_ceiling(kinds, x, y + fall / parts - physics.height)
            ):
                fall, is_jumping = 0.0, False
            elif is_in_air:
                y += fall / parts
            if not is_in_air or fall > 0:
                if not kind_at(kinds, x, y) and is_in_air:
                    for below in range(0, _PIT_SEARCH, CELL):
                        risk = max(risk, risks[cell_of(x + speed, y + below)])
                    return Forecast(x, y, speed, step + 1, 1 - risk, IS_UNKNOWN, speed, is_timed)
                reach = CELL if is_in_air else 3 * CELL
                ride = _platform_under(
                    platforms, step + 1, x, y - 2 * CELL, y + reach, is_in_air * CELL
                )
                floor = _floor_at(
                    kinds, x, y, is_in_air, is_hopeful or (step < 2 and not has_flown)
                )
                if ride >= 0:
                    floor = platforms[ride, min(step + 1, platforms.shape[1] - 1), 1]
                is_timed |= ride >= 0 or kind_at(kinds, x, y + 1) & SWEPT != 0
                parts_on_ground += not is_in_air
                is_in_air = np.isnan(floor)
                has_flown |= is_in_air
                if not is_in_air:
                    y, fall, is_jumping = floor, 0.0, False
            if _meets_ceiling(kinds, x, y - REACH):  # The map is wrong, if he is inside a wall.
                return Forecast(x, y, speed, step + 1, 0.0, IS_UNKNOWN, speed, is_timed)
            risk = max(risk, risks[cell_of(x, y - REACH)])
        # A landing late in a step does not show until the next.
        if not is_in_air and step + 1 >= least_steps and 2 * parts_on_ground >= parts:
            safety = (1 - risk) ** _CAUTION
            if ride >= 0:
                middle, _, half_width = platforms[ride, min(step + 1, platforms.shape[1] - 1)]
                safety *= 1 - _OFF_MIDDLE * min(1.0, abs(x + 2 * speed - middle) / half_width) ** 2
            elif has_flown:
                safety *= _footing(kinds, x, y, speed, CELL + _SCATTER * abs(x - start))
            else:
                safety *= _footing(kinds, x, y, 0.0, REACH) ** 0.4
            if ride < 0 and kind_at(kinds, x, y + 1) & SWEPT:
                is_boarding = has_flown or not kind_at(kinds, start, y + 1) & SWEPT
                safety *= _BOARDING if is_boarding else 1.0
            return Forecast(x, y, speed, step + 1, safety, ending, impact or speed, is_timed)
    return Forecast(x, y, speed, LONGEST_MOVE, 1 - risk, IS_UNKNOWN, speed, is_timed)


@lean
def is_at_brink(kinds: np.ndarray, x: float, y: float) -> bool:
    """Whether a deep drop or a tall wall is just to the right."""
    solid = 0
    for near in range(-_BRINK, _BRINK, CELL):
        solid += kind_at(kinds, x + _BRINK / 2, y + near) & FLOOR != 0
    return solid == 0 or solid >= 2 * _BRINK // CELL - 2


@lean
def _floor_at(kinds: np.ndarray, x: float, y: float, is_in_air: bool, is_hopeful: bool) -> float:
    """The height of the floor that he lands on or runs along there, or NaN."""
    kind = kind_at(kinds, x, y + (not is_in_air))
    if is_in_air:
        floor = surface_near(kinds, x, y, 2, 0) if kind & FLOOR else np.nan
    else:
        floor = surface_near(kinds, x, y, 1, 2)
        floor = y if np.isnan(floor) and kind & FLOOR else floor
    is_doubtful = not (is_hopeful or np.isnan(floor)) and kind_at(kinds, x, floor + 1) & SWEPT
    return np.nan if is_doubtful else floor


@lean
def _footing(kinds: np.ndarray, x: float, y: float, speed: float, scatter: float) -> float:
    """The chance of a landing. It may fall a little short, or a little long."""
    chance = 1.0
    for side in (-1, 1):
        near = x + side * scatter - speed * (side * speed < 0)
        if not kind_at(kinds, near, y + 1) & FLOOR and np.isnan(surface_near(kinds, near, y, 2, 3)):
            is_drop = np.isnan(surface_near(kinds, near, y, 0, _SAFE_DROP // CELL))
            chance *= _NEAR_DROP if is_drop else _NEAR_STEP
    return chance


@lean
def _platform_under(
    platforms: np.ndarray, step: int, x: float, top: float, bottom: float, margin: float
) -> int:
    for i in range(len(platforms)):
        middle, y, half_width = platforms[i, min(step, platforms.shape[1] - 1)]
        if top <= y <= bottom and abs(x - middle) <= half_width - margin:
            return i
    return -1


@lean
def _drift(platforms: np.ndarray, index: int, step: int) -> float:
    """Its speed, over a few steps since its places are rough."""
    first = min(max(step - 1, 0), platforms.shape[1] - 4)
    return (platforms[index, first + 3, 0] - platforms[index, first, 0]) / 3


@lean
def _meets_wall(kinds: np.ndarray, x: float, y: float, speed: float, is_in_air: bool) -> bool:
    ahead = x + np.sign(speed) * REACH
    waist = kind_at(kinds, ahead, y - REACH) & WALL != 0
    head = kind_at(kinds, ahead, y - REACH - CELL) & WALL != 0
    feet = kind_at(kinds, ahead, y - REACH + CELL) & WALL != 0
    if not ((waist and head) or (feet and (waist or head))):
        return False
    # On the ground, it is a slope if it rises by degrees.
    near = surface_near(kinds, ahead - np.sign(speed) * CELL, y, 2, 0)
    return is_in_air or not (near < y and surface_near(kinds, ahead, near, 1, 0) <= near)


@lean
def _meets_ceiling(kinds: np.ndarray, x: float, y: float) -> bool:
    for cells in range(_CEILING_CELLS):  # noqa: SIM110 (Numba has no generators in `all`)
        if not kind_at(kinds, x, y - cells * CELL) & WALL:
            return False
    return True
