"""What is known of a level: the states that the hero has been in, and where each move has led."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sonic_agents.algorithms.pathfinder.config import PathfinderParams
from sonic_agents.algorithms.pathfinder.senses import Place

Cell = tuple[int, int, int]  # Bins of x, y and speed.

_LIKENESS = (0.33, 0.1, 0.27)  # Of two states that are one bin apart in x, in y, or in speed.
_HAZARD_BIN, _HAZARD_SPREAD = 12, 24  # Pixels. A death casts suspicion about this far to each side.
_SUDDEN_STEPS = 2  # A death as soon as this would have come whatever the move.
_RUNNING = 10  # Pixels a step.
_ROUTE_MEMORY = 0.8
_TIMED_PERIL, _TIMED_PIXELS = 8, 500  # After so many deaths, timed moves are tried this far before.
_FORGOTTEN = 0.01  # A weight that is no longer worth keeping.


@dataclass(eq=False, slots=True)
class Area:
    """Two bins of x and one of y, at any speed."""

    moves_tried: int = 0


@dataclass(eq=False, slots=True)
class State:
    cell: Cell
    x: float
    area: Area
    value: float = 0.0
    results: "dict[int, Results]" = field(default_factory=dict)  # By move.
    neighbours: "list[tuple[State, float]]" = field(default_factory=list)  # With their likeness.
    doubts: Sequence[float] = ()  # A prior's, by move, from 0 to 1.
    visits: int = 0
    sudden_deaths: float = 0.0


@dataclass(eq=False, slots=True)
class Results:
    """What one move has led to from one state. These are sums, in which old tries fade."""

    tries: float = 0.0
    steps: float = 0.0
    arrivals: dict[State, float] = field(default_factory=dict)
    deaths: float = 0.0
    finishes: float = 0.0
    final_x: float = 0.0  # Over the deaths and the finishes.
    fewest_steps: int = 0  # Of any try that arrived.
    value: float = 0.0


@dataclass(slots=True)
class Try:
    """One move, as it was played."""

    state: State
    move: int
    start: int  # The step of the episode.
    steps: int
    distance: int  # To the right.
    end: Place
    waited: int = 0  # Of `steps`, for its moment. Those are free, or dying would cost less.
    arrival: State | None = None  # None if the episode ended.


class LevelMap:
    """Attributes:
    columns: the states, by their bin of x.
    route: for each bin of x, the states in which recent episodes first got that far.
    deaths: how many there have been at each (x, y), in bins.
    timed_columns: the bins of x before a place so deadly that the moment may be what matters.
    """

    def __init__(self, params: PathfinderParams, move_count: int) -> None:
        self.columns: dict[int, list[State]] = {}
        self.route: dict[int, dict[State, float]] = {}
        self.deaths: Counter[tuple[int, int]] = Counter()
        self.timed_columns: set[int] = set()
        self._params = params
        self._states: dict[Cell, State] = {}
        self._areas: dict[tuple[int, int], Area] = {}
        self._peril: dict[int, float] = {}
        self._safety: Counter[int] = Counter()
        # For going left, standing and running: each move's summed distances, and their number.
        self._distances = [[[0.0, 0.0] for _ in range(move_count)] for _ in range(3)]
        self._reaches = [[0.0] * move_count for _ in range(3)]

    def cell_of(self, place: Place) -> Cell:
        params = self._params
        x, y = math.floor(place.x / params.x_bin), round(place.y / params.y_bin)
        return x, y, round(place.speed / params.speed_bin)

    def find(self, cell: Cell) -> State | None:
        return self._states.get(cell)

    def add(self, cell: Cell) -> State:
        area = self._areas.setdefault((cell[0] // 2, cell[1]), Area())
        state = self._states[cell] = State(cell, (cell[0] + 0.5) * self._params.x_bin, area)
        self.columns.setdefault(cell[0], []).append(state)
        for axis, likeness in enumerate(_LIKENESS):
            for change in (-1, 1):
                x, y, speed = (n + change * (index == axis) for index, n in enumerate(cell))
                if other := self._states.get((x, y, speed)):
                    state.neighbours.append((other, likeness))
                    other.neighbours.append((state, likeness))
        return state

    def extend_route(self, column: int, state: State) -> None:
        """This episode first got as far as `column` in `state`."""
        self.route[column] = _faded(self.route.get(column, {}), _ROUTE_MEMORY, state)

    def record(self, played: Try, is_finish: bool = False) -> None:
        state, memory = played.state, self._params.memory
        if played.move not in state.results:
            state.results[played.move] = Results()
            state.area.moves_tried += 1
        state.visits += 1
        results = state.results[played.move]
        results.arrivals = _faded(results.arrivals, memory, played.arrival)
        is_end, steps = played.arrival is None, played.steps - played.waited
        results.steps = results.steps * memory + steps
        results.deaths = results.deaths * memory + (is_end and not is_finish)
        results.finishes = results.finishes * memory + is_finish
        results.final_x = results.final_x * memory + is_end * played.end.x
        results.tries = sum(results.arrivals.values()) + results.deaths + results.finishes
        if is_finish:
            return
        if is_end:
            self._record_death(played)
        else:
            results.fewest_steps = min(results.fewest_steps or steps, steps)
            self._record_survival(played)

    def prospects(self, state: State) -> Iterator[tuple[int, float]]:
        """For each move, of the place where such a move usually ends: how many moves have been
        tried in its area, and how deadly it has been, from 0 to 1."""
        width, row = 2 * self._params.x_bin, state.cell[1]
        for reach in self._reaches[self._gait(state)]:
            area = self._areas.get((int((state.x + reach) // width), row))
            index = int((state.x + reach) // _HAZARD_BIN)
            peril = self._peril.get(index, 0.0)
            danger = peril and peril / (peril + 2 * self._safety[index] + 0.5)
            yield area.moves_tried if area else 0, danger

    def _record_death(self, played: Try) -> None:
        played.state.sudden_deaths += min(1.0, _SUDDEN_STEPS / played.steps)
        self.deaths[self.cell_of(played.end)[:2]] += 1
        middle = played.end.x // _HAZARD_BIN
        for offset in range(-6, 7):
            nearness = math.exp(-((offset * _HAZARD_BIN / _HAZARD_SPREAD) ** 2) / 2)
            self._peril[middle + offset] = self._peril.get(middle + offset, 0.0) + nearness
        if self._peril[middle] >= _TIMED_PERIL:
            last = self.cell_of(played.end)[0]
            self.timed_columns.update(
                range(last - int(_TIMED_PIXELS // self._params.x_bin), last + 1)
            )

    def _record_survival(self, played: Try) -> None:
        index = int(played.state.x // _HAZARD_BIN)
        self._safety.update((index - 1, index))
        sums = [gait[played.move] for gait in self._distances]
        own = sums[self._gait(played.state)]
        own[0], own[1] = own[0] + played.distance, own[1] + 1
        overall = sum(total for total, _ in sums) / sum(count for _, count in sums)
        for reaches, (total, count) in zip(self._reaches, sums, strict=True):
            reaches[played.move] = (total + 0.3 * overall) / (count + 0.3)

    def _gait(self, state: State) -> int:
        speed = state.cell[2] * self._params.speed_bin
        return (speed >= 0) + (speed > _RUNNING)


def _faded(weights: dict[State, float], memory: float, new: State | None) -> dict[State, float]:
    faded = {state: w * memory for state, w in weights.items() if w > _FORGOTTEN}
    if new:
        faded[new] = faded.get(new, 0.0) + 1
    return faded
