"""An evolution run's `generations/`: who played in each, and what it takes to replay them."""

import gzip
import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.numpy
from pydantic import BaseModel

from sonic_agents.agent import Arrays
from sonic_agents.errors import UserError, refuse_newer_format
from sonic_agents.games.catalog import Level
from sonic_agents.machine.files import write_whole
from sonic_agents.runs.checkpoints import to_bytes

FORMAT = 1


class Individual(BaseModel):
    """One episode. It is replayed from `genome` if there is one, or else from `actions`."""

    role: str
    level: Level
    seed: int
    score: float
    length: int
    behaviour: list[float]
    genome: Any = None
    actions: list[int] = []
    name: str | None = None  # The same for as long as it lives.
    parents: list[str] = []
    terms: dict[str, float] = {}  # The reward that it trained on.


class Generation(BaseModel):
    number: int
    steps: int  # The run's, at its end.
    individuals: list[Individual]
    allocation: Mapping[str, int] = {}  # CERL's rollouts for each learner.


class Generations:
    def __init__(self, run_dir: Path) -> None:
        self._folder = run_dir / "generations"

    def numbers(self) -> list[int]:
        names = (path.name.partition(".")[0] for path in self._folder.glob("*.json.gz"))
        return sorted(int(name) for name in names if name.isdecimal())

    def write(self, generation: Generation, arrays: Arrays) -> None:
        record, weights = self._paths(generation.number)
        if arrays:
            write_whole(weights, to_bytes(arrays))
        # Compressed, because siblings' chains of seeds are all but the same.
        text = json.dumps({"format": FORMAT, **generation.model_dump(exclude_defaults=True)})
        write_whole(record, gzip.compress(text.encode(), mtime=0))

    def read(self, number: int) -> Generation:
        path, _ = self._paths(number)
        if not path.is_file():
            known = self.numbers()
            hint = (
                f"They are {known[0]} to {known[-1]}." if known else "It is not an evolution run."
            )
            raise UserError(f"{self._folder.parent} has no generation {number}. {hint}")
        try:
            record = json.loads(gzip.decompress(path.read_bytes()))
            refuse_newer_format(record["format"], FORMAT, path)
            return Generation.model_validate(record)
        except (ValueError, KeyError, TypeError, EOFError, gzip.BadGzipFile, zlib.error):
            raise UserError(f"{path} is damaged.") from None

    def arrays(self, number: int) -> Arrays:
        _, path = self._paths(number)
        if not any(
            each.genome and each.genome[0] is None for each in self.read(number).individuals
        ):
            return {}
        try:
            return safetensors.numpy.load_file(path)
        except (OSError, safetensors.SafetensorError):
            raise UserError(f"{path} is missing or damaged.") from None

    def drop_after(self, steps: int) -> None:
        """Remove the generations that a resume will play again."""
        for number in reversed(self.numbers()):
            if self.read(number).steps <= steps:
                return
            for path in self._paths(number):
                path.unlink(missing_ok=True)

    def _paths(self, number: int) -> tuple[Path, Path]:
        return self._folder / f"{number:06d}.json.gz", self._folder / f"{number:06d}.safetensors"
