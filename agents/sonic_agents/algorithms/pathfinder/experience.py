"""Learning from each move, once it is known whether the hero lived through it.

A game reports a death late, and the moves that are played meanwhile mean nothing. So a move waits
here until a later one shows him alive, or the episode ends.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from sonic_agents.algorithms.pathfinder.blame import BRISK, DEEP, LONGEST_DYING, Blame
from sonic_agents.algorithms.pathfinder.hurts import Hurts
from sonic_agents.algorithms.pathfinder.lessons import learn, wall_at
from sonic_agents.algorithms.pathfinder.model.body import Body
from sonic_agents.algorithms.pathfinder.model.forecast import IS_UNKNOWN, NO_JUMP
from sonic_agents.algorithms.pathfinder.moves import Move
from sonic_agents.algorithms.pathfinder.plan.planner import Choice, Planner
from sonic_agents.algorithms.pathfinder.plan.recorder import Recorder
from sonic_agents.algorithms.pathfinder.player import Player, Step
from sonic_agents.algorithms.pathfinder.sight.tracker import Place
from sonic_agents.algorithms.pathfinder.timing import Timing
from sonic_agents.games.rules import FULL_WIDTH_REWARD

_LONG_EPISODE = 1000  # Steps. One that ends on the same step as another has met the game's clock.


class Played(NamedTuple):
    choice: Choice
    move: Move
    first: int  # The step of the episode after which it began.
    last: int
    is_repeatable: bool = True

    def end(self, trail: Sequence[Step]) -> Place:
        """If he could not be seen, he is taken to have landed as foreseen."""
        end = trail[self.last].place
        is_guessed = not end.is_seen and self.move.is_foreseen
        return end._replace(y=self.choice.forecast.y) if is_guessed else end


class Experience:
    """Attributes:
    clock: the step on which the game or the referee has cut episodes short, if either has.
    """

    def __init__(
        self,
        player: Player,
        bodies: Sequence[Body],
        planner: Planner,
        timing: Timing,
        memory: float,
    ) -> None:
        self._player, self._bodies, self._planner = player, bodies, planner
        self._recorder = Recorder(planner, memory)
        self._waiting: list[Played] = []
        self.clock: int | None = None
        self._longest, self._hurts, self._blame = 0, Hurts(), Blame(player, timing)

    def add(self, played: Played) -> None:
        trail, waiting = self._player.trail, self._waiting
        was_in_air = _was_in_air(trail[played.first + 1 : played.last + 1], played.move)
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
        if player.is_truncated or player.steps == self._longest > _LONG_EPISODE:
            self.clock = player.steps
        self._longest = max(self._longest, player.steps)
        if waiting and player.has_finished:
            while len(waiting) > 1:
                self._learn(waiting.pop(0))
            choice, _, first, last, _ = waiting[0]
            goal_x = FULL_WIDTH_REWARD / player.tracker.odometer.pixel_worth
            self._recorder.finish(choice, goal_x, last - first)
        elif waiting and player.steps != self.clock:
            death = self._learn_from_death()
        waiting.clear()
        self._hurts = Hurts()
        return death

    def _learn(self, played: Played) -> None:
        trail, planner = self._player.trail, self._planner
        steps = trail[played.first : played.last + 1]
        for before, after in pairwise(steps):
            planner.goals.locks.note_step(before.place, after.place)
        for hurt in self._hurts.find(trail, played.first, played.last):
            self._blame.mark_hurt(hurt)
        way = played.move.hold == NO_JUMP and wall_at(trail, played.last, self._bodies[0])
        if way and planner.goals.locks.note_stop(steps[-1].place, way):
            return
        learn(self._bodies, planner.terrain, trail, played.first, played.last, played.move.hold)
        if played.is_repeatable:
            end, choice = played.end(trail), played.choice
            terrain, expected = planner.terrain, choice.forecast
            is_afloat = not (terrain.has_floor(end.x, end.y) or expected.is_aboard)
            if is_afloat and (expected.ending == IS_UNKNOWN or terrain.is_swept(end.x, end.y)):
                return  # He is about to fall, or a platform has come by that would not again.
            is_crossed = self._player.lookout.platforms.is_crossed(end.x)
            if is_crossed and choice.forecast.ending == IS_UNKNOWN:
                choice = choice._replace(counts_on_platform=True)  # It came by in time, by luck.
            self._recorder.arrival(choice, end, played.last - played.first)
            self._recorder.charge(played.choice, [step.place for step in steps[:-1]], end)

    def _learn_from_death(self) -> tuple[Choice, Place]:
        """He died at the last step in which he moved sideways."""
        trail, waiting, terrain = self._player.trail, self._waiting, self._planner.terrain
        moved = next((i for i in reversed(range(len(trail))) if trail[i].place.speed), 0)
        alive = max(moved, len(trail) - 1 - LONGEST_DYING, waiting[0].first + 1)
        fallen = self._blame.fallen_from(alive)
        while waiting[0].last < alive:
            self._learn(waiting.pop(0))
        choice, _, first, _, is_repeatable = waiting[0]
        if alive > first + 1:
            learn(self._bodies, terrain, trail[:alive], first, alive - 1, NO_JUMP)
        if not self._blame.has_drowned(alive):
            is_by_a_thing = not self._blame.mark_death(choice, first, fallen)
            if is_repeatable:
                self._recorder.death(choice, is_by_a_thing)
        return choice, trail[alive].place


def _shows_life(steps: Sequence[Step], move: Move) -> bool:
    """A dead hero may be thrown into the air, but he neither moves sideways nor lands."""
    has_jumped = move.hold != NO_JUMP and any(step.place.fall < -BRISK for step in steps)
    has_landed = steps[-1].place.is_seen and abs(steps[-1].place.y - steps[0].place.y) < DEEP
    return any(step.place.speed for step in steps) or (has_jumped and has_landed)


def _was_in_air(steps: Sequence[Step], move: Move) -> bool:
    """As the move began. He then falls at once, or a jump does not lift him."""
    falls = [step.place.fall for step in steps[:3]]
    if move.hold != NO_JUMP and len(falls) == 3 and 0 < falls[0] < falls[1] < falls[2] > BRISK:
        return True
    return bool(falls) and falls[0] > 2 * BRISK + abs(steps[0].place.speed) / 2
