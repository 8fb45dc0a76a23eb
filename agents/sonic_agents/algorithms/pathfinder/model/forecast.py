"""Where a move will end, by the measured body on the known terrain."""

from typing import NamedTuple

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import lean
from sonic_agents.algorithms.pathfinder.model.arcs import LONGEST_MOVE
from sonic_agents.algorithms.pathfinder.model.body import (
    FIRST_PUSH,
    Physics,
    next_speed,
)
from sonic_agents.algorithms.pathfinder.model.cells import (
    CAUTION,
    CELL,
    FLOOR,
    FRAGILE,
    REACH,
    WALL,
    cell_of,
    is_swept,
    kind_at,
    medium_at,
    slope_at,
    surface_near,
)

NO_JUMP = -1
# How a move ends. It may be stopped by a wall, fall out of sight, or stand by a drop or a wall.
LANDS, IS_STOPPED, IS_UNKNOWN, AT_BRINK = range(4)
_SCATTER = 0.08  # Of a jump's length.
# A landing's worth, for each side on which the floor ends close by: with another below, or not.
_NEAR_STEP, _NEAR_DROP, _SAFE_DROP = 0.9, 0.7, 80
_FORESIGHT = 0.985  # For each step in the air, the chance that a platform is where it was foreseen.
_HOPPING = 0.5  # For a jump that should end on the platform where it began.
_BOARDING = 0.7  # A platform that is only hoped for is worth this share of one that is there.
_PAID = 0.8  # The share of the risk at a move's start that the move before has counted.
_LINGERING = 0.88  # For each step on a fragile ledge.
_LEDGE = 56  # Pixels. A shorter jump may come down on the ledge that it left.
_BRINK = 96  # Pixels.
_OFF_MIDDLE = 0.6  # The chance of falling from the very end of a platform.
_PIT_SEARCH = 320  # Pixels below the place where he falls out of sight.
_CEILING_CELLS = 3  # A thinner one may be a ledge that he can jump through.


class Start(NamedTuple):
    x: float
    y: float
    speed: float
    time: int = 0  # Steps from now.
    is_in_air: bool = False


class Forecast(NamedTuple):
    x: float
    y: float
    speed: float
    steps: int
    safety: float  # The chance that he lives.
    ending: int
    impact: float  # His speed as he meets a wall, or else at the end.
    is_timed: bool  # It begins or ends on a platform, or misses one.
    is_aboard: bool  # It ends on one.


@lean
def forecast(
    kinds: np.ndarray,
    risks: np.ndarray,
    platforms: np.ndarray,
    is_hopeful: bool,
    bodies: tuple[Physics, Physics],
    ways: np.ndarray,
    falls: np.ndarray,
    least_steps: int,
    origin: Start,
    path: np.ndarray,
) -> Forecast:
    """The move goes on until he is on the ground. For each step, `ways` has the pad's direction and
    `falls` a jump's fall, and `path` gets his x, his y and whether he is in the air. A run has no
    `falls`.

    If it `is_hopeful`, there is a floor wherever a platform has been. Or else there are only the
    `platforms`, as `Platforms.futures` gives them.
    """
    x, y, speed, time, was_in_air = origin
    is_jumping = is_in_air = has_flown = len(falls) > 0
    start, fall, risk, ending, impact = x, 0.0, 0.0, LANDS, 0.0
    medium = medium_at(kinds, x, y)
    physics = bodies[medium]
    first_risk = risks[cell_of(x, y - REACH)]
    ride, is_timed, has_missed, slope = -1, False, False, 0.0
    if not was_in_air:
        ride = _platform_under(platforms, time, x, y - 2 * CELL, y + 2 * CELL, -CELL)
        is_timed = ride >= 0 or is_swept(kinds, x, y)
        slope = slope_at(kinds, x, y) if is_jumping and not is_timed else 0.0
    first_ride = ride
    carried = physics.slope_carry * slope * speed + physics.lift * abs(speed) * (not was_in_air)
    speed += physics.slope_kick * slope
    for step in range(LONGEST_MOVE):
        if medium_at(kinds, x, y) != medium and medium_at(kinds, x + speed, y + fall) != medium:
            medium, left = 1 - medium, physics
            physics = bodies[medium]
            is_jumping &= physics.gravity == left.gravity
            fall *= (physics.gravity / left.gravity) ** 0.5
            speed *= min(1.0, physics.top_speed / left.top_speed)
        accelerations = physics.accelerations[int(is_in_air)]
        change = next_speed(speed, ways[step], accelerations, physics.top_speed) - speed
        is_new = ways[step] != ways[step - 1] if step else ways[0] * speed <= 0
        speed += change * (FIRST_PUSH if is_new else 1.0)
        if is_jumping:
            fall = min(falls[step] + carried, physics.fastest_fall)
        elif is_in_air:
            fall = min(fall + physics.gravity, physics.fastest_fall)
        elif ride >= 0:
            x += _drift(platforms, ride, time + step)
        elif physics.slope_pull:
            speed += physics.slope_pull * slope_at(kinds, x, y)
        path[step, 0], path[step, 1], path[step, 2] = x, y, is_in_air  # If it ends in this step.
        parts, parts_on_ground = int(max(abs(speed), abs(fall)) / CELL) + 1, 0
        for _ in range(parts):
            if speed and _meets_wall(kinds, x + speed / parts, y, speed):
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
            if not is_in_air or fall > 0 or _is_in_slope(kinds, x, y, speed):
                if not kind_at(kinds, x, y) and is_in_air:
                    for below in range(0, _PIT_SEARCH, CELL):
                        risk = max(risk, risks[cell_of(x + speed, y + below)])
                    return _unknown(x, y, speed, step + 1, 1 - risk, is_timed or has_missed)
                reach = CELL if is_in_air else 3 * CELL
                ride = _platform_under(
                    platforms, time + step + 1, x, y - 2 * CELL, y + reach, is_in_air * CELL
                )
                floor = _floor_at(
                    kinds, x, y, is_in_air, is_hopeful or (step < 2 and not has_flown)
                )
                if (
                    is_in_air
                    and y - floor > max(fall, 0.0) / parts + CELL / 2 + 1
                    and _is_thin(kinds, x, floor)
                ):
                    floor = np.nan  # He has not cleared the top of a ledge.
                if ride >= 0:
                    floor = _box(platforms, ride, time + step + 1)[1]
                has_missed |= is_swept(kinds, x, y)
                parts_on_ground += not is_in_air
                is_in_air = np.isnan(floor)
                has_flown |= is_in_air
                if not is_in_air:
                    y, fall, is_jumping = floor, 0.0, False
            if _meets_ceiling(kinds, x, y - REACH):  # The map is wrong, if he is inside a wall.
                if step and not has_flown:  # Or else a slope has become one.
                    x, y = path[step - 1, 0], path[step - 1, 1]
                    return Forecast(x, y, 0.0, step, 1 - risk, IS_STOPPED, speed, is_timed, False)
                return _unknown(x, y, speed, step + 1, 0.0, is_timed)
            risk = max(risk, risks[cell_of(x, y - REACH)])
        path[step, 0], path[step, 1] = x, y
        # A landing late in a step does not show until the next.
        if not is_in_air and step + 1 >= least_steps and 2 * parts_on_ground >= parts:
            safety = ((1 - risk) / (1 - _PAID * min(risk, first_risk))) ** CAUTION
            if ride >= 0:
                middle, _, half_width = _box(platforms, ride, time + step + 1)
                safety *= 1 - _OFF_MIDDLE * min(1.0, abs(x + 2 * speed - middle) / half_width) ** 2
                safety *= _FORESIGHT ** (step * has_flown)
                safety *= _HOPPING if has_flown and ride == first_ride else 1.0
            else:
                safety = _on_ground(kinds, safety, start, x, y, speed, has_flown)
            has_stayed = not has_flown or (abs(x - start) < _LEDGE and not was_in_air)
            if has_stayed and kind_at(kinds, x, y + 1) & FRAGILE and _is_thin(kinds, x, y):
                safety *= _LINGERING ** (step + 2)
            if ride < 0 and is_swept(kinds, x, y):
                was_aboard = is_hopeful and is_swept(kinds, start, y)
                safety *= 1.0 if was_aboard and not has_flown else _BOARDING
            is_aboard = ride >= 0 or is_swept(kinds, x, y)
            impact, is_timed = impact or speed, is_timed or is_aboard
            return Forecast(x, y, speed, step + 1, safety, ending, impact, is_timed, is_aboard)
    return _unknown(x, y, speed, LONGEST_MOVE, 1 - risk, is_timed)


@lean
def _unknown(
    x: float, y: float, speed: float, steps: int, safety: float, is_timed: bool
) -> Forecast:
    return Forecast(x, y, speed, steps, safety, IS_UNKNOWN, speed, is_timed, False)


@lean
def is_at_brink(kinds: np.ndarray, x: float, y: float) -> bool:
    """Whether a deep drop or a tall wall is just to the right of firm ground."""
    if _is_thin(kinds, x, y):
        return False
    solid = 0
    for near in range(-_BRINK, _BRINK, CELL):
        solid += kind_at(kinds, x + _BRINK / 2, y + near) & FLOOR != 0
    return solid == 0 or solid >= 2 * _BRINK // CELL - 2


@lean
def _is_thin(kinds: np.ndarray, x: float, y: float) -> bool:
    return not kind_at(kinds, x, y + _CEILING_CELLS * CELL + 1) & WALL


@lean
def _floor_at(kinds: np.ndarray, x: float, y: float, is_in_air: bool, is_hopeful: bool) -> float:
    """The height of the floor that he lands on or runs along there, or NaN."""
    kind = kind_at(kinds, x, y + (not is_in_air))
    if is_in_air:
        floor = surface_near(kinds, x, y, 2, 0) if kind & FLOOR else np.nan
    else:
        floor = surface_near(kinds, x, y, 1, 2)
        if np.isnan(floor) and kind & FLOOR:
            floor = y - 2 * CELL * (surface_near(kinds, x, y, 2, 0) < y)
    is_doubtful = not (is_hopeful or np.isnan(floor)) and is_swept(kinds, x, floor)
    return np.nan if is_doubtful else floor


@lean
def _on_ground(
    kinds: np.ndarray, safety: float, start: float, x: float, y: float, speed: float, flew: bool
) -> float:
    """What is left of the `safety` of a move that began at `start`, and may end by an edge."""
    if flew:
        for share in (1.6, 1.0, 0.4):  # The nearer the edge, the more of these it fails.
            chance = _footing(kinds, x, y, speed, share * (CELL + _SCATTER * abs(x - start)))
            if chance == 1:
                break
            safety *= chance ** (0.3 / share**1.5)
        return safety
    safety *= _footing(kinds, x + speed / 2, y, 0.0, REACH) ** 0.6
    return safety * _footing(kinds, x + speed / 2, y, 0.0, CELL / 2) ** 2


@lean
def _footing(kinds: np.ndarray, x: float, y: float, speed: float, scatter: float) -> float:
    """The chance of a landing. It may fall a little short, or a little long."""
    chance = 1.0
    for side in (-1, 1):
        near = x + side * scatter - speed * (side * speed < 0)
        if is_swept(kinds, near, y) > is_swept(kinds, x, y):
            chance *= _NEAR_DROP
        elif not kind_at(kinds, near, y + 1) & FLOOR and np.isnan(
            surface_near(kinds, near, y, 2, 3)
        ):
            is_drop = np.isnan(surface_near(kinds, near, y, 0, _SAFE_DROP // CELL))
            chance *= _NEAR_DROP if is_drop else _NEAR_STEP
    return chance


@lean
def _platform_under(
    platforms: np.ndarray, step: int, x: float, top: float, bottom: float, margin: float
) -> int:
    for i in range(len(platforms)):
        middle, y, half_width = _box(platforms, i, step)
        if top <= y <= bottom and abs(x - middle) <= half_width - margin:
            return i
    return -1


@lean
def _box(platforms: np.ndarray, index: int, step: int) -> tuple[float, float, float]:
    box = platforms[index, min(step, platforms.shape[1] - 1)]
    return box[0], box[1], box[2]


@lean
def _drift(platforms: np.ndarray, index: int, step: int) -> float:
    """Its speed, over a few steps since its places are rough."""
    first = min(max(step - 1, 0), platforms.shape[1] - 4)
    return (platforms[index, first + 3, 0] - platforms[index, first, 0]) / 3


@lean
def _meets_wall(kinds: np.ndarray, x: float, y: float, speed: float) -> bool:
    ahead = x + np.sign(speed) * REACH
    waist = kind_at(kinds, ahead, y - REACH) & WALL != 0
    head = kind_at(kinds, ahead, y - REACH - CELL) & WALL != 0
    feet = kind_at(kinds, ahead, y - REACH + CELL) & WALL != 0
    if not ((waist and head) or (feet and (waist or head))):
        return False
    return not _is_slope(kinds, ahead, y, np.sign(speed))


@lean
def _is_in_slope(kinds: np.ndarray, x: float, y: float, speed: float) -> bool:
    """Whether one has risen faster than his jump."""
    if not (speed and kind_at(kinds, x, y - CELL / 2) & kind_at(kinds, x, y + CELL) & WALL):
        return False
    return _is_slope(kinds, x, y, np.sign(speed))


@lean
def _is_slope(kinds: np.ndarray, x: float, y: float, way: float) -> bool:
    """Whether the floor rises to `x` by degrees. The map is rough, so some may be two cells."""
    height, has_degree = surface_near(kinds, x, y, 4, 0), False
    for back in range(1, 4):
        if np.isnan(height):
            return False
        lower = surface_near(kinds, x - way * back * CELL, height, 0, 2)
        height, has_degree = lower, has_degree or lower - height == CELL
    return has_degree and not np.isnan(height)


@lean
def _meets_ceiling(kinds: np.ndarray, x: float, y: float) -> bool:
    for cells in range(_CEILING_CELLS):  # noqa: SIM110 (Numba has no generators in `all`)
        if not kind_at(kinds, x, y - cells * CELL) & WALL:
            return False
    return True
