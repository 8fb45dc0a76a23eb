"""Telling that the hero has been hurt, and lived. Games throw him back, or make him blink."""

from collections.abc import Sequence
from itertools import pairwise

from sonic_agents.algorithms.pathfinder.blame import BRISK, SAFE_STEPS
from sonic_agents.algorithms.pathfinder.player import Step

_BLINKS, _BLINK_STEPS = 5, 8  # Times that he comes or goes, in so many steps.
_REELING = 24  # Steps from a hurt to his first blink, at the most.


class Hurts:
    def __init__(self) -> None:
        self._last = -SAFE_STEPS

    def find(self, trail: Sequence[Step], first: int, last: int) -> list[int]:
        """The steps in which he was hurt, as far as those after `first` and up to `last` show."""
        hurts = []
        for i in range(max(first + 1, _BLINK_STEPS), last + 1):
            if i < self._last + SAFE_STEPS:
                continue
            if _is_thrown_back(trail, i):
                self._last = i
            elif _is_blinking(trail[i - _BLINK_STEPS : i + 1]):
                began = i - _BLINK_STEPS
                earlier = range(began, max(began - _REELING, 1), -1)
                kicks = (
                    step for step in earlier if _is_tossed(trail, step) or _is_struck(trail, step)
                )
                self._last = next(kicks, began + 1)
            else:
                continue
            hurts.append(self._last)
        return hurts


def _is_blinking(steps: Sequence[Step]) -> bool:
    return sum(a.place.is_seen != b.place.is_seen for a, b in pairwise(steps)) >= _BLINKS


def _is_tossed(trail: Sequence[Step], i: int) -> bool:
    """Up, and all at once. In a loop he turns by degrees, and a steep slope throws a jump back."""
    has_jumped = "jump" in trail[i].held + trail[i - 1].held and "jump" not in trail[i - 2].held
    before, after = trail[i - 1].place, trail[i].place
    return not has_jumped and after.fall < -BRISK and before.fall > -BRISK


def _is_struck(trail: Sequence[Step], i: int) -> bool:
    """Up and to one side, which the pad did not ask for. A jump may have been pressed by chance."""
    before, after = trail[i - 2].place, trail[i].place
    way = 1 if after.speed > before.speed else -1
    is_sudden = abs(after.speed - before.speed) > 1.5 * BRISK and after.speed * way > BRISK / 2
    is_asked = way in (trail[i].way, trail[i - 1].way) and before.speed * way > -BRISK
    return is_sudden and not is_asked and after.fall < -BRISK < before.fall


def _is_thrown_back(trail: Sequence[Step], i: int) -> bool:
    before, after, way = trail[i - 1].place, trail[i].place, trail[i].way
    has_turned = before.speed * way > BRISK / 2 and after.speed * way < -BRISK / 2
    return has_turned and after.x > 0 and _is_tossed(trail, i)
