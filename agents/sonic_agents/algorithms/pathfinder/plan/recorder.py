"""Comparing where a move has led with its forecast."""

from collections.abc import Sequence

import numpy as np

from sonic_agents.algorithms.pathfinder.model.forecast import IS_STOPPED, IS_UNKNOWN
from sonic_agents.algorithms.pathfinder.plan.graph import (
    DEATH,
    FINISH,
    LINKS,
    SAME_FLOOR,
    SPEEDS,
    speed_index,
    spot_at,
)
from sonic_agents.algorithms.pathfinder.plan.planner import Choice, Planner
from sonic_agents.algorithms.pathfinder.plan.tries import BLIND, FORESEEN, SURPRISING, record_try
from sonic_agents.algorithms.pathfinder.sight.tracker import Place

_SLACK, _SLACK_SHARE = 14, 0.1  # Pixels, and of the move's length, by which its x may be out.
_LENIENCY = 1.3  # A link's trust is this times the share of its forecasts that came true.
_DISTRUST = 0.35  # The share of its trust that a spot loses when it is missed.
_ROUGHLY = 2  # Times that slack, within which it has at least come to the right floor.
_PAST = 48  # Pixels.
# Another try would be at another moment, so these count for little.
_TIMED, _BY_A_THING = 0.1, 0.15
_FATAL_TRIES = 12  # A leap into the unknown that kills counts as so many tries of its area.


class Recorder:
    def __init__(self, planner: Planner, memory: float) -> None:
        self._planner, self._memory = planner, memory
        self._links = np.zeros((LINKS, 2))  # The forecasts that came true, and those that did not.

    def arrival(self, choice: Choice, end: Place, steps: int) -> None:
        expected, planner = choice.forecast, self._planner
        error = abs(end.x - expected.x) / (_SLACK + _SLACK_SHARE * abs(expected.x - choice.start.x))
        is_near = error < _ROUGHLY and abs(end.y - expected.y) < SAME_FLOOR
        speed, foreseen = (speed_index(planner.model.physics, at.speed) for at in (end, expected))
        is_exact = self._judge_aim(choice, is_near) and error < 1 and abs(speed - foreseen) < 1
        self._record(choice, self._state(end), steps, is_foreseen=is_exact)

    def charge(self, choice: Choice, places: Sequence[Place], end: Place) -> None:
        """A run that has carried him past a wall would have, from anywhere on its way there."""
        expected, model = choice.forecast, self._planner.model
        if not (self._planner.novelty.is_run[choice.move] and expected.ending == IS_STOPPED):
            return
        if max(abs(end.x - expected.x), abs(end.y - expected.y)) > _PAST:
            state = self._state(end)
            for step in range(2, min(expected.steps, len(places)), 2):
                if (expected.x - places[step].x) * model.ways[0, choice.move, 0] > _SLACK:
                    self._record(choice._replace(start=places[step]), state, len(places) - step)

    def death(self, choice: Choice, is_by_a_thing: bool = False) -> None:
        if is_by_a_thing:
            self._record(choice, DEATH * SPEEDS, 0, _BY_A_THING)
            return
        self._record(choice, DEATH * SPEEDS, 0)
        self._judge_aim(choice, False)
        if choice.forecast.ending == IS_UNKNOWN:
            self._planner.novelty.area_tries[choice.area] += _FATAL_TRIES

    def finish(self, choice: Choice, x: float, steps: int) -> None:
        self._record(choice, FINISH * SPEEDS, steps)
        self._planner.goals.finish_x = x

    def _state(self, place: Place) -> int:
        speed = round(speed_index(self._planner.model.physics, place.speed))
        return spot_at(self._planner.graph, place.x, place.y, True) * SPEEDS + speed

    def _record(
        self, choice: Choice, state: int, steps: int, weight: float = 1.0, is_foreseen: bool = False
    ) -> None:
        if choice.counts_on_platform:
            weight *= _TIMED
        (x, y, speed, *_), model = choice.start, self._planner.model
        index, gain = speed_index(model.physics, speed), model.discount**steps
        is_blind = choice.forecast.ending == IS_UNKNOWN or not model.is_foreseen[choice.move]
        outcome = BLIND if is_blind else SURPRISING
        result = state, FORESEEN if is_foreseen else outcome, gain
        record_try(self._planner.graph, choice.move, x, y, index, *result, self._memory, weight)

    def _judge_aim(self, choice: Choice, is_reached: bool) -> bool:
        """Returns whether the move was aimed at a spot, and reached it.

        A wrong map makes many forecasts wrong alike, so all of a link's are doubted together.
        """
        planner, expected = self._planner, choice.forecast
        if not planner.model.is_foreseen[choice.move] or expected.ending == IS_UNKNOWN:
            return False
        if choice.counts_on_platform:
            return False
        counts = self._links[choice.link]
        counts[:] = counts * self._memory + (is_reached, not is_reached)
        planner.novelty.trusts[choice.link] = min(
            1.0, _LENIENCY * (counts[0] + 0.5) / (counts.sum() + 0.5)
        )
        for bins in (-2, -1, 0, 1, 2):
            spot = spot_at(
                planner.graph, expected.x + bins * planner.graph.x_bin, expected.y, False
            )
            nearness, trust = 1 / (1 + abs(bins)), planner.novelty.trusts[LINKS + spot]
            planner.graph.spots["missed"][spot] += nearness * (not is_reached)
            change = 1 - trust if is_reached else -_DISTRUST * trust
            planner.novelty.trusts[LINKS + spot] += nearness * change
        return is_reached
