"""What a move's steps show of the body and the terrain."""

from collections.abc import Sequence

import numpy as np

from sonic_agents.algorithms.pathfinder.footing import LONGEST_STEADY, is_steady
from sonic_agents.algorithms.pathfinder.model.body import FULL, Body, next_speed
from sonic_agents.algorithms.pathfinder.model.forecast import NO_JUMP
from sonic_agents.algorithms.pathfinder.model.marks import FOOTPRINT, mark_trail
from sonic_agents.algorithms.pathfinder.model.terrain import Terrain
from sonic_agents.algorithms.pathfinder.player import Player, Step
from sonic_agents.algorithms.pathfinder.trials import TRIAL_STEPS

_STILL = 0.4  # Pixels a step.
_PUSHES = 3  # Steps. A hero who is slow to start has moved by then, unless a wall is in his way.
_KICK_STEPS = 2  # After which a slope's kick shows in his speed.
_RISING = 4  # Pixels a step.


def _footings(
    bodies: Sequence[Body], terrain: Terrain, trail: Sequence[Step], first: int, last: int
) -> np.ndarray:
    """Whether he stood after each step from `first` to `last`, judged by the steps around it."""
    stands = np.zeros(last - first + 1, bool)
    for end in range(max(first + 2, 4), min(last + 5, len(trail))):
        # In the last two of these steps, he may have begun to fall.
        places = [step.place for step in trail[max(0, end + 1 - LONGEST_STEADY) : end + 1]]
        gravity = bodies[places[-1].medium].physics.gravity
        if is_steady(places, terrain.has_floor(*places[-3][:2]), gravity):
            stands[max(0, end - 4 - first) : end - 1 - first] = True
    for i in range(max(first, 1), min(last + 1, len(trail) - 2)):
        before, here, after = (step.place for step in trail[i - 1 : i + 2])
        has_landed = before.fall > 2 * _RISING and abs(after.fall) < _RISING / 2
        has_pressed = "jump" in trail[i + 1].held and "jump" not in trail[i].held
        takes_off = has_pressed and trail[i + 2].place.fall < min(here.fall, 0) - _RISING
        stands[i - first] |= takes_off or (has_landed and here.is_seen and after.is_seen)
    return stands


def learn(
    bodies: Sequence[Body],
    terrain: Terrain,
    trail: Sequence[Step],
    first: int,
    last: int,
    hold: int,
) -> None:
    """From the move that began after step `first`, and ended with `last`."""
    stands, rows = _footings(bodies, terrain, trail, first, last), []
    is_level, is_blind = hold == NO_JUMP, not terrain.has_looked
    for i in range(first, last + 1):
        before, (_, place), way = trail[max(i - 1, 0)].place, trail[i], trail[i].way
        body = bodies[place.medium]
        wall = wall_at(trail, i, body)
        if wall and terrain.slope(place.x, place.y):  # He has stalled on it.
            wall = 0
        if i > first and not wall and min(place.x, before.x) > 0:
            is_new = way != trail[i - 1].way
            if hold != NO_JUMP and first + 2 < i < last - 1:
                body.note_step(before.speed, place.speed, way, True, 0.0, is_new)
            elif stands[i - first - 1 : i - first + 1].all() or is_blind:
                slope = terrain.slope(before.x, before.y)
                body.note_step(before.speed, place.speed, way, False, slope, is_new)
        if place.is_seen and before.is_seen:
            body.note_fall(min(place.fall, before.fall))
        # A hero who runs behind scenery is taken to keep his height.
        is_level &= abs(place.fall) < _RISING and abs(place.speed - before.speed) <= _RISING / 2
        is_placed = place.is_seen or is_level
        if is_placed:
            rows.append((place.x, place.y, stands[i - first], wall, place.is_seen))
        if rows and (i == last or not is_placed):
            mark_trail(terrain.cells, np.array(rows, FOOTPRINT), bodies[0].height)
            rows = []
    media = {step.place.medium for step in trail[first : last + 1]}
    if hold != NO_JUMP and "jump" in trail[first + 1].held and len(media) == 1:
        _learn_jump(bodies[media.pop()], terrain, trail[first : last + 1], hold)


def _learn_jump(body: Body, terrain: Terrain, steps: Sequence[Step], hold: int) -> None:
    start, *places = (step.place for step in steps)
    if len(places) < _KICK_STEPS + 2 or not all(step.place.is_seen for step in steps):
        return
    slope, physics = terrain.slope(start.x, start.y), body.physics
    if slope and places[1].fall < -_RISING:
        speed = start.speed
        for step in steps[1 : _KICK_STEPS + 1]:
            speed = next_speed(speed, step.way, physics.accelerations[1], physics.top_speed)
        level = physics.jump_falls[hold, : _KICK_STEPS + 2].sum()
        sinking = (places[_KICK_STEPS + 1].y - start.y - level) / (_KICK_STEPS + 2)
        sinking -= physics.lift * abs(start.speed)
        body.note_slope_jump(slope, start.speed, places[_KICK_STEPS - 1].speed - speed, sinking)
    elif abs(start.fall) < _RISING:
        body.note_jump(hold, _until_landing([place.y - start.y for place in places]), start.speed)


def _until_landing(heights: list[float]) -> list[float]:
    """Past its top, a jump falls ever faster, and a step in which it does not is the landing."""
    top = next(i for i, height in enumerate(heights) if height <= min(heights) + 1)
    if max(heights[top:]) < heights[top] + 2 * _RISING:
        return []  # He landed at once, perhaps on a slope or under a ceiling.
    for i in range(top + 2, len(heights)):
        fall, before = heights[i] - heights[i - 1], heights[i - 1] - heights[i - 2]
        if before > _RISING and fall < before:
            return heights[:i]
    return heights[:-1]


def wall_at(trail: Sequence[Step], i: int, body: Body) -> int:
    """The side on which a wall has stopped him, or 0."""
    step = trail[i]
    if i < _PUSHES or not step.way or abs(step.place.speed) > _STILL or step.place.x <= 0:
        return 0
    if step.way < 0 and step.place.is_at_left_edge:  # That is elsewhere in the next episode.
        return 0
    earlier = trail[i - _PUSHES + 1 : i]
    is_pushing = all(s.way == step.way and abs(s.place.speed) <= _STILL for s in earlier)
    was_fast = max(s.place.speed * step.way for s in earlier) > body.physics.top_speed / 4
    return step.way * (is_pushing or (was_fast and earlier[-1].way == step.way))


def learn_from_trials(
    bodies: Sequence[Body], player: Player, jumps: Sequence[str], last: int
) -> None:
    """From the episode's steps up to `last`, in which the buttons `jumps` were pressed by name."""
    trail = [
        step._replace(held=tuple("jump" if name in jumps else name for name in step.held))
        for step in player.trail
    ]
    if hero := player.tracker.hero:
        for body in bodies:
            body.height = 2 * hero.half_height
    first = next((i for i, step in enumerate(trail) if step.place.x), last)
    for i in range(first, last - TRIAL_STEPS + 1):
        if "jump" in trail[i + 1].held and "jump" not in trail[i].held:
            _learn_jump(
                bodies[trail[i].place.medium], player.terrain, trail[i : i + TRIAL_STEPS], FULL
            )
    if first < last:
        learn(bodies, player.terrain, trail, first, last, NO_JUMP)
    bodies[0].measure(is_due=True)
