"""The moves: runs and jumps that are cut to the measured body, and those that it cannot foresee."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sonic_agents.algorithms.pathfinder.model.arcs import LONGEST_MOVE
from sonic_agents.algorithms.pathfinder.model.body import FULL, MEDIUM, SHORT, Body
from sonic_agents.algorithms.pathfinder.model.forecast import NO_JUMP

Buttons = tuple[str, ...]  # Of one step. `jump` and `run` stand for the buttons that were found.
# A policy: from the latest frames to the buttons, which it holds for some steps.
Policy = Callable[[Sequence[np.ndarray]], Sequence[Buttons]]

DIRECTIONS = {-1: ("LEFT", "run"), 0: (), 1: ("RIGHT", "run")}
# Each jump's hold, and the pad's direction before and after a share of its time in the air.
_JUMPS = (
    (FULL, 1, 1.0, 1),
    (FULL, 1, 0.4, 0),
    (FULL, 1, 0.45, -1),
    (FULL, 0, 0.35, 1),
    (MEDIUM, 1, 1.0, 1),
    (MEDIUM, 1, 0.45, -1),
    (SHORT, 1, 1.0, 1),
)
WAIT, WATCH = 0, 1  # The first two moves. In the second, he looks out for platforms.
_WAIT_STEPS, _WATCH_STEPS = 4, 40
_SHORT_RUNS, _LONG_RUN = (1, 3), 6  # Steps. A hero who is slow to start runs for longer.
_IMPROVISED_STEPS, _IMPROVISED_HOLD = (8, 32), 4.0  # In all, and of one pad on average.


class Move(NamedTuple):
    """It plays `buttons`, and then holds the last of them until the hero is on the ground."""

    buttons: Sequence[Buttons]
    steps: int  # At the least.
    hold: int = NO_JUMP
    is_foreseen: bool = False
    reluctance: float = 0.0
    policy: Policy | None = None  # It plays in place of `buttons`.
    lands: bool = True  # Or else it ends after `steps`, wherever he is.

    @property
    def ways(self) -> list[int]:
        """The pad's direction at each step that is foreseen."""
        ways = list(map(way_of, self.buttons))
        if not self.is_foreseen:  # Only to tell whether it heads for a wall.
            ways = [-1 if sum(ways) < 0 else 1]
        return (ways + ways[-1:] * LONGEST_MOVE)[:LONGEST_MOVE]


def way_of(held: Buttons) -> int:
    return ("RIGHT" in held) - ("LEFT" in held)


def body_moves(body: Body) -> list[Move]:
    """They are always as many, and in the same order."""
    long_run = int(np.clip(body.run_up_steps() / 3, _LONG_RUN, 2 * _LONG_RUN))
    moves = [Move([()], steps, is_foreseen=True) for steps in (_WAIT_STEPS, _WATCH_STEPS)]
    moves.append(jump(body, FULL, 0, 1.0, 0))
    for way in (1, -1):
        moves += [Move([DIRECTIONS[way]], n, is_foreseen=True) for n in (*_SHORT_RUNS, long_run)]
        moves += [jump(body, hold, way * a, share, way * b) for hold, a, share, b in _JUMPS]
    return moves


def jump(body: Body, hold: int, first_way: int, share: float, last_way: int) -> Move:
    rising = body.rising_steps()
    held = {SHORT: 1, MEDIUM: max(2, round(rising / 3)), FULL: rising + 1}[hold]
    turn = round(share * body.air_steps(hold))
    buttons = [
        DIRECTIONS[first_way if step < turn else last_way] + ("jump",) * (step < held)
        for step in range(max(held, turn) + 1)
    ]
    return Move(buttons, 2, hold, is_foreseen=True)


def improvise(others: Sequence[str], rng: np.random.Generator) -> Move:
    """Random buttons. `others` are those that neither jump nor run."""
    ways = [DIRECTIONS[1]] * 4 + [DIRECTIONS[-1]] * 2 + [(), ("UP",), ("DOWN",), ("DOWN",)]
    presses = [()] * 4 + [("jump",)] * 3 + [(name,) for name in others[:2]]
    buttons: list[Buttons] = []
    steps = int(rng.integers(*_IMPROVISED_STEPS))
    while len(buttons) < steps:
        held = ways[rng.integers(len(ways))] + presses[rng.integers(len(presses))]
        buttons += [held] * int(rng.geometric(1 / _IMPROVISED_HOLD))
    return Move(buttons[:steps], steps)
