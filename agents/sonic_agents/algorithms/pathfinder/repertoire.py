"""All the moves that pathfinder has, and how much each has earned its place in a trial."""

from collections.abc import Sequence

import numpy as np

from sonic_agents.algorithms.pathfinder.model.body import Body, believed
from sonic_agents.algorithms.pathfinder.model.forecast import NO_JUMP
from sonic_agents.algorithms.pathfinder.moves import WATCH, Move, body_moves
from sonic_agents.algorithms.pathfinder.plan.prizes import HORIZON

_INVENTIONS = 10
_JUMP_APPEAL, _OTHER_APPEAL = 0.15, 0.4  # Beside a long run's.
_USUAL_TRIALS = 12  # For each that finds new ground.
_MOST_EARNED = 2.0


class Repertoire:
    """The body's moves come first, then improvising, then `given`, and then those that it invents.

    Attributes:
        improvising: the index of that move.
        runs: of the longest run, by its direction.
        most: how many moves there may come to be.
    """

    def __init__(self, bodies: Sequence[Body], given: Sequence[Move]) -> None:
        self._bodies, self._others = bodies, [Move([("RIGHT",)], 1), *given]
        self.fit()
        self.improvising = len(self.moves) - len(self._others)
        self.most = len(self.moves) + _INVENTIONS
        runs = [
            (m.steps, i)
            for i, m in enumerate(self.moves)
            if m.is_foreseen and m.hold == NO_JUMP and i > WATCH
        ]
        self.runs = {self.moves[i].ways[0]: i for _, i in sorted(runs)}
        self._trials, self._finds = np.zeros(self.most), np.zeros(self.most)

    def fit(self) -> None:
        """To the bodies, as they are now known."""
        self.by_medium = [body_moves(body) + self._others for body in believed(self._bodies)]
        self.moves = self.by_medium[0]

    def invent(self, move: Move) -> int | None:
        """Keep an improvised move from the next `fit` on, if there is room. Returns its index."""
        if self.improvising + len(self._others) == self.most:
            return None
        self._others.append(move)
        return self.improvising + len(self._others) - 1

    def note_trial(self, move: int, has_found: bool) -> None:
        self._trials[move] += 1
        self._finds[move] += has_found

    def appeals(self) -> np.ndarray:
        appeals = np.zeros(self.most)
        for i, move in enumerate(self.moves):
            if not move.is_foreseen:
                appeals[i] = _OTHER_APPEAL * np.exp(-move.reluctance / HORIZON)
            else:
                appeals[i] = (
                    _JUMP_APPEAL if move.hold != NO_JUMP else i in (WATCH, *self.runs.values())
                )
        earned = (1 + self._finds) / (1 + self._trials / _USUAL_TRIALS)
        return appeals * np.minimum(earned, _MOST_EARNED)
