"""All that moves, as it is expected to from now on, and the chance of getting past it."""

from typing import NamedTuple

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import lean
from sonic_agents.algorithms.pathfinder.model.cells import CAUTION
from sonic_agents.algorithms.pathfinder.model.things import NO_HARMS, ON_TOP
from sonic_agents.algorithms.pathfinder.model.tracks import FORESEEN, NONE

_BLUR, _BLUR_GROWTH = 4, 0.5  # Pixels by which a forecast may be out, and more for each step.
_FICKLE, _WANDERING = 0.12, 1.5  # The chance that it is elsewhere, within so many pixels a step.
_HALF_WIDTH = 8  # Of a tall hero, in pixels.
_PREFERENCE = 0.03  # Of two ways that are safe enough, the safer is still a little better.


class Scene(NamedTuple):
    platforms: np.ndarray = NONE  # (platforms, steps from now, a box)
    things: np.ndarray = NONE  # The same, of those that may do harm.
    harms: np.ndarray = NO_HARMS  # (things, stances): the chance that a touch hurts.
    enough: float = 1.0  # The chance of staying unhurt with which he is content.

    @property
    def is_empty(self) -> bool:
        return not len(self.platforms) + len(self.things)


EMPTY = Scene()


@lean
def share_dared(scene: Scene, path: np.ndarray, time: int, height: float) -> float:
    """Of a way's worth, beside the things that it comes near."""
    chance = chance_unhurt(scene.things, scene.harms, path, time, height)
    return float(min(1.0, chance / scene.enough) * chance**_PREFERENCE)


@lean
def chance_unhurt(
    things: np.ndarray, harms: np.ndarray, path: np.ndarray, time: int, height: float
) -> float:
    """Along a path that begins `time` steps from now, and has his x, y and stance after each."""
    chance, half_width = 1.0, min(height / 2, _HALF_WIDTH)
    for i in range(len(things)):
        worst = 0.0
        for step in range(min(len(path), FORESEEN - 1 - time)):
            box, earlier = things[i, time + step + 1], things[i, time + step]
            # In a step, he may go from one side of it to the other.
            across, last = path[step, 0] - box[0], path[max(step - 1, 0), 0] - earlier[0]
            across = 0.0 if across * last < 0 else abs(across)
            down = abs(path[step, 1] - height / 2 - box[1])
            gap = max(across - box[2] - half_width, down - box[3] - height / 2)
            blur = _BLUR + _BLUR_GROWTH * (time + step)
            touch = min(1.0, 0.5 - gap / blur / 2) * (_BLUR / blur) ** 0.5
            # It may also stop, or turn round.
            now = things[i, 0]
            across = abs(path[step, 0] - now[0]) - _WANDERING * (time + step) - half_width
            down = abs(path[step, 1] - height / 2 - now[1]) - height / 2
            touch = max(touch, _FICKLE * (across < now[2] and down < now[3]))
            stance = ON_TOP if path[max(step - 1, 0), 1] < box[1] else int(path[step, 2])
            worst = max(worst, touch * harms[i, stance])
        chance *= (1 - worst) ** CAUTION
    return chance
