"""A search of its own for each state of the world, in which old ground counts as new again."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sonic_agents.solve.archive import Archive, Way
from sonic_agents.solve.facts import Fact, LastingBytes

_WORLD_BYTES = 600  # About what one takes in memory, beside its cells.
_HEAD_START = 3  # Tries that a new world is taken to have had, so that its price counts at once.
_LAG_REGIONS = 15  # A world so far behind the front gets half as many tries.
_GAINING_TRY = 0.25  # What a try counts for, if it raises its world's best score.
_SHARED_TRY = 0.5  # What another world's try counts for, if this world's fact was true in it too.
_CARRIED_RATE = 0.05  # The weight of the latest try in `carried`.
_LEAST_SHARE = 0.02  # What is left to a world whose fact is always true.


@dataclass(slots=True)
class World:
    """The cells that have been reached while one fact was true."""

    fact: Fact
    peak: float  # The highest among the routes on which its fact has come true.
    best: float  # The highest score of its cells.
    tries: float = 0.0
    carried: float = 0.0  # The share of the main archive's recent tries in which its fact was true.
    archive: Archive = field(default_factory=Archive)

    def add_try(self, ways: Sequence[Way]) -> None:
        best = max((way.score for way in ways), default=self.best)
        self.tries += _GAINING_TRY if best > self.best else 1
        self.best = max(self.best, best)
        for way in ways:
            self.archive.offer(way)


class Worlds:
    """There is one for each fact, and none for a combination, so their number stays small."""

    def __init__(self, lasting: LastingBytes) -> None:
        self._lasting = lasting
        self._worlds: dict[Fact, World] = {}

    def __len__(self) -> int:
        return len(self._worlds)

    def enter(self, fact: Fact, way: Way) -> None:
        """The last action of this way has made the fact true."""
        if (world := self._worlds.get(fact)) is None:
            world = self._worlds[fact] = World(fact, way.peak, way.score)
        world.peak = max(world.peak, way.peak)
        world.archive.offer(way)

    def note_start(self, ram: np.ndarray, chosen: World | None) -> None:
        """Call with RAM as a try begins, and with the world that it was chosen from, if any."""
        values = ram.data
        for (place, value), world in self._worlds.items():
            is_true = values[place] == value
            if chosen is None:
                world.carried += _CARRIED_RATE * (is_true - world.carried)
            elif is_true and world is not chosen:
                world.tries += _SHARED_TRY

    def choose(self, fronts: Sequence[float]) -> World | None:
        """The one that is furthest behind its share of the tries. The newest wins a tie.

        A world has a small share if it arose far from the front, if its byte takes many values,
        or if the main search is in it anyway. `fronts` has the rising scores at which the search
        has made progress.
        """
        self._worlds = {
            fact: world for fact, world in self._worlds.items() if fact in self._lasting
        }

        def spent(world: World) -> float:
            lag = _LAG_REGIONS + len(fronts) - bisect.bisect(fronts, world.peak)
            price = lag * self._lasting.changes(world.fact) / (1 + _LEAST_SHARE - world.carried)
            return (_HEAD_START + world.tries) * price

        return min(reversed(self._worlds.values()), key=spent, default=None)

    def shrink_to(self, max_bytes: int) -> int:
        """Forget those that have had the most tries. Returns the memory that the rest take."""
        total = sum(_WORLD_BYTES + world.archive.bytes for world in self._worlds.values())
        if total > max_bytes:
            worlds = sorted(self._worlds.values(), key=lambda world: world.tries)
            while total > max_bytes:
                total -= _WORLD_BYTES + worlds[-1].archive.bytes
                del self._worlds[worlds.pop().fact]
        return total
