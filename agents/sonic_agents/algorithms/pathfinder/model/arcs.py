"""The arc of a jump, from those that have been seen. A height is his y, from 0 at the take-off."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

LONGEST_MOVE = 64  # Steps that are foreseen.
_CUT_SHORT = 0.65  # Of a usual jump's height.
_LEAST_GRAVITY = 0.3
_EARLY = 4  # Steps of a jump, which show its launch.
_HUNCH = 30  # The weight of the belief that speed adds nothing to a jump, in squared speeds.


class Jump(NamedTuple):
    heights: Sequence[float]  # After each step in the air.
    speed: float  # To either side, at the take-off.


def lift_of(jumps: Sequence[Jump]) -> float:
    """What each unit of his speed adds to his fall. Many heroes jump higher from a run."""
    launches = [
        (jump.speed, jump.heights[_EARLY - 1] / _EARLY)
        for jump in jumps
        if len(jump.heights) >= _EARLY
    ]
    if not launches:
        return 0.0
    speeds, falls = (np.array(launches) - np.mean(launches, axis=0)).T
    lift = speeds @ falls / (speeds @ speeds + _HUNCH)
    error = np.std(falls - lift * speeds) / np.sqrt(speeds @ speeds + 1)
    return float(lift) if lift < -3 * error else 0.0


def typical_arc(jumps: Sequence[Jump], lift: float) -> list[float]:
    """From a standstill. It has the median fall of each step, while half of the jumps last.

    A ceiling or a ledge can only lower a jump, so the lowest are left out.
    """
    usual = np.quantile([min(jump.heights) for jump in jumps], 0.3, method="higher") if jumps else 0
    whole = [jump for jump in jumps if min(jump.heights) < _CUT_SHORT * usual]
    arc: list[float] = []
    for step in range(LONGEST_MOVE):
        # Each is measured over three steps, since his pose makes a single height rough.
        back = min(3, step + 1)
        rises = [
            jump.heights[step] - [0, *jump.heights][step + 1 - back] - lift * jump.speed * back
            for jump in whole
            if len(jump.heights) > step
        ]
        if 2 * len(rises) < max(len(whole), 1):
            break
        arc.append([0, *arc][step + 1 - back] + float(np.median(rises)))
    return arc


def lowered(arc: list[float], size: float) -> list[float]:
    """It lasts for `size` times as long, under the same gravity."""
    steps = np.arange(1, int(len(arc) * size) + 1) / size
    return list(np.interp(steps, range(len(arc) + 1), [0, *arc]) * size**2)


def gravity_of(arc: list[float]) -> float:
    """From the way down if there is enough of it, since many games pull less on the way up."""
    top = int(np.argmin(arc))
    falls = np.diff(arc[max(0, top - 1) :])
    rising = max(_LEAST_GRAVITY, -2 * arc[top] / (top + 1) ** 2)
    if len(falls) < 4:
        return rising
    return float(np.clip(np.polyfit(range(len(falls)), falls, 1)[0], 0.75 * rising, 2.5 * rising))


def falls_of(arc: list[float], gravity: float, fastest: float) -> list[float]:
    falls = [after - before for before, after in pairwise([0.0, *arc])]
    fall = max(falls[-1], 0.75 * gravity * (len(arc) - 1 - int(np.argmin(arc))))
    while len(falls) < LONGEST_MOVE:
        falls.append(fall := min(fall + gravity, fastest))
    return falls
