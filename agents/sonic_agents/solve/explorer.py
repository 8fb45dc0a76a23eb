"""One worker's search: go back to a cell of an archive, play at random, and keep what is new."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sonic_agents.games.catalog import Catalog, Level
from sonic_agents.games.emulator import Emulator
from sonic_agents.games.rules import FRAMES_PER_STEP, MAX_EPISODE_STEPS, is_finish
from sonic_agents.solve.archive import START, Archive, Way
from sonic_agents.solve.cells import PictureCells, PlaceCells
from sonic_agents.solve.doom import DYING_ACTIONS, probably_alive, surely_alive
from sonic_agents.solve.facts import Change, LastingBytes
from sonic_agents.solve.plans import Plan, Planner
from sonic_agents.solve.rewinder import FRAMES_PER_ACTION, Rewinder
from sonic_agents.solve.worlds import World, Worlds

_MAX_ROUTE = MAX_EPISODE_STEPS * FRAMES_PER_STEP // FRAMES_PER_ACTION
_SAVE_ACTIONS = 8  # The fewest between two save states in a try.
# Of the memory. The rest is lost in the gaps that save states of many sizes leave in the heap.
_ARCHIVE_SHARE, _STATES_SHARE = 0.2, 0.45


class Found(NamedTuple):
    """A route, with one byte for each action. The better of two compares as the greater."""

    is_finished: bool
    score: float
    route: bytes

    def to_json(self) -> list[Any]:
        return [self.is_finished, self.score, self.route.hex()]

    @classmethod
    def from_json(cls, values: Sequence[Any]) -> "Found":
        return cls(values[0], values[1], bytes.fromhex(values[2]))


class _Played(NamedTuple):
    """Where each action of a try has led, and what it did to RAM."""

    ways: list[Way]
    changes: list[Change | None]
    has_ended: bool


class Explorer:
    """`best` is the best route so far.

    Args:
        actions: the pads to choose among.
        spare_actions: more pads, which are tried only once the search is stuck.
    """

    def __init__(
        self,
        emulator: Emulator,
        level: Level,
        actions: Sequence[int],
        max_bytes: int,
        seed: list[int],
        spare_actions: Sequence[int] = (),
    ) -> None:
        emulator.start(level)
        self._emulator, self._pads = emulator, [*actions, *spare_actions]
        kind = Catalog().game(level.game).reward_kind()
        self._has_goal = kind.has_goal
        self._has_places = {"x", "y"} <= emulator.variables().keys()
        self._cells = (
            PlaceCells(emulator, kind.has_goal or kind.is_distance)
            if self._has_places
            else PictureCells(emulator)
        )
        self._archive_bytes = int(max_bytes * _ARCHIVE_SHARE)
        self._rewinder = Rewinder(emulator, self._pads, int(max_bytes * _STATES_SHARE))
        self._lasting = LastingBytes(len(emulator.ram()))
        self.archive, self.worlds = Archive(), Worlds(self._lasting)
        self.archive.offer(START)
        rng = np.random.default_rng(seed)
        self._planner = Planner(self.archive, self.worlds, self._pads, len(actions), rng)
        self.best = Found(False, -math.inf, b"")
        self._fronts = [0.0]  # The score at each progress: a new region, with a higher score.
        self._played = self._progress_at = 0  # In actions.

    def explore(self, actions: int) -> None:
        """Make tries until they have played so many actions, or one finishes the level."""
        end = self._played + actions
        while self._played < end and not self.best.is_finished:
            plan = self._planner.plan(self._played - self._progress_at, self._fronts)
            played = self._play(plan)
            alive = self._alive(played)
            self._planner.learn(plan, played.ways, alive)
            is_fatal = played.has_ended and not alive and len(played.ways) < DYING_ACTIONS
            plan.archive.note_outcome(plan.way, is_fatal)
            self._keep(played, alive, plan.world)

    def adopt(self, found: Found) -> None:
        """Add the cells along another worker's route, if that is better than any here."""
        if found[:2] > self.best[:2]:
            played = self._play(Plan(None, self.archive, START, found.route, patience=_MAX_ROUTE))
            self._keep(played, self._alive(played), None)

    def _play(self, plan: Plan) -> _Played:
        """Play the plan's actions, for as long as they find new ground."""
        way, ways, changes = plan.way, list[Way](), list[Change | None]()
        self._rewinder.go_to(way.route)
        self._cells.begin()
        self.worlds.note_start(ram := self._emulator.ram(), plan.world)
        seen = set[Hashable]()
        unsaved, idle = 0, -plan.wait  # In actions.
        for action in plan.actions:
            if (after := self._act(way, action)) is None:
                return _Played(ways, changes, has_ended=True)
            ways.append(way := after)
            before, ram = ram, self._emulator.ram()
            # Without places a cell is the picture, which shows the state of the world.
            changes.append(self._lasting.compare(before, ram) if self._has_places else None)
            unsaved, idle = unsaved + 1, idle + 1
            if unsaved >= _SAVE_ACTIONS and way.cell not in plan.archive:
                self._rewinder.remember(way.route)
                unsaved = 0
            if way.cell.region not in seen and plan.archive.is_new_ground(way):
                seen.add(way.cell.region)
                idle = min(idle, 0)
            # It plays on until it is clear that the hero was alive on the new ground.
            if idle >= plan.patience and (way.cell.is_walking or idle >= DYING_ACTIONS):
                break
        return _Played(ways, changes, has_ended=False)

    def _act(self, way: Way, action: int) -> Way | None:
        """Play one action from the end of a way. Returns None if the episode ends."""
        pads = [self._pads[action]] * FRAMES_PER_ACTION
        reward, done = self._emulator.advance(pads, draw=not self._has_places)
        route, score = way.route + bytes([action]), way.score + reward
        self._played += 1
        is_finished = done and self._has_goal and is_finish(score, reward)
        if (is_finished, score) > self.best[:2]:
            self.best = Found(is_finished, score, route)
        if done or len(route) >= _MAX_ROUTE:
            return None
        return Way(self._cells.after_action(score), route, score, max(way.peak, score))

    def _alive(self, played: _Played) -> int:
        count = surely_alive if self._has_places else probably_alive
        return count([way.cell for way in played.ways], played.has_ended)

    def _keep(self, played: _Played, alive: int, world: World | None) -> None:
        """Offer the first `alive` ways to the main archive, and to the worlds that they are in."""
        inside = alive  # How many of them are still in `world`.
        for index, way in enumerate(played.ways[:alive]):
            if way.score > self._fronts[-1] and not self.archive.has_region(way.cell):
                self._fronts.append(way.score)
                self._progress_at = self._played
            self.archive.offer(way)
            change = played.changes[index]
            for fact in self._lasting.learn(change) if change else ():
                self.worlds.enter(fact, way)
                if world and fact.place == world.fact.place:
                    inside = min(inside, index)
        if world:
            world.add_try(played.ways[:inside])
        room = self._archive_bytes - self.worlds.shrink_to(self._archive_bytes // 2)
        while self.archive.bytes > room and len(self.archive) > 1:
            self.archive.forget_half()


class Worker:
    """The object in a worker's process. It keeps its emulator from one level to the next."""

    def __init__(self, _: np.ndarray, level: list[str], max_bytes: int) -> None:
        self._emulator, self._max_bytes = Emulator(Level(*level)), max_bytes

    def begin(
        self, level: list[str], actions: list[int], spare_actions: list[int], seed: list[int]
    ) -> None:
        self._explorer = Explorer(
            self._emulator, Level(*level), actions, self._max_bytes, seed, spare_actions
        )

    def search(self, best: list[Any], actions: int) -> list[Any]:
        """Returns the best route that it knows, and its number of cells."""
        self._explorer.adopt(Found.from_json(best))
        self._explorer.explore(actions)
        return [self._explorer.best.to_json(), len(self._explorer.archive)]
