"""Go-Explore's archive (Ecoffet et al. 2021): the best known way to each cell."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sonic_agents.solve.cells import Cell
from sonic_agents.solve.draws import weighted

_CELL_BYTES, _REGION_BYTES = 600, 700  # About what each takes in memory, beside the routes.
_DELAY_COST = 0.2  # Of the best route's pace: what each action takes from a region's value.
_FRONT_REGIONS = 6  # By score, the region of this rank gets a quarter of the first one's tries.
_PEAK_REGIONS = 10  # By peak, the region of this rank gets half of them.
_GROUND_ODDS = 3  # A hero on the ground has more choices than one in the air.
_DETOUR_ACTIONS = 16  # A cell reached so much later than its region gets half as many tries.
_DEATHS_TO_DROP = 4


class Way(NamedTuple):
    """A route from the level's start, with one byte for each action, and where it ends."""

    cell: Cell
    route: bytes
    score: float
    peak: float  # The highest score along the route.


START = Way(Cell(None, None), b"", 0.0, 0.0)


@dataclass(slots=True)
class _Entry:
    way: Way
    tries: int = 0  # How often the search has gone on from this cell.
    visits: int = 0  # How often play has come back to it.
    deaths: int = 0  # How many tries in a row have died at once.


@dataclass(slots=True)
class _Region:
    score: float
    actions: int  # The fewest that have reached it.
    peak: float  # Of that shortest route.
    has_ground: bool = False
    tries: int = 0
    entries: dict[Hashable, _Entry] = field(default_factory=dict)

    def is_shortcut(self, way: Way) -> bool:
        return len(way.route) + _DETOUR_ACTIONS <= self.actions

    def promise(self, entry: _Entry) -> float:
        detour = (len(entry.way.route) - self.actions) / _DETOUR_ACTIONS
        wear = (1 + entry.tries) * math.sqrt(math.sqrt(1 + entry.visits))
        return (_GROUND_ODDS if entry.way.cell.is_level else 1) / (wear * (1 + detour * detour))


class Archive:
    """`bytes` is about how much memory it takes. Once it has a cell, it is never empty."""

    def __init__(self) -> None:
        self._regions: dict[Hashable, _Region] = {}
        self._cells = self.bytes = 0

    def __len__(self) -> int:
        return self._cells

    def __contains__(self, cell: Cell) -> bool:
        return self.has_region(cell) and cell.detail in self._regions[cell.region].entries

    @property
    def regions(self) -> int:
        return len(self._regions)

    def ways(self) -> list[Way]:
        return [entry.way for region in self._regions.values() for entry in region.entries.values()]

    def has_region(self, cell: Cell) -> bool:
        return cell.region in self._regions

    def is_new_ground(self, way: Way) -> bool:
        """Whether it ends in a new region, or is a shortcut to a known one."""
        return (region := self._regions.get(way.cell.region)) is None or region.is_shortcut(way)

    def tries_near(self, way: Way) -> int:
        return self._regions[way.cell.region].tries

    def offer(self, way: Way) -> None:
        """Keep it if it is the shortest to its cell."""
        if (region := self._regions.get(way.cell.region)) is None:
            region = self._regions[way.cell.region] = _Region(way.score, len(way.route), way.peak)
            self.bytes += _REGION_BYTES
        elif region.is_shortcut(way):
            region.tries //= 2  # More tries from here carry the saving to the regions beyond.
        if len(way.route) < region.actions:
            region.actions, region.peak = len(way.route), way.peak
        region.score = max(region.score, way.score)
        region.has_ground |= way.cell.is_level
        if (known := region.entries.get(way.cell.detail)) is None:
            region.entries[way.cell.detail] = _Entry(way)
            self._cells += 1
            self.bytes += _CELL_BYTES + len(way.route)
            return
        known.visits += 1
        if (saved := len(known.way.route) - len(way.route)) > 0:
            self.bytes -= saved
            known.way, known.deaths = way, 0

    def choose(self, rng: np.random.Generator, by_peak: bool = False) -> Way:
        """A seldom tried cell, in the region that is furthest behind its share of the tries.

        A region's share falls steeply with its rank by score. With `by_peak` it falls gently with
        its rank by peak, so that a way which has given up score to go left counts as the front.
        """
        regions = list(self._regions.values())
        if by_peak:
            price = _PEAK_REGIONS + _ranks(regions, [region.peak for region in regions])
        else:
            price = (_FRONT_REGIONS + _ranks(regions, [region.score for region in regions])) ** 2
        price *= [1 if region.has_ground else _GROUND_ODDS for region in regions]
        tries = np.array([region.tries for region in regions]) + 1 + rng.random(len(regions))
        region = regions[int((tries * price).argmin())]
        entries = list(region.entries.values())
        entry = entries[weighted([region.promise(entry) for entry in entries], rng)]
        region.tries += 1
        entry.tries += 1
        return entry.way

    def note_outcome(self, way: Way, was_fatal: bool) -> None:
        """A way from which every try dies at once is dropped, so that a slower one can replace it.

        Such a hero is alive, but may be out of air or in the path of a crusher.
        """
        entry = self._regions[way.cell.region].entries[way.cell.detail]
        entry.deaths = entry.deaths + 1 if was_fatal else 0
        if entry.deaths >= _DEATHS_TO_DROP and way.route and self._cells > 1:
            self._drop(entry.way)

    def forget_half(self) -> None:
        """The ways of lowest peak go."""
        for way in sorted(self.ways(), key=lambda way: way.peak)[: self._cells // 2]:
            self._drop(way)

    def _drop(self, way: Way) -> None:
        region = self._regions[way.cell.region]
        del region.entries[way.cell.detail]
        self._cells -= 1
        self.bytes -= _CELL_BYTES + len(way.route)
        if not region.entries:
            del self._regions[way.cell.region]
            self.bytes -= _REGION_BYTES


def _ranks(regions: list[_Region], values: list[float]) -> np.ndarray:
    """0 for the best. A slow route ranks lower, since a level has a time limit."""
    scores, actions = np.array(values), np.array([region.actions for region in regions])
    best = scores.argmax()
    cost = _DELAY_COST * max(0.0, scores[best]) / max(1, actions[best])
    ranks = np.empty(len(scores), np.int64)
    ranks[np.argsort(cost * actions - scores, kind="stable")] = np.arange(len(scores))
    return ranks
