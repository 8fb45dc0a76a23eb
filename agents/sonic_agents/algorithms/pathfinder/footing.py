"""Whether the hero is on the ground, from his heights. Those are rough, since his pose changes."""

from collections.abc import Sequence

from sonic_agents.algorithms.pathfinder.sight.tracker import Place

STEADY_STEPS, LONGEST_STEADY = 8, 14  # The second is for a gravity below `_FLOATY`.
_FLOATY = 2
_NOISE = 3  # Pixels a step.
_STEEPEST = 0.75  # The slope of what still counts as a floor.
_SLOWED = 0.6  # A fall that slows to this share of its speed has met the ground.


def is_steady(places: Sequence[Place], has_floor: bool, gravity: float) -> bool:
    """Whether gravity has had no hold on him over the last of these steps.

    Without a floor on the map it takes longer to tell, since the top of a slow jump is level too.
    """
    count = STEADY_STEPS // 2 if has_floor else STEADY_STEPS
    if not has_floor and 0 < gravity < _FLOATY:
        count = LONGEST_STEADY
    falls = [place.fall for place in places[-count:] if place.is_seen and _is_level(place)]
    if len(falls) < count:
        return False
    change = (sum(falls[count // 2 :]) - sum(falls[: count // 2])) / (count // 2)
    return (
        abs(change) < min(_NOISE / 2, gravity * count / 4 or _NOISE)
        and max(falls) - min(falls) < 2 * _NOISE
    )


def has_landed(
    before: Place, place: Place, has_floor: bool, gravity: float, is_jumping: bool
) -> bool:
    """`has_floor` is whether the map has one under his feet."""
    has_slowed = place.fall < min(_SLOWED * before.fall, before.fall - 2 * _NOISE * (not has_floor))
    if before.fall > 2 * _NOISE and has_slowed:
        return place.fall > -_NOISE or (has_floor and _is_level(place))  # Or he has bounced.
    if is_jumping and place.fall < -_NOISE:
        return False
    is_held_up = place.fall - before.fall < gravity / 2 or abs(place.fall) < _NOISE
    return has_floor and is_held_up and _is_level(place)


def _is_level(place: Place) -> bool:
    return abs(place.fall) <= _STEEPEST * abs(place.speed) + _NOISE
