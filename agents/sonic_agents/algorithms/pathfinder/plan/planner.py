"""The best move from where the hero stands, with the values kept up to date as he plays."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sonic_agents.algorithms.pathfinder.config import PathfinderParams
from sonic_agents.algorithms.pathfinder.model.arcs import LONGEST_MOVE
from sonic_agents.algorithms.pathfinder.model.body import Physics
from sonic_agents.algorithms.pathfinder.model.forecast import NO_JUMP, Forecast, Start
from sonic_agents.algorithms.pathfinder.model.harm import forgive_hurts
from sonic_agents.algorithms.pathfinder.model.marks import forgive_deaths
from sonic_agents.algorithms.pathfinder.model.scene import EMPTY, Scene
from sonic_agents.algorithms.pathfinder.model.terrain import Terrain
from sonic_agents.algorithms.pathfinder.moves import Move
from sonic_agents.algorithms.pathfinder.plan.goals import Goals
from sonic_agents.algorithms.pathfinder.plan.graph import (
    FINISH,
    MOST_SPOTS,
    NOWHERE,
    SPEEDS,
    Model,
    area_of,
    foresee,
    link_of,
    mark_stale,
    new_graph,
    refresh,
    speed_index,
    spot_at,
)
from sonic_agents.algorithms.pathfinder.plan.lookahead import shares_kept
from sonic_agents.algorithms.pathfinder.plan.prizes import DETOUR, GAITS, HORIZON, new_novelty
from sonic_agents.algorithms.pathfinder.plan.tedium import Tedium
from sonic_agents.algorithms.pathfinder.plan.tries import forgive_tries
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
_GRUDGE, _FORGIVEN = 1500, 0.7  # Steps of a stall, and what each such spell leaves of his fears.
_AIMED = 0.2  # A move with less safety is made for what it has done before.
_SHUFFLE = 24  # Pixels.
_PASSING_TRY = 0.2  # What a move counts for in its area, if it is not made as a trial.
_WAITING_REPEAT = 0.1  # What a repeated move counts for, while a platform is in view.
_PROXY_STEPS = 12  # A move that cannot be foreseen is imagined as a run, to see if it meets a wall.


class Choice(NamedTuple):
    move: int
    start: Place
    forecast: Forecast
    area: int = 0  # In which it should end.
    link: int = 0
    is_trial: bool = False  # It was chosen for what it may find.
    value: float = 1.0
    counts_on_platform: bool = False


class Planner:
    def __init__(self, terrain: Terrain, params: PathfinderParams, most_moves: int) -> None:
        self.terrain, self._params = terrain, params
        self.graph = new_graph(most_moves, params.x_bin, params.y_bin)
        self.novelty = new_novelty(most_moves)
        self.goals = Goals(self.graph, self.novelty, self.terrain)
        self.tedium = Tedium(self.graph)
        self._values, self._scene = np.zeros((MOST_SPOTS, SPEEDS)), EMPTY
        self._repeats: defaultdict[tuple[int, int], float] = defaultdict(float)
        self._plans = 0
        self._lingering = 0.0, 0.0, 0.0  # The x and y near which he has made so many moves.
        self.drop_plan()

    def set_moves(self, moves: Sequence[Sequence[Move]], bodies: Sequence[Physics]) -> None:
        """Each is by medium."""
        faster = max(bodies, key=lambda physics: physics.top_speed)
        steps = [[m.steps if m.is_foreseen else _PROXY_STEPS for m in each] for each in moves]
        self.model = Model(
            self.terrain.kinds,
            self.terrain.cells.risks,
            (bodies[0], bodies[1]),
            faster,
            float(np.exp(-self._params.step_cost * faster.top_speed / HORIZON)),
            np.zeros((LONGEST_MOVE, 3)),
            np.array([[move.ways for move in each] for each in moves], np.int8),
            np.array([move.hold for move in moves[0]]),
            np.array(steps),
            np.array([move.is_foreseen for move in moves[0]]),
        )
        self.graph.spots["is_fresh"] = False
        self.drop_plan()

    def begin_episode(self) -> None:
        self.drop_plan()
        self.goals.begin_episode()
        self.tedium.begin_episode()

    def drop_plan(self) -> None:
        # The highest value that he has come to in this plan, and its state.
        self._peak: tuple[float, int, int] | None = None
        self._idle_moves = 0
        self._repeats.clear()

    def choose(self, place: Place, scene: Scene = EMPTY, is_ending: bool = False) -> Choice:
        spot, self._scene = spot_at(self.graph, place.x, place.y, True), scene
        if self.goals.update(is_ending):
            if is_ending:  # The best place is now worth staying in.
                self.tedium.ease(kept=0.0)
            self.drop_plan()
        values, prizes, edges = self._values_by_a_good_plan(spot, place)
        worths = np.maximum(values, prizes)
        if not is_ending:
            worths *= self._restlessness(place, edges["x"])
        if not scene.is_empty:
            known = self.graph, self.model, self.novelty.trusts, self._values
            worths *= shares_kept(*known, scene, start_at(place), worths)
        move = int(worths.argmax())
        is_trial, edge = bool(prizes[move] > values[move]), edges[move]
        speed = round(speed_index(self.model.physics, place.speed))
        self._peak = max(self._peak or (0.0, NOWHERE, 0), (values[move], spot, speed))
        self._repeats[spot, move] += self._repeat_weight
        if is_trial:
            self.drop_plan()
        self.novelty.area_tries[edge["area"]] += 1 if is_trial else _PASSING_TRY
        self.novelty.tries[edge["area"], GAITS[edge["impact"]], move] += 1
        forecast, value = self.propose(move, place, scene).forecast, max(values[move], prizes[move])
        is_aimed = len(scene.platforms) > 0 and forecast.is_timed and forecast.safety > _AIMED
        return Choice(move, place, forecast, edge["area"], edge["link"], is_trial, value, is_aimed)

    def impose(self, move: int, place: Place, scene: Scene = EMPTY) -> Choice:
        """A move that is made whatever its value."""
        self.drop_plan()
        return self.propose(move, place, scene)

    def propose(self, move: int, place: Place, scene: Scene = EMPTY) -> Choice:
        """The same, for a move that may not be made, or that should leave him near."""
        end = foresee(self.model, scene.platforms, False, move, start_at(place))
        return Choice(move, place, end, area_of(end.x, end.y), link_of(place.x, place.y, end))

    def visit(self, places: Sequence[Place]) -> int:
        """Take the prizes along a move. Returns how many spots were on new ground."""
        stalled = self.goals.stalled_steps
        front = self.goals.front
        new, best = self.goals.visit(places)
        if not self.goals.is_ending:
            self.tedium.note_move(*places[0][:2], len(places) - 1, len(self._scene.platforms) > 0)
        if self.goals.front > front:
            self.tedium.ease()
        if self.goals.stalled_steps // _GRUDGE > stalled // _GRUDGE:
            self.forgive(_FORGIVEN)
        if self._peak and best > _SHORTFALL * self._peak[0] and self.goals.is_curious:
            self.drop_plan()
        return new

    def forgive(self, share: float) -> None:
        """His failures, and his deaths other than in pits, keep only this share of their weight."""
        graph, count = self.graph, self.graph.size[0]
        forgive_deaths(self.terrain.cells, share)
        forgive_hurts(self.terrain.cells, share)
        forgive_tries(graph, share)
        self.novelty.trusts[:] = 1 - (1 - self.novelty.trusts) * share
        for name in ("missed", "letdowns", "tedium"):
            graph.spots[name][:count] *= share
        self.drop_plan()

    @property
    def _repeat_weight(self) -> float:
        return _WAITING_REPEAT if len(self._scene.platforms) else 1

    def _restlessness(self, place: Place, ends: np.ndarray) -> np.ndarray:
        """A state's value is that of its middle, which he could shuffle for ever to find.

        Each move that he makes in one place therefore marks down those that would leave him there.
        """
        x, y, moves = self._lingering
        if max(abs(place.x - x), abs(place.y - y)) > _SHUFFLE:
            x, y, moves = place.x, place.y, 0
        self._lingering = x, y, moves + self._repeat_weight
        is_shuffle = (np.abs(ends - x) <= _SHUFFLE) & (self.model.holds == NO_JUMP)
        cost = self._params.repeat_cost * max(0, moves - 1) / HORIZON
        shares: np.ndarray = np.exp(-cost * is_shuffle * self.model.is_foreseen)
        return shares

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
            if is_near and not self.goals.is_ending:
                self.goals.note_letdown(x, y, self._repeat_weight)
        self._plan(spot, place)
        return self._move_values(spot, place)

    def _move_values(self, spot: int, place: Place) -> tuple[np.ndarray, ...]:
        worth = self.goals.worth_at(place.x) * self.goals.is_curious
        known = self.graph, self.model, self.novelty, self._values
        values, prizes, edges = move_values(*known, worth, start_at(place), self._scene.platforms)
        for move in range(len(values)):
            if count := self._repeats.get((spot, move)):
                values[move] *= np.exp(-self._params.repeat_cost * count / HORIZON)
        return values, prizes, edges

    def _plan(self, here: int, place: Place) -> None:
        """First for what is near. What is farther back matters only if nothing near is as good."""
        graph, goals, values, moves = self.graph, self.goals, self._values, len(self.model.holds)
        mark_stale(graph, self.terrain.cells.changed)
        self._peak, self._idle_moves, self._plans = None, 0, self._plans + 1
        x, is_stalled = place.x, goals.stalled_steps > _STALLED
        ranges: tuple[float, ...] = (_FAR,) if is_stalled else (_NEAR, _FAR)
        if goals.needs_key:
            ranges = (2 * DETOUR,)
        for back in ranges:
            period = _STALLED_PERIOD if is_stalled else 1
            order = refresh(
                graph, self.model, x - back, (float(x), float(place.y)), self._plans, period
            )
            prizes, worths = goals.prizes(order)
            values[: len(prizes)] = 0
            values[FINISH] = goals.finish_prize()
            start_values(graph, self.novelty, moves, order, prizes, worths, values)
            if self._params.planning:
                iterate(graph, moves, order, values, self.novelty.trusts, here)
            if values[here].max() > goals.worth_at(x - _NEAR) / 2:
                break


def start_at(place: Place) -> Start:
    return Start(float(place.x), float(place.y), float(place.speed))
