"""An evaluation folder: what was evaluated, and scores.csv."""

import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

from sonic_agents.errors import UserError
from sonic_agents.files import PARTIAL_SUFFIX, write_whole
from sonic_agents.games.catalog import Level
from sonic_agents.runs.tables import format_rows, read_rows

FORMAT = 1
BEST_MOVIE = "best.bk2"  # In each trial's folder.
_DIFFERENCE = "difference.json"  # Beside it, if that episode scores otherwise on the plain path.


class Score(NamedTuple):
    """One level and seed. `score` is the mean of the finished episodes, or None with none."""

    game: str
    state: str
    seed: int
    episodes: int
    steps: int
    score: float | None

    @property
    def key(self) -> tuple[Level, int]:
        return Level(self.game, self.state), self.seed


class Mean(NamedTuple):
    value: float | None
    standard_error: float | None
    samples: int


def mean_of(values: Iterable[float | None]) -> Mean:
    """Of the values that are not None."""
    known = [value for value in values if value is not None]
    error = stdev(known) / math.sqrt(len(known)) if len(known) > 1 else None
    return Mean(fmean(known) if known else None, error, len(known))


def level_means(scores: Sequence[Score]) -> dict[Level, Mean]:
    """Each level's mean over its seeds."""
    by_level: dict[Level, list[float | None]] = {}
    for row in scores:
        by_level.setdefault(row.key[0], []).append(row.score)
    return {level: mean_of(values) for level, values in by_level.items()}


class ScoreFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._record, self._scores = path / "evaluation.json", path / "scores.csv"

    @property
    def is_evaluation(self) -> bool:
        return self._record.is_file()

    def trial_dir(self, level: Level, seed: int) -> Path:
        return self.path / level.game / level.state / str(seed)

    def claim(self, terms: dict[str, Any], provenance: dict[str, Any]) -> None:
        """Begin an evaluation here, or go on with one that has the same `terms` and ROMs."""
        if self._record.exists():
            record = self.read_record()
            changes = _changes(record["terms"], terms) + _changes(
                record["roms"], provenance["roms"]
            )
            if changes:
                raise UserError(
                    f"{self.path} holds another evaluation ({changes[0]}). Use another --run-dir."
                )
            record["roms"].update(provenance["roms"])
        elif any(not path.name.endswith(PARTIAL_SUFFIX) for path in self.path.iterdir()):
            raise UserError(
                f"{self.path} is neither empty nor an evaluation. Choose another --run-dir."
            )
        else:
            record = {"format": FORMAT, "terms": terms, **provenance}
        write_whole(self._record, json.dumps(record, indent=2) + "\n")

    def read(self) -> list[Score]:
        try:
            return [
                Score(
                    row["game"],
                    row["state"],
                    int(row["seed"]),
                    int(row["episodes"]),
                    int(row["steps"]),
                    float(row["score"]) if row["score"] else None,
                )
                for row in (read_rows(self._scores) if self._scores.exists() else ())
            ]
        except (KeyError, ValueError, TypeError):
            raise UserError(f"{self._scores} has been altered, and cannot be read.") from None

    def write(self, scores: Iterable[Score]) -> None:
        write_whole(self._scores, format_rows([Score._fields, *scores]))

    def read_difference(self, level: Level, seed: int) -> tuple[float, float] | None:
        """What `record_replay` kept of this trial, if the two scores differed."""
        path = self.trial_dir(level, seed) / _DIFFERENCE
        try:
            record = json.loads(path.read_bytes()) if path.exists() else None
            return record and (float(record["score"]), float(record["plain_score"]))
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{path} has been altered, and cannot be read.") from None

    def read_record(self) -> dict[str, Any]:
        try:
            record: dict[str, Any] = json.loads(self._record.read_bytes())
            if record["format"] > FORMAT:
                raise UserError(f"{self.path} is from a newer sonic-agents. Upgrade to use it.")
            return {**record, "terms": dict(record["terms"]), "roms": dict(record["roms"])}
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{self._record} is damaged. Choose another --run-dir.") from None


def record_replay(trial_dir: Path, score: float, plain_score: float) -> None:
    """Keep the best episode's score with the emulator's shortcuts and without, if they differ."""
    path = trial_dir / _DIFFERENCE
    if math.isclose(score, plain_score, abs_tol=1e-6):  # The rewards are summed in another order.
        path.unlink(missing_ok=True)
    else:
        write_whole(path, json.dumps({"format": 1, "score": score, "plain_score": plain_score}))


def _changes(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """Only of the keys in both: a later release may add config keys."""
    shared = (key for key in old if key in new)
    return [
        f"{key} was {old[key]}, and is now {new[key]}" for key in shared if old[key] != new[key]
    ]
