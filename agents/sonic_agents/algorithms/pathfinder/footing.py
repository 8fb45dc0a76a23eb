"""Whether the hero is on the ground, from his heights. Those are rough, since his pose changes."""

from collections.abc import Sequence

from sonic_agents.algorithms.pathfinder.sight.tracker import Place

STEADY_STEPS = 8
_NOISE = 3  # Pixels a step.
_STEEPEST = 0.75  # The slope of what still counts as a floor.
_SLOWED = 0.6  # A fall that slows to this share of its speed has met the ground.


def is_steady(places: Sequence[Place], has_floor: bool) -> bool:
    """Whether gravity has had no hold on him over the last of these steps.

    Without a floor on the map it takes longer to tell, since the top of a slow jump is level too.
    """
    count = STEADY_STEPS // 2 if has_floor else STEADY_STEPS
    falls = [place.fall for place in places[-count:] if place.is_seen and _is_level(place)]
    if len(falls) < count:
        return False
    change = (sum(falls[count // 2 :]) - sum(falls[: count // 2])) / (count // 2)
    return abs(change) < _NOISE / 2 and max(falls) - min(falls) < 2 * _NOISE


def has_landed(
    before: Place, place: Place, has_floor: bool, gravity: float, is_jumping: bool
) -> bool:
    """`has_floor` is whether the map has one under his feet."""
    if before.fall > 2 * _NOISE and place.fall < _SLOWED * before.fall:
        return place.fall > -_NOISE or (has_floor and _is_level(place))  # Or he has bounced.
    if is_jumping and place.fall < -_NOISE:
        return False
    is_held_up = place.fall - before.fall < gravity / 2 or abs(place.fall) < _NOISE
    return has_floor and is_held_up and _is_level(place)


def _is_level(place: Place) -> bool:
    return abs(place.fall) <= _STEEPEST * abs(place.speed) + _NOISE
