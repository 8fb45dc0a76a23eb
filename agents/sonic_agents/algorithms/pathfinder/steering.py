"""Correcting a move while it is played: in the air he steers for its aim, and away from harm."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from sonic_agents.algorithms.pathfinder.model.arcs import LONGEST_MOVE
from sonic_agents.algorithms.pathfinder.model.cells import CELL
from sonic_agents.algorithms.pathfinder.model.forecast import (
    IS_STOPPED,
    IS_UNKNOWN,
    LANDS,
    NO_JUMP,
    Forecast,
)
from sonic_agents.algorithms.pathfinder.model.scene import EMPTY
from sonic_agents.algorithms.pathfinder.moves import DIRECTIONS, Buttons, Move
from sonic_agents.algorithms.pathfinder.plan.courses import flight, steer
from sonic_agents.algorithms.pathfinder.plan.graph import SAME_FLOOR, Model
from sonic_agents.algorithms.pathfinder.plan.planner import start_at
from sonic_agents.algorithms.pathfinder.player import Player

_SETTLED_STEPS = 2  # Of a jump. Before that, his changing pose hides his height.
_THROWN = 8  # Pixels a step off a jump's fall, at which he has left its arc.
_FOLLOWING = 0.3  # How fast a smaller gap is learnt.
_FALLING = 4  # Pixels a step.
_ALARM = 0.7  # A run is broken off when its chance of being unhurt has fallen to this share.
_LEEWAY = 1.4  # Steps. A jump may begin a frame late.
_GLANCE = 8  # Steps of a run that are checked.
_STEPS = np.arange(1, LONGEST_MOVE + 1)
_NO_FALLS = np.zeros(0)


def steered(player: Player, model: Model, move: Move, aim: Forecast) -> Iterator[Buttons]:
    """The buttons of a move that has been foreseen. They end early if it is broken off."""
    ways, medium = np.array(move.ways, np.int8), player.place.medium
    is_on_arc, has_risen, unhurt = move.hold != NO_JUMP, False, None
    carried = model.bodies[medium].lift * abs(player.place.speed)
    for step in count():
        place, falls = player.place, _NO_FALLS
        physics = model.bodies[place.medium]
        is_on_arc &= physics.gravity == model.bodies[medium].gravity
        has_risen |= step > 0 and place.fall < -_FALLING
        if is_on_arc and _SETTLED_STEPS <= step < LONGEST_MOVE and place.is_seen:
            arc = physics.jump_falls[move.hold]
            error = place.fall - arc[step - 1] - carried
            if step > _SETTLED_STEPS and abs(error) > _THROWN:
                is_on_arc, aim = False, aim._replace(ending=IS_UNKNOWN) if error < 0 else aim
            else:
                carried += _FOLLOWING * error
                falls = arc.take(_STEPS + (step - 1), mode="clip") + carried
                player.tracker.next_fall = falls[0]
        # A run that rises may be round a loop, which steering would spoil.
        is_free = move.hold != NO_JUMP or (place.fall > _FALLING and not has_risen)
        if is_free and not is_on_arc and place.is_seen and not player.lookout.has_floor(place):
            falls = place.fall + physics.gravity * _STEPS
        if len(falls):
            start = start_at(place)._replace(is_in_air=True)
            steer(model, player.lookout.scene(), start, falls, aim, ways)
        elif move.hold == NO_JUMP and step < move.steps - 1:
            chance = _run_unhurt(player, model, ways, min(move.steps - step, _GLANCE))
            unhurt = chance if unhurt is None else unhurt
            if chance < _ALARM * unhurt:
                return
        if move.hold == NO_JUMP and step and _would_overrun(player, aim):
            return
        is_held = "jump" in move.buttons[min(step, len(move.buttons) - 1)]
        yield DIRECTIONS[ways[0]] + ("jump",) * is_held
        ways[:-1] = ways[1:]


def is_charging(player: Player, model: Model, way: int) -> bool:
    """Whether he is at speed where the map would stop him. It may be a ramp or a loop."""
    place = player.place
    if not place.is_seen or place.speed * way < 0:
        return abs(place.speed) + abs(place.fall) > model.physics.top_speed / 2
    if abs(place.speed) + abs(place.fall) < model.physics.top_speed / 3:
        return False
    ways = np.full(LONGEST_MOVE, way, np.int8)
    end = flight(model, EMPTY, start_at(place), _NO_FALLS, ways, _GLANCE)[0]
    return end.ending == IS_STOPPED or not end.safety or not player.lookout.has_floor(place)


def _run_unhurt(player: Player, model: Model, ways: np.ndarray, steps: int) -> float:
    if not len((scene := player.lookout.scene()).things):
        return 1.0
    return flight(model, scene, start_at(player.place), _NO_FALLS, ways, steps)[1]


def _would_overrun(player: Player, aim: Forecast) -> bool:
    """Whether another step would take him past his aim, and over an edge."""
    (x, y, speed, *_), terrain = player.place, player.terrain
    is_past = (x + speed - aim.x) * np.sign(speed) > -CELL / 2 and abs(y - aim.y) < SAME_FLOOR
    is_on_floor = aim.ending == LANDS and terrain.has_floor(x, y)
    return is_past and is_on_floor and terrain.is_drop(x + _LEEWAY * speed, y)
