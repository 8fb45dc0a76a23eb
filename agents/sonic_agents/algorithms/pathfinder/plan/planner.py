"""The best move from where the hero stands, with the values kept up to date as he plays."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sonic_agents.algorithms.pathfinder.config import PathfinderParams
from sonic_agents.algorithms.pathfinder.model.body import Physics
from sonic_agents.algorithms.pathfinder.model.forecast import Forecast
from sonic_agents.algorithms.pathfinder.model.platforms import NONE, Platforms
from sonic_agents.algorithms.pathfinder.moves import Move
from sonic_agents.algorithms.pathfinder.plan.goals import Goals
from sonic_agents.algorithms.pathfinder.plan.graph import (
    FINISH,
    MOST_SPOTS,
    NOWHERE,
    SPEEDS,
    Model,
    foresee,
    mark_stale,
    new_graph,
    refresh,
    speed_index,
    spot_at,
)
from sonic_agents.algorithms.pathfinder.plan.prizes import GAITS, HORIZON, new_novelty
from sonic_agents.algorithms.pathfinder.plan.values import (
    goal_of,
    iterate,
    move_values,
    start_values,
)
from sonic_agents.algorithms.pathfinder.sight.tracker import Place

_NEAR, _FAR = 300, 2000  # Pixels to the left of the hero, from which it plans.
_SHORTFALL = 0.7  # It plans again if the best move has less than this share of the plan's value,
_IDLE_MOVES = 6  # or if so many moves have not raised that value.
_STALLED, _STALLED_PERIOD = 400, 3  # After so many steps, a forecast is renewed in fewer plans.
_HOPELESS = 0.001  # The chance of getting to a key, below which it is given up.
_PASSING_TRY = 0.2  # What a move counts for in its area, if it is not made as a trial.
_WAITING_REPEAT = 0.1  # What a repeated move counts for, while a platform is in view.
_PROXY_STEPS = 8  # A move that cannot be foreseen is imagined as a run, to see if it meets a wall.


class Choice(NamedTuple):
    move: int
    start: Place
    forecast: Forecast
    area: int = 0  # In which it should end.
    link: int = 0
    is_trial: bool = False  # It was chosen for what it may find.
    value: float = 1.0


class Planner:
    def __init__(self, platforms: Platforms, params: PathfinderParams, most_moves: int) -> None:
        self.terrain, self._platforms, self._params = platforms.terrain, platforms, params
        self.graph = new_graph(most_moves, params.x_bin, params.y_bin)
        self.novelty = new_novelty(most_moves)
        self.goals = Goals(self.graph, self.novelty, self.terrain)
        self._values, self._futures = np.zeros((MOST_SPOTS, SPEEDS)), NONE
        self._repeats: defaultdict[tuple[int, int], float] = defaultdict(float)
        self._repeat_cost, self._plans = params.repeat_cost, 0
        self.drop_plan()

    def set_moves(self, moves: Sequence[Move], physics: Physics) -> None:
        self.model = Model(
            self.terrain.kinds,
            self.terrain.cells.risks,
            physics,
            float(np.exp(-self._params.step_cost * physics.top_speed / HORIZON)),
            np.array([move.ways for move in moves], np.int8),
            np.array([move.hold for move in moves]),
            np.array([move.steps if move.is_foreseen else _PROXY_STEPS for move in moves]),
            np.array([move.is_foreseen for move in moves]),
        )
        self.graph.spots["is_fresh"] = False
        self.drop_plan()

    def drop_plan(self) -> None:
        # The highest value that he has come to in this plan, and its state.
        self._peak: tuple[float, int, int] | None = None
        self._idle_moves = 0
        self._repeats.clear()

    def choose(self, place: Place, is_ending: bool = False) -> Choice:
        spot, self._futures = spot_at(self.graph, place.x, place.y, True), self._platforms.futures()
        if self.goals.update(is_ending):
            self.drop_plan()
        values, prizes, edges = self._values_by_a_good_plan(spot, place)
        move = int(np.maximum(values, prizes).argmax())
        is_trial, edge = bool(prizes[move] > values[move]), edges[move]
        speed = round(speed_index(self.model.physics, place.speed))
        self._peak = max(self._peak or (0.0, NOWHERE, 0), (values[move], spot, speed))
        self._repeats[spot, move] += _WAITING_REPEAT if len(self._futures) else 1
        if is_trial:
            self.drop_plan()
        self.novelty.area_tries[edge["area"]] += 1 if is_trial else _PASSING_TRY
        self.novelty.tries[edge["area"], GAITS[edge["impact"]], move] += 1
        forecast, value = self._foresee(move, place), max(values[move], prizes[move])
        return Choice(move, place, forecast, edge["area"], edge["link"], is_trial, value)

    def impose(self, move: int, place: Place) -> Choice:
        """A move that is made whatever its value."""
        self.drop_plan()
        return Choice(move, place, self._foresee(move, place))

    def visit(self, places: Sequence[Place]) -> int:
        """Take the prizes along a move. Returns how many spots were on new ground."""
        new, best = self.goals.visit(places)
        if self._peak and best > _SHORTFALL * self._peak[0] and self.goals.is_curious:
            self.drop_plan()
        return new

    def _foresee(self, move: int, place: Place) -> Forecast:
        return foresee(self.model, self._futures, False, move, place.x, place.y, place.speed)

    def _values_by_a_good_plan(self, spot: int, place: Place) -> tuple[np.ndarray, ...]:
        """It keeps its plan for as long as that leads to higher values."""
        if self._peak:
            peak, *state = self._peak
            values, prizes, edges = self._move_values(spot, place)
            self._idle_moves = 0 if values.max() > peak else self._idle_moves + 1
            best = max(values.max(), prizes.max())
            if self._idle_moves < _IDLE_MOVES and best >= _SHORTFALL * peak:
                return values, prizes, edges
            goal = goal_of(self.graph, len(values), self._values, self.novelty.trusts, *state)
            x, y = self.graph.spots[goal][["x", "y"]]
            is_near = goal > FINISH and abs(x - place.x) < _NEAR
            if is_near and self.goals.is_curious and not len(self._futures):
                self.goals.note_letdown(x, y)
        self._plan(spot, place)
        return self._move_values(spot, place)

    def _move_values(self, spot: int, place: Place) -> tuple[np.ndarray, ...]:
        worth = self.goals.worth_at(place.x) * self.goals.is_curious
        values, prizes, edges = move_values(
            self.graph, self.model, self.novelty, self._values, worth, place[:3], self._futures
        )
        for move in range(len(values)):
            if count := self._repeats.get((spot, move)):
                values[move] *= np.exp(-self._repeat_cost * count / HORIZON)
        return values, prizes, edges

    def _plan(self, here: int, place: Place) -> None:
        """First for what is near. What is farther back matters only if nothing near is as good."""
        graph, goals, values, moves = self.graph, self.goals, self._values, len(self.model.holds)
        mark_stale(graph, self.terrain.cells.changed)
        self._peak, self._idle_moves, self._plans = None, 0, self._plans + 1
        x, is_stalled = place.x, goals.stalled_steps > _STALLED
        ranges: tuple[float, ...] = (_FAR,) if is_stalled else (_NEAR, _FAR)
        if goals.key != NOWHERE:
            ranges = (max(_FAR, x - graph.spots["x"][goals.key] + _NEAR),)
        for back in ranges:
            period = _STALLED_PERIOD if is_stalled else 1
            order = refresh(
                graph, self.model, x - back, (float(x), float(place.y)), self._plans, period
            )
            prizes = goals.prizes(order)
            values[: len(prizes)] = 0
            values[FINISH] = goals.finish_prize()
            worths = goals.worths[: len(prizes)] * goals.is_curious
            start_values(graph, self.novelty, moves, order, prizes, worths, values)
            if self._params.planning:
                iterate(graph, moves, order, values, self.novelty.trusts, here)
            if values[here].max() > goals.worth_at(x - _NEAR) / 2:
                break
        if goals.key != NOWHERE and values[here].max() < _HOPELESS * goals.worths[goals.key]:
            goals.locks.give_up(goals.key)
