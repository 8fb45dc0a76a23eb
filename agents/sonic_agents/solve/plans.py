"""What each try does: where it starts, what it plays, and when it gives up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sonic_agents.solve.archive import Archive, Way
from sonic_agents.solve.moves import Moves
from sonic_agents.solve.worlds import World, Worlds

_TRY_ACTIONS = 80  # The longest try, beside its wait.
_STALL_ACTIONS = 1000  # With no progress for so long, the search counts as half stuck.
_WORLD_SHARE = 0.4  # Of the tries of a stuck search.
_ROAM_SHARE, _WORLD_ROAM_SHARE = 0.5, 0.25  # Of the other tries, and of those.
_HARD_TRIES = 6  # After so many, a region counts as half hard.
_HARD_BLIND_SHARE = 0.7  # Of the phrases in a hard region.
_PUSH_BLIND_SHARE, _ROAM_BLIND_SHARE = 0.05, 0.5  # The least anywhere.
_PATIENCE, _LONG_PATIENCE = 12, 40  # Actions with no new ground. A run-up needs the second.
_HARD_PATIENT_SHARE, _ROAM_PATIENT_SHARE = 0.7, 0.2  # These add up.
_WAIT_SHARE, _LONGEST_WAIT = 0.25, 80  # In a hard region. A lift may take ten seconds to come.
_ONWARD_SHARE, _RECENT_ACTIONS = 0.5, 12  # Of roaming tries, which go on as their route has ended.
_SPARE_SHARE = 0.5
_SPARE_STALL, _SPARE_STALL_PER_REGION = 10_000, 120  # In actions. A stall must outlast both.


class Plan(NamedTuple):
    """A *push* starts from a high score and plays for score. A *roam* plays for new regions."""

    world: World | None  # None for the main archive.
    archive: Archive
    way: Way
    actions: bytes
    is_roam: bool = False
    wait: int = 0  # How many of the first actions only pass time.
    patience: int = _PATIENCE


class Planner:
    """While the score rises it only pushes. The longer it stalls, the more else is tried.

    Of `pads`, those after the first `usual` are spare.
    """

    def __init__(
        self,
        archive: Archive,
        worlds: Worlds,
        pads: Sequence[int],
        usual: int,
        rng: np.random.Generator,
    ) -> None:
        self._archive, self._worlds, self._rng = archive, worlds, rng
        self._usual, self._all = usual, len(pads)
        self._pushing, self._carrying, self._roaming = (Moves(pads, rng) for _ in range(3))

    def plan(self, stall: int, fronts: Sequence[float]) -> Plan:
        """`stall` is how many actions have been played since the last progress.

        `fronts` has the score at each progress.
        """
        stuck, world = stall / (stall + _STALL_ACTIONS), None
        if self._chance(_WORLD_SHARE * stuck * stuck):
            world = self._worlds.choose(fronts)
        archive = world.archive if world else self._archive
        is_roam = self._chance(stuck * (_WORLD_ROAM_SHARE if world else _ROAM_SHARE))
        way = archive.choose(self._rng, by_peak=is_roam)
        tries = archive.tries_near(way)
        hard = tries / (tries + _HARD_TRIES)
        wait = self._wait(hard)
        actions = self._actions(self._moves(world, is_roam), way, is_roam, hard, stall)
        is_patient = self._chance(_HARD_PATIENT_SHARE * hard + _ROAM_PATIENT_SHARE * is_roam)
        patience = _LONG_PATIENCE if is_patient else _PATIENCE
        return Plan(world, archive, way, wait + actions, is_roam, len(wait), patience)

    def learn(self, plan: Plan, ways: Sequence[Way], alive: int) -> None:
        """`ways` has where each action led. Call this before the archive is given them."""
        if not plan.is_roam:
            gains = np.diff([way.score for way in (plan.way, *ways)]).tolist()
            self._moves(plan.world, plan.is_roam).credit(gains[plan.wait :])
            return
        gains, seen = [0.0] * len(ways), set()
        for index, way in enumerate(ways[:alive]):
            gains[index] = float(not (plan.archive.has_region(way.cell) or way.cell.region in seen))
            seen.add(way.cell.region)
        self._roaming.credit(gains[plan.wait :])

    def _moves(self, world: World | None, is_roam: bool) -> Moves:
        """What gains at the place where the search is stuck is not what gains on the way there."""
        return self._roaming if is_roam else self._carrying if world else self._pushing

    def _actions(self, moves: Moves, way: Way, is_roam: bool, hard: float, stall: int) -> bytes:
        blind = max(_ROAM_BLIND_SHARE if is_roam else _PUSH_BLIND_SHARE, _HARD_BLIND_SHARE * hard)
        recent, first = way.route[-_RECENT_ACTIONS:], None
        if is_roam and recent and self._chance(_ONWARD_SHARE):
            first = recent[self._rng.integers(len(recent))]
        return moves.draw(_TRY_ACTIONS, self._choices(way, stall), blind, first)

    def _choices(self, way: Way, stall: int) -> int:
        """A policy can copy only the usual actions, so a route's first spare one comes late."""
        is_due = stall >= max(_SPARE_STALL, _SPARE_STALL_PER_REGION * self._archive.regions)
        is_allowed = is_due or max(way.route, default=0) >= self._usual
        return self._all if is_allowed and self._chance(_SPARE_SHARE) else self._usual

    def _wait(self, hard: float) -> bytes:
        """The shortest ways to a place all meet a lift at one phase. This tries the others."""
        if not self._chance(_WAIT_SHARE * hard):
            return b""
        action, length = self._rng.integers((self._usual, _LONGEST_WAIT)).tolist()
        return bytes([action] * length)

    def _chance(self, probability: float) -> bool:
        return self._rng.random() < probability
