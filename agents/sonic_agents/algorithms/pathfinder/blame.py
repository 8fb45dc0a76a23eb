"""What has hurt or killed the hero: a pit, a thing that moves, the scenery, or want of air."""

from collections import deque

from sonic_agents.algorithms.pathfinder.model.cells import REACH
from sonic_agents.algorithms.pathfinder.model.forecast import IS_UNKNOWN, LANDS
from sonic_agents.algorithms.pathfinder.model.harm import note_hurt
from sonic_agents.algorithms.pathfinder.model.marks import (
    PIT_REACH,
    mark_death,
    mark_depth,
    mark_fragile,
    mark_pit,
    pit_walls,
)
from sonic_agents.algorithms.pathfinder.model.tracks import Track
from sonic_agents.algorithms.pathfinder.plan.planner import Choice
from sonic_agents.algorithms.pathfinder.player import Player
from sonic_agents.algorithms.pathfinder.timing import Timing

LONGEST_DYING = 60  # Steps from a death to the episode's end.
SAFE_STEPS = 45  # After a hurt, in which a game lets nothing hurt him.
DEEP, BRISK = 48, 4  # Pixels below the start of a move, and pixels a step.
_HURT = 0.5  # It counts as this share of a death.
_AMBUSH, _IN_TIME = 0.5, 12  # What it counts for, if the thing was in view for fewer steps.
_UNSURE = 2  # Steps by which the moment of a hurt may be out.
_BREATHS, _SAME_BREATH = 8, 10  # Deaths that are compared, and steps by which they may differ.
_ELSEWHERE = 150  # Pixels.


class Blame:
    def __init__(self, player: Player, timing: Timing) -> None:
        self._player, self._lookout, self._timing = player, player.lookout, timing
        self._breaths = deque[tuple[int, float]](maxlen=_BREATHS)

    def mark_hurt(self, step: int) -> None:
        culprit = self._lookout.things.blame(step - _UNSURE, step + 1)
        self._lookout.things.discount(step, step + SAFE_STEPS)
        place, cells = self._player.trail[step - 1].place, self._player.terrain.cells
        x, y = place.x + place.speed / 2, place.y + max(place.fall, 0) / 2
        if culprit and culprit.is_moving:
            mark_death(cells, x, y, _HURT * _ambush(culprit))
        else:
            mark_death(cells, x, y, _HURT)
            note_hurt(cells, x, y)

    def fallen_from(self, step: int) -> int:
        """If he then went straight down a pit, a step at which he was in it, or else `step`."""
        trail, top = self._player.trail, self._player.trail[step].place.y
        for later in range(step, len(trail)):
            place = trail[later].place
            if place.y < top - REACH:  # As a dead hero is thrown up.
                break
            if place.y > top + DEEP:
                return later if self._player.terrain.is_drop(place.x, place.y) else step
        return step

    def has_drowned(self, alive: int) -> bool:
        """No place is to blame, if he has died in two, after equally long in the second medium."""
        media = [step.place.medium for step in self._player.trail[: alive + 1]]
        steps, x = media[::-1].index(0), self._player.trail[alive].place.x
        is_known = any(
            abs(steps - other) < _SAME_BREATH and abs(x - at) > _ELSEWHERE
            for other, at in self._breaths
        )
        if steps > LONGEST_DYING:
            self._breaths.append((steps, x))
        return is_known

    def mark_death(self, choice: Choice, first: int, alive: int) -> bool:
        """As a pit's doing or the scenery's. Returns false if a thing that moves is to blame."""
        trail, terrain = self._player.trail, self._player.terrain
        place, cells = trail[alive].place, terrain.cells
        depth = min(place.y - choice.start.y, 3 * DEEP)
        is_lost = depth > DEEP and terrain.is_drop(place.x, place.y)
        culprit = None if is_lost else self._lookout.things.blame(alive - 1, len(trail))
        if culprit and culprit.is_moving:
            mark_death(cells, place.x, place.y, _ambush(culprit))
            return False
        y = choice.start.y + max(depth, REACH)
        left, right = pit_walls(cells, place.x, y)
        falls = [step.place.fall for step in trail[first : alive + 2] if step.place.is_seen]
        is_walled = depth > -DEEP / 2 and REACH < right - left < PIT_REACH
        if any(fall > BRISK for fall in falls[-3:]) and (is_lost or is_walled):
            mark_pit(cells, place.x, y)
            mark_depth(cells, place.x, place.y)
            self._lookout.platforms.watch_near(place.x)
            start, end = choice.start, choice.forecast
            has_risen = min(step.place.y for step in trail[first : alive + 1]) < start.y - REACH
            is_still = not self._lookout.platforms.is_crossed(start.x) and end.ending == LANDS
            has_stayed = not has_risen or terrain.is_trodden(end.x, end.y)
            if is_still and has_stayed and terrain.is_trodden(start.x, start.y):
                mark_fragile(cells, start.x, start.y)
        else:
            mark_death(cells, place.x, place.y, 1.0)
        if not is_lost:
            note_hurt(cells, place.x + place.speed / 2, place.y)
        if not choice.forecast.is_timed and choice.forecast.ending != IS_UNKNOWN:
            self._timing.note_death(choice.start.x, place.x)
        return True


def _ambush(culprit: Track) -> float:
    """A place is to blame too, if he could not see the thing there in time."""
    return _AMBUSH * (len(culprit.boxes) < _IN_TIME)
