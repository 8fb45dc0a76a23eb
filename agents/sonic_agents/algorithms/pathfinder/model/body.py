"""How the hero runs and jumps, measured from his own steps. Speeds are in pixels a step."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import lean
from sonic_agents.algorithms.pathfinder.model.arcs import (
    Jump,
    falls_of,
    gravity_of,
    lift_of,
    lowered,
    typical_arc,
)
from sonic_agents.algorithms.pathfinder.model.top_speed import TopSpeed

SHORT, MEDIUM, FULL = HOLDS = range(3)  # How long a jump's button is held.
_ALONG, _AGAINST, _RELEASED = range(3)  # The pad's direction, beside the hero's.
_SAMPLES, _JUMPS = 400, 41  # That are kept of each kind.
_FEWEST_STEPS = 40  # After which a second body is believed.
# A speed is a step's mean, so only this share of a new push shows in its first step.
FIRST_PUSH = 0.6
_OUTLIER = 0.25  # Of the top speed. A larger error is a wall's or an enemy's doing.
_GROWTH = 1.3  # It measures again when it has so many times the steps, or a new kind of jump.
_FASTER = 1.15  # It does so too, when his top speed has grown by this factor.
_GUESSED_SIZES = 0.7, 0.85, 1.0  # By hold, of a jump that has not been measured.
_LEAST_RISE = 6  # Pixels.

_Change = tuple[float, float, float]  # His speed before and after a step, and its share of a push.


class Physics(NamedTuple):
    top_speed: float
    accelerations: np.ndarray  # (on the ground or in the air, along or against or released)
    jump_falls: np.ndarray  # (holds, steps): how far he sinks in each step of a jump.
    gravity: float
    fastest_fall: float
    height: float
    # What a slope of 1 adds: to his speed in each step on it, to his speed as he jumps from it,
    # and to his fall in that jump for each unit of his speed.
    slope_pull: float
    slope_kick: float
    slope_carry: float
    lift: float = 0.0  # What each unit of his speed adds to his fall in any jump.


@lean
def next_speed(speed: float, way: int, accelerations: np.ndarray, top_speed: float) -> float:
    """`way` is the pad's direction: -1, 0 or 1."""
    if not way:
        return np.sign(speed) * max(0.0, abs(speed) - accelerations[_RELEASED])
    along = speed * way
    if along < 0:
        turned = along + accelerations[_AGAINST]
        return way * min(turned, accelerations[_ALONG], top_speed)
    return way * max(along, min(along + accelerations[_ALONG], top_speed))


class Body:
    """Until he has been measured, he is taken to be slow and to jump a little."""

    def __init__(self) -> None:
        self._jumps = [list[Jump]() for _ in HOLDS]
        self._pulls, self._kicks, self._carries = (
            deque[tuple[float, float]](maxlen=_SAMPLES) for _ in range(3)
        )
        self._fastest_fall, self.height = 0.0, 24.0
        self.physics: Physics
        self.forget_runs()
        self.measure()

    def forget_runs(self) -> None:
        self._runs = [[deque[_Change](maxlen=_SAMPLES) for _ in range(3)] for _ in "ga"]
        self._top, self._steps, self._measured_at = TopSpeed(), 0, 0

    def note_step(
        self,
        before: float,
        after: float,
        way: int,
        is_in_air: bool,
        slope: float = 0.0,
        is_new_push: bool = False,
    ) -> None:
        self._steps += 1
        physics = self.physics
        if slope:
            level = next_speed(before, way, physics.accelerations[0], physics.top_speed)
            self._pulls.append((slope, after - level))
            return
        sign = way or np.sign(before)
        relation = _RELEASED if not way else _AGAINST if before * way < 0 else _ALONG
        is_cruising = relation == _ALONG and before * sign >= 0.9 * self.physics.top_speed
        if (before or after) and not is_cruising:
            push = FIRST_PUSH if is_new_push else 1.0
            self._runs[is_in_air][relation].append((before * sign, after * sign, push))
        if relation == _ALONG and after * sign > 0 and not is_new_push:
            self._top.note(before * sign, after * sign, is_in_air)

    def note_slope_jump(self, slope: float, speed: float, kick: float, sinking: float) -> None:
        """`kick` is the speed that he gained, and `sinking` the fall, beyond a level jump's."""
        self._kicks.append((slope, kick))
        self._carries.append((slope * speed, sinking))

    def note_jump(self, hold: int, heights: Sequence[float], speed: float = 0.0) -> None:
        # Later ones are left out, or a long stay under one ceiling would change his body.
        if heights and min(heights) < -_LEAST_RISE and len(self._jumps[hold]) < _JUMPS:
            self._jumps[hold].append(Jump(heights, abs(speed)))
            if len(self._jumps[hold]) in (1, 3):
                self._measured_at = 0

    def note_fall(self, fall: float) -> None:
        self._fastest_fall = max(self._fastest_fall, fall)

    def measure(self, is_due: bool = False) -> bool:
        """Update `physics`, if enough is new. Returns whether it did."""
        top = self._top.estimate()
        is_due = is_due or self._steps >= _GROWTH * self._measured_at
        if not (is_due or top > _FASTER * self.physics.top_speed):
            return False
        self._measured_at = max(self._steps, 1)
        accelerations = np.zeros((2, 3))
        for relation in range(3):
            ground, air = (runs[relation] for runs in self._runs)
            for found, samples in zip(accelerations, (ground or air, air or ground), strict=True):
                found[relation] = _acceleration(samples, relation, top, found[_ALONG])
        lift = lift_of(self._jumps[FULL])
        arcs = [typical_arc(self._jumps[hold], lift) for hold in HOLDS]
        full = arcs[FULL] or [-12.0, -22.0, -30.0, -34.0, -36.0, -34.0, -30.0, -22.0, -12.0]
        gravity = gravity_of(full)
        fastest = float(max(self._fastest_fall, -min(np.diff([0, *full]))))
        arcs = [arc or lowered(full, _GUESSED_SIZES[hold]) for hold, arc in enumerate(arcs)]
        falls = np.array([falls_of(arc, gravity, fastest) for arc in arcs])
        pull, kick, carry = map(_ratio, (self._pulls, self._kicks, self._carries))
        self.physics = Physics(
            float(top),
            accelerations,
            falls,
            float(gravity),
            fastest,
            self.height,
            pull,
            kick,
            carry,
            lift,
        )
        return True

    @property
    def is_known(self) -> bool:
        return bool(self._jumps[FULL]) and self._steps >= _FEWEST_STEPS

    def air_steps(self, hold: int) -> int:
        """Of a jump on level ground."""
        return int(np.argmax(self.physics.jump_falls[hold].cumsum() >= 0)) + 1

    def rising_steps(self) -> int:
        falls = self.physics.jump_falls[FULL] + self.physics.lift * self.physics.top_speed
        return int(falls.cumsum().argmin()) + 1

    def run_up_steps(self) -> float:
        return float(self.physics.top_speed / self.physics.accelerations[0, _ALONG])

    def head_start(self, speed: float) -> float:
        """The pixels that this speed is worth, beside a run to the right from a standstill."""
        top, acceleration = self.physics.top_speed, self.physics.accelerations[0, _ALONG]
        lacking = top - min(max(speed, 0), top)
        return float((top**2 - lacking**2) / (2 * acceleration))


def believed(bodies: Sequence[Body]) -> list[Body]:
    """The first stands in for the second, until that is known."""
    return [body if body.is_known else bodies[0] for body in bodies]


def _acceleration(samples: Sequence[_Change], relation: int, top: float, along: float) -> float:
    """The one that explains most of the changes of speed."""
    usual = along or top / 4
    if not samples:
        return usual
    before, after, push = np.array(samples).T
    candidates = top * np.geomspace(0.002 if relation == _RELEASED else 0.015, 2, 50)[:, None]
    expected = {
        _ALONG: np.minimum(before + candidates, top),
        _AGAINST: np.minimum(before + candidates, min(along, top)),
        _RELEASED: np.maximum(before - candidates, 0),
    }[relation]
    expected = before + push * (expected - before)
    errors = np.minimum(np.abs(expected - after), max(_OUTLIER * top, 2)) ** 2
    oddness = np.log(candidates[:, 0] / usual) ** 2 / 2  # It decides where the steps do not.
    return float(candidates[(errors.sum(1) + oddness).argmin(), 0])


def _ratio(pairs: Sequence[tuple[float, float]]) -> float:
    """The median of effect over cause, in which a large cause counts for more."""
    causes, effects = np.array([(1.0, 0.0), *(pair for pair in pairs if pair[0])]).T
    order = np.argsort(ratios := effects / causes)
    weights = np.abs(causes[order]).cumsum()
    return float(ratios[order][weights.searchsorted(weights[-1] / 2)])
