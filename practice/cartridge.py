"""What the tools need to know of a practice game."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sonic_agents.games.catalog import MAX_SEED, OUR_INTEGRATIONS


@dataclass(frozen=True)
class Cartridge:
    game: str
    folder: Path
    zones: tuple[str, ...]  # In the ROM's order.
    acts: tuple[str, ...]
    rom_size: int
    console_sources: tuple[str, ...]  # The C files that touch the hardware.
    rule_sources: tuple[str, ...]  # Those that the search compiles for this machine too.
    console_headers: Callable[[], dict[str, str]]  # Generated files, by name.
    rule_headers: Callable[[], dict[str, str]] = dict
    compiler_flags: tuple[str, ...] = ()

    @property
    def integration(self) -> Path:
        return OUR_INTEGRATIONS / f"{self.game}-v0"

    @property
    def solutions(self) -> Path:
        return self.folder / "solutions.csv"

    def read_solutions(self) -> dict[str, dict[str, str]]:
        """Each act's row."""
        with self.solutions.open(newline="") as file:
            return {row["state"]: row for row in csv.DictReader(file)}

    def paths(self, *sources: str) -> list[Path]:
        return [self.folder / "src" / name for name in sources]

    def zone_and_seed(self, state: str) -> tuple[int, int]:
        """An act's seed lies past every `Seed<N>`, so a user's seeds never repeat an act."""
        zone, _, name = state.partition(".")
        number = int(name.removeprefix("Act").removeprefix("Seed"))
        return self.zones.index(zone), MAX_SEED + number if name.startswith("Act") else number
