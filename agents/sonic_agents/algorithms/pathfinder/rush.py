"""Rushing to the right by trial and error. It goes by the reward alone, so no picture misleads it.

Distances are in *strides*. A stride is what the hero runs in a step, at his top speed.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from sonic_agents.algorithms.pathfinder.blame import LONGEST_DYING
from sonic_agents.algorithms.pathfinder.chart import Chart
from sonic_agents.algorithms.pathfinder.moves import DIRECTIONS, Buttons
from sonic_agents.algorithms.pathfinder.player import Player

State = tuple[int, bool]  # A stretch of the level, and whether he is going right.

_STRETCH = 2  # Strides.
_HOPE = 30  # Strides, that an untried move is expected to gain.
_STEP_COST, _REPEAT_COST = 0.01, 1  # Strides. The second is for each earlier use in this episode.
_TRACE = 0.9  # The weight of what followed a move, beside that of the best that could have.
_LEAST_RATE = 0.25  # Of learning, so that old results fade.
_ODDS = np.array([6, 3, 2, 1, 1, 0.5])  # Among moves that are about as good.
_WHIM = 0.125  # Strides, by which moves are about as good.
_STALL = LONGEST_DYING + 20  # He is stuck, if so many steps gain less than a stride.
_WIGGLE = 4  # Steps to each side.


def _rush_moves(jump: Buttons) -> list[list[Buttons]]:
    """A run, a long jump, a hop, a steep jump, a wait and a step back."""
    run = DIRECTIONS[1]
    leap = run + jump
    jumps = [leap] * 6, [leap] * 2, [jump] * 4 + [leap] * 2
    return [[run] * 2, *(rise + [run] * 5 for rise in jumps), [()] * 3, [("LEFT",)] * 3 + [()]]


class Table:
    """For each move in each state, the distance at which the episode is expected to end."""

    def __init__(self, moves: int) -> None:
        self._ends = defaultdict[State, np.ndarray](lambda: np.zeros(moves))
        self._tries = defaultdict[State, np.ndarray](lambda: np.zeros(moves))

    def values(self, state: State) -> np.ndarray:
        return np.where(self._tries[state] > 0, self._ends[state], state[0] * _STRETCH + _HOPE)

    def learn(self, path: Sequence[tuple[State, int, int]], end: float) -> None:
        """By Peng's Q(λ), from the end of an episode. `path` has each state, move and its steps."""
        target = end
        for state, move, steps in reversed(path):
            ends, tries = self._ends[state], self._tries[state]
            target -= _STEP_COST * steps
            tries[move] += 1
            ends[move] += max(_LEAST_RATE, 1 / tries[move]) * (target - ends[move])
            target = _TRACE * target + (1 - _TRACE) * self.values(state).max()


class Rush:
    def __init__(
        self, player: Player, chart: Chart, top_speed: float, rng: np.random.Generator
    ) -> None:
        self._player, self._chart, self._rng, self._table = player, chart, rng, Table(len(_ODDS))
        self._stride_worth = top_speed * player.tracker.odometer.pixel_worth
        self._path: list[tuple[State, int, int]] = []

    def play(self, jump: Buttons) -> None:
        """Until the episode is over or he is stuck."""
        player, moves = self._player, _rush_moves(jump)
        repeats = Counter[tuple[State, int]]()
        farthest = before = self._distance
        gained_at = player.steps
        while not player.is_over and player.steps - gained_at < _STALL:
            self._chart.note_move(player.place)
            start = self._distance
            state = int(start // _STRETCH), start > before
            costs = [_REPEAT_COST * repeats[state, move] for move in range(len(moves))]
            whims = _WHIM * self._rng.gumbel(np.log(_ODDS))
            move = int((self._table.values(state) - costs + whims).argmax())
            repeats[state, move] += 1
            self._path.append((state, move, len(moves[move])))
            for held in moves[move]:
                before = self._distance
                player.step(held)
            if self._distance > farthest + 1:
                farthest, gained_at = self._distance, player.steps
        self._show_life()

    def _show_life(self) -> None:
        """The planner must not be given a dead hero, who would not stir until the episode ends."""
        start = self._distance
        for step in range(_STALL):
            if self._distance != start or self._player.is_over:
                return
            self._player.step(DIRECTIONS[1 if step // _WIGGLE % 2 else -1])

    def end_episode(self) -> None:
        """Its moves have the credit for the whole score, though the planner may have gone on."""
        self._table.learn(self._path, self._player.score / self._stride_worth)
        self._path = []

    @property
    def _distance(self) -> float:
        return self._player.tracker.odometer.total / self._stride_worth
