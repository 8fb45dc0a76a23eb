"""The value of each state and move on the map, by value iteration on expected values.

A value is the x that the episode is expected to reach, less costs for its steps and for a death.
What a move is worth is a weighted mean of three things: its own results, its results in the
neighbouring states, and a hope, which is all that there is for a move that has never been tried.
"""

from collections.abc import Iterable, Sequence

from sonic_agents.algorithms.pathfinder.config import PathfinderParams
from sonic_agents.algorithms.pathfinder.level_map import LevelMap, Results, State

_HOPE_WEIGHT = 0.165  # In tries.
_NEIGHBOUR_TRIES = 3.4  # The most of one neighbour's tries that count.
_OWN_WEIGHT = (
    0.16  # How much further each of a move's own tries lightens the hope and the neighbours.
)
_NOVELTY = 50  # Moves tried in an area, by which the hope of new ground there has halved.
_PATIENCE = 55  # Moves tried in an area, by which the cost of a detour there has doubled.
_SUSPICION = 0.4  # The chance of dying that a hope allows for in the deadliest place.
_FIRST_PACE, _SLOWEST_PACE = 15.0, 3.0  # Pixels a step.
_SAME_DISTANCE = 200  # Pixels.
_FINISH_BONUS = 500  # Above any hope.


class Planner:
    def __init__(
        self,
        level_map: LevelMap,
        params: PathfinderParams,
        reluctance: Sequence[float],
        untimed_moves: int | None = None,
    ) -> None:
        self._untimed_moves = untimed_moves or len(params.moves)
        self._map, self._params, self._reluctance = level_map, params, reluctance
        self._route_values: dict[int, float] = {}  # By bin of x.
        self._step_cost = params.step_cost * _FIRST_PACE
        self._best_run = 0.0, 1  # The distance and the steps of the farthest, quickest episode.

    def measure_pace(self, distance: float, steps: int) -> None:
        """An episode got this far. Were a step to cost more than it gains, dying would pay."""
        farthest, its_steps = self._best_run
        is_quicker = distance * its_steps > farthest * steps
        if distance > farthest + _SAME_DISTANCE * (-1 if is_quicker else 1):
            self._best_run = distance, steps
            self._step_cost = self._params.step_cost * max(distance / steps, _SLOWEST_PACE)

    def update(self, state: State) -> list[float]:
        """Set the state's value from those of the states that it leads to. Returns each move's."""
        values = self._hopes(state)
        weights = dict.fromkeys(state.results, _HOPE_WEIGHT)
        for other, likeness in state.neighbours:
            for move, results in other.results.items():
                if move >= len(values):
                    continue
                weight = likeness * min(results.tries, _NEIGHBOUR_TRIES)
                weights[move] = total = weights.get(move, _HOPE_WEIGHT) + weight
                values[move] += (results.value - values[move]) * weight / total
        for move, results in state.results.items():
            results.value, tries = self._mean_result(results), results.tries
            weight = weights[move] / (1 + _OWN_WEIGHT * tries)
            values[move] += (results.value - values[move]) * tries / (tries + weight)
        state.value = max(values)
        return values

    def update_path(self, states: Sequence[State]) -> None:
        """Last first, so that what was learnt at its end reaches its start."""
        for state in dict.fromkeys(reversed(states)):
            self.update(state)
            self.update_route(state.cell[0])

    def sweep(self, columns: Iterable[int]) -> None:
        """Update every state in these bins of x, from right to left."""
        for column in sorted(columns, reverse=True) if self._params.planning else ():
            for state in self._map.columns.get(column, ()):
                self.update(state)
            self.update_route(column)

    def update_route(self, column: int) -> None:
        if states := self._map.route.get(column):
            total = sum(state.value * weight for state, weight in states.items())
            self._route_values[column] = total / sum(states.values())

    def best_route(self, state: State) -> list[State]:
        """From `state`, each best tried move and where it most often leads, with no state twice."""
        route = {state: None}
        while state.results:
            values = self.update(state)
            for move in sorted(state.results, key=values.__getitem__, reverse=True):
                arrivals = {s: w for s, w in state.results[move].arrivals.items() if s not in route}
                if arrivals or state.results[move].finishes:
                    break
            if not arrivals:
                break
            state = max(arrivals, key=arrivals.__getitem__)
            route[state] = None
        return list(route)

    def _mean_result(self, results: Results) -> float:
        params = self._params
        total = results.final_x - self._step_cost * results.steps
        total += (
            results.finishes * (params.hope + _FINISH_BONUS) - results.deaths * params.death_cost
        )
        for state, weight in results.arrivals.items():
            total += weight * (state.value if params.planning else state.x + params.hope)
        return total / results.tries

    def _hopes(self, state: State) -> list[float]:
        """An untried move may open new ground, or be a detour that comes back to the route."""
        params, x = self._params, state.x
        death = x - params.death_cost
        detour_cost = params.detour_cost * (1 + state.area.moves_tried / _PATIENCE)
        detour = self._route_values.get(state.cell[0], death) - detour_cost
        is_timed = state.cell[0] in self._map.timed_columns
        reluctances = list(self._reluctance[: None if is_timed else self._untimed_moves])
        for move, doubt in enumerate(state.doubts):
            reluctances[move] += params.prior_weight * doubt
        survival = 1 - state.sudden_deaths / (state.visits + 0.5)
        hopes = []
        for reluctance, (tried, danger) in zip(
            reluctances, self._map.prospects(state), strict=False
        ):
            new_ground = x + params.hope / (1 + tried / _NOVELTY)
            hope = (new_ground if new_ground > detour else detour) - reluctance
            hopes.append(death + (hope - death) * survival * (1 - _SUSPICION * danger))
        return hopes
