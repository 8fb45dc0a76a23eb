"""Many generated levels under one name, such as `DuneZone.Seed0-999`, which includes both ends."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sonic_agents.errors import UserError
from sonic_agents.games.catalog import MAX_SEED, Game, Level

LONG_LIST = 1000  # A list of more levels than this is stored, and logged, by its ranges.
_RANGE = re.compile(
    r"(.+)\.seed([0-9]{1,18}) *(?:-|\.\.\.?) *(?:seed)?([0-9]{1,18})", re.IGNORECASE
)
_GENERATED = re.compile(r"(.+)\.Seed(0|[1-9][0-9]{0,8})")


class SeedRange(NamedTuple):
    game: str
    zone: str
    seeds: range

    @property
    def name(self) -> Level:
        return Level(self.game, f"{self.zone}.Seed{self.seeds[0]}-{self.seeds[-1]}")

    def levels(self) -> Iterator[Level]:
        return (Level(self.game, f"{self.zone}.Seed{seed}") for seed in self.seeds)


def read_range(game: Game, state: str) -> SeedRange | None:
    """The range that a person's `state` names, in any letter case, or None if it is not one."""
    if game.match_state(state) or not (match := _RANGE.fullmatch(state.strip())):
        return None
    first = game.level(f"{match[1]}.Seed{match[2]}")
    seeds = range(int(match[2]), int(match[3]) + 1)
    if not seeds or seeds[-1] > MAX_SEED:
        raise UserError(f"{state} should run from a lower seed to a higher, up to {MAX_SEED}.")
    return SeedRange(game.name, first.state.rpartition(".")[0], seeds)


def shortened(levels: Sequence[Level]) -> list[Level]:
    """In a long list, each run of consecutive seeds becomes its range's name."""
    return [name for name, _ in _runs(levels)]


def range_names(levels: Sequence[Level]) -> dict[Level, Level]:
    """Each level's name in `shortened(levels)`."""
    return {level: name for name, members in _runs(levels) for level in members}


def covered(names: Iterable[Level], levels: Iterable[Level]) -> set[Level]:
    """Those of `levels` that are among `names`, or in a range that is."""
    names = set(names)
    ranges = [found for name in names if (found := _stored_range(name))]

    def is_in_range(level: Level) -> bool:
        zone, seed = _zone_and_seed(level)
        return any((level.game, zone) == each[:2] and seed in each.seeds for each in ranges)

    return {level for level in levels if level in names or is_in_range(level)}


def is_range(name: Level) -> bool:
    return _stored_range(name) is not None


def count_levels(names: Iterable[Level]) -> int:
    return sum(len(found.seeds) if (found := _stored_range(name)) else 1 for name in names)


def first_level(name: Level) -> Level:
    return next(found.levels()) if (found := _stored_range(name)) else name


def _stored_range(name: Level) -> SeedRange | None:
    match = _RANGE.fullmatch(name.state)
    seeds = range(int(match[2]), int(match[3]) + 1) if match else range(0)
    return SeedRange(name.game, match[1], seeds) if match and seeds else None


def _zone_and_seed(level: Level) -> tuple[str | None, int]:
    match = _GENERATED.fullmatch(level.state)
    return (match[1], int(match[2])) if match else (None, -1)


def _runs(levels: Sequence[Level]) -> Iterator[tuple[Level, list[Level]]]:
    def run_of(entry: tuple[int, Level]) -> object:
        place, level = entry
        zone, seed = _zone_and_seed(level)
        return (level.game, zone, seed - place) if zone and len(levels) > LONG_LIST else place

    for _, entries in itertools.groupby(enumerate(levels), run_of):
        first, *rest = members = [level for _, level in entries]
        zone, seed = _zone_and_seed(first)
        seeds = range(seed, seed + len(members))
        yield SeedRange(first.game, str(zone), seeds).name if rest else first, members
