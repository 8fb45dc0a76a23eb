"""Learning from each move, once it is known whether the hero lived through it.

A game reports a death late, and the moves that are played meanwhile mean nothing. So a move waits
here until a later one shows him alive, or the episode ends.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from sonic_agents.algorithms.pathfinder.lessons import learn, wall_at
from sonic_agents.algorithms.pathfinder.model.body import Body
from sonic_agents.algorithms.pathfinder.model.cells import REACH
from sonic_agents.algorithms.pathfinder.model.forecast import IS_UNKNOWN, NO_JUMP
from sonic_agents.algorithms.pathfinder.model.marks import (
    PIT_REACH,
    mark_death,
    mark_pit,
    pit_walls,
)
from sonic_agents.algorithms.pathfinder.moves import Move
from sonic_agents.algorithms.pathfinder.plan.planner import Choice, Planner
from sonic_agents.algorithms.pathfinder.plan.recorder import Recorder
from sonic_agents.algorithms.pathfinder.player import Player, Step
from sonic_agents.algorithms.pathfinder.sight.tracker import Place
from sonic_agents.algorithms.pathfinder.timing import Timing
from sonic_agents.games.rules import FULL_WIDTH_REWARD

LONGEST_DYING = 60  # Steps from a death to the episode's end.
_BRISK = 4  # Pixels a step.
_HURT = 0.5  # Being thrown back counts as this share of a death.
_DEEP = 48  # Pixels below the start of the fatal move.
_LONG_EPISODE = 1000  # Steps. One that ends on the same step as another has met the game's clock.


class Played(NamedTuple):
    choice: Choice
    move: Move
    first: int  # The step of the episode after which it began.
    last: int
    is_repeatable: bool = True


class Experience:
    """Attributes:
    clock: the step on which the game has ended episodes by itself, if it has.
    """

    def __init__(
        self, player: Player, body: Body, planner: Planner, timing: Timing, memory: float
    ) -> None:
        self._player, self._body, self._planner, self._timing = player, body, planner, timing
        self._recorder = Recorder(planner, memory)
        self._waiting: list[Played] = []
        self.clock: int | None = None
        self._longest = 0

    def add(self, played: Played) -> None:
        trail, waiting = self._player.trail, self._waiting
        was_in_air = played.last > played.first and _is_falling(trail[played.first + 1])
        if waiting and was_in_air:  # The move before had not ended after all.
            played = waiting.pop()._replace(last=played.last)
        if not self._player.is_over:
            is_alive = _shows_life(trail[played.first + 1 :], played.move)
            while waiting and (is_alive or played.last - waiting[0].last > LONGEST_DYING):
                self._learn(waiting.pop(0))
        waiting.append(played)

    def end_episode(self) -> tuple[Choice, Place] | None:
        """If he died, the move that is to blame, and where."""
        player, waiting, death = self._player, self._waiting, None
        if player.steps == self._longest > _LONG_EPISODE:
            self.clock = player.steps
        self._longest = max(self._longest, player.steps)
        if waiting and player.score >= FULL_WIDTH_REWARD - 1:
            while len(waiting) > 1:
                self._learn(waiting.pop(0))
            choice, _, first, last, _ = waiting[0]
            goal_x = FULL_WIDTH_REWARD / player.tracker.odometer.pixel_worth
            self._recorder.finish(choice, goal_x, last - first)
        elif waiting and not (player.is_truncated or player.steps == self.clock):
            death = self._blame()
        waiting.clear()
        return death

    def _learn(self, played: Played) -> None:
        trail, planner = self._player.trail, self._planner
        steps = trail[played.first : played.last + 1]
        for number, (before, after) in enumerate(pairwise(steps), played.first + 1):
            planner.goals.locks.note_step(before.place, after.place)
            if _is_thrown_back(before, after):
                x = before.place.x + before.place.speed / 2
                mark_death(planner.terrain.cells, x, before.place.y, _HURT)
            way = played.move.hold == NO_JUMP and wall_at(trail, number, self._body)
            if way and number == played.last and planner.goals.locks.note_stop(after.place, way):
                return
        learn(self._body, planner.terrain, trail, played.first, played.last, played.move.hold)
        end = steps[-1].place
        if not end.is_seen and played.move.is_foreseen:
            end = end._replace(y=played.choice.forecast.y)
        if played.is_repeatable:
            self._recorder.arrival(played.choice, end, played.last - played.first)

    def _blame(self) -> tuple[Choice, Place]:
        """He died at the last step in which he moved sideways."""
        trail, waiting, terrain = self._player.trail, self._waiting, self._planner.terrain
        moved = next((i for i in reversed(range(len(trail))) if trail[i].place.speed), 0)
        alive = max(moved, len(trail) - 1 - LONGEST_DYING, waiting[0].first + 1)
        while waiting[0].last < alive:
            self._learn(waiting.pop(0))
        choice, _, first, _, is_repeatable = waiting[0]
        if alive > first + 1:
            learn(self._body, terrain, trail[:alive], first, alive - 1, NO_JUMP)
        if is_repeatable:
            self._recorder.death(choice)
        place = trail[alive].place
        depth = min(place.y - choice.start.y, 3 * _DEEP)
        y = choice.start.y + max(depth, REACH)
        left, right = pit_walls(terrain.cells, place.x, y)
        falls = [step.place.fall for step in trail[first : alive + 2] if step.place.is_seen]
        is_falling = any(fall > _BRISK for fall in falls[-3:])
        is_walled = REACH < right - left < PIT_REACH
        if is_falling and (depth > _DEEP or (depth > -_DEEP / 2 and is_walled)):
            mark_pit(terrain.cells, place.x, y)
            self._player.platforms.watch_near(place.x)
        else:
            mark_death(terrain.cells, place.x, place.y, 1.0)
        if not choice.forecast.is_timed and choice.forecast.ending != IS_UNKNOWN:
            self._timing.note_death(choice.start.x, place.x)
        return choice, place


def _shows_life(steps: Sequence[Step], move: Move) -> bool:
    """A dead hero may be thrown into the air, but he neither moves sideways nor lands."""
    has_jumped = move.hold != NO_JUMP and any(step.place.fall < -_BRISK for step in steps)
    has_landed = steps[-1].place.is_seen and abs(steps[-1].place.y - steps[0].place.y) < _DEEP
    return any(step.place.speed for step in steps) or (has_jumped and has_landed)


def _is_falling(step: Step) -> bool:
    return step.place.fall > 2 * _BRISK + abs(step.place.speed) / 2


def _is_thrown_back(before: Step, after: Step) -> bool:
    has_turned = before.place.speed * after.way > 2 and after.place.speed * after.way < -2
    return has_turned and after.place.fall < -_BRISK and after.place.x > 0
