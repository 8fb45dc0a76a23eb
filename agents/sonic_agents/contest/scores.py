"""An evaluation folder: what was evaluated, and scores.csv."""

import json
import logging
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

from sonic_agents.contest.fingerprints import Digests, module_label, of_modules
from sonic_agents.errors import UserError
from sonic_agents.files import PARTIAL_SUFFIX, write_whole
from sonic_agents.games.catalog import Level
from sonic_agents.runs.saved_tables import SavedTable, read_table
from sonic_agents.runs.tables import format_rows, keep_if_resaved

logger = logging.getLogger(__name__)

FORMAT = 1
BEST_MOVIE = "best.bk2"  # In each trial's folder.
_DIFFERENCE = "difference.json"  # Beside it, if that episode scores otherwise on the plain path.
_KINDS = {
    "game": str,
    "state": str,
    "seed": int,
    "episodes": int,
    "steps": int,
    "score": float | None,
}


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

    def claim(
        self, terms: dict[str, Any], provenance: dict[str, Any], made_by: Digests | None = None
    ) -> None:
        """Begin an evaluation here, or go on with one whose terms, ROMs and code are the same."""
        if self._record.exists() and (record := self.read_record()) and self.read():
            self.check(terms, provenance["roms"], made_by or {})
            if not record["made_by"] or record.get("begun_unrecorded"):
                record["begun_unrecorded"] = True
                logger.warning(
                    "An earlier release began %s, and did not record the code, states and "
                    "scenarios behind its scores. If you have changed any, use another --run-dir.",
                    self.path,
                )
            for key in ("roms", "scenarios"):
                record[key] = record.get(key, {}) | provenance.get(key, {})
        elif not self.is_evaluation and any(
            not path.name.endswith(PARTIAL_SUFFIX) for path in self.path.iterdir()
        ):
            raise UserError(
                f"{self.path} is neither empty nor an evaluation. Choose another --run-dir."
            )
        else:  # With no score yet, there is nothing that a change could make stale.
            record = {"format": FORMAT, "terms": terms, **provenance, "made_by": {}}
        record["made_by"] |= made_by or {}
        devices = [*record.get("devices", ()), *provenance.get("devices", ())]
        self._write_record(record | {"devices": list(dict.fromkeys(devices))})

    def check(self, terms: dict[str, Any], roms: dict[str, Any], made_by: Digests) -> None:
        """Refuse the folder if any of these, or a module of the agent's, is not as it records."""
        record = self.read_record()
        modules = of_modules(record["modules"])
        self._refuse(
            _changed_files(record["made_by"], made_by | modules)
            + _changes(record["terms"], terms)
            + [f"the ROM of {change}" for change in _changed_files(record["roms"], roms)]
        )

    def add_modules(self, modules: Mapping[str, tuple[str, str]]) -> None:
        """Record the path and digest of each module that a trial's agent has imported."""
        record = self.read_record()
        digests = {module_label(name): digest for name, (_, digest) in modules.items()}
        self._refuse(_changed_files(record["made_by"], digests))
        record["made_by"] |= digests
        record["modules"] |= {name: path for name, (path, _) in modules.items()}
        self._write_record(record)

    def read(self) -> list[Score]:
        scores = [Score(*(row[name] for name in _KINDS)) for row in self._read_table().rows]
        for key, count in Counter(score.key for score in set(scores)).items():
            if count > 1:
                raise UserError(f"{self._scores} has {count} scores for {key[0]}, seed {key[1]}.")
        return list(dict.fromkeys(scores))

    def write(self, scores: Iterable[Score]) -> None:
        if self._scores.exists():
            keep_if_resaved(self._scores, SavedTable(list(_KINDS), self._read_table().rows))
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
            record["terms"] = {"env_params.wrappers": []} | record["terms"]
            record = {"made_by": {}, "modules": {}} | record  # Older records have neither.
            return record | {
                key: dict(record[key]) for key in ("terms", "roms", "made_by", "modules")
            }
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{self._record} is damaged. Choose another --run-dir.") from None

    def _write_record(self, record: dict[str, Any]) -> None:
        write_whole(self._record, json.dumps(record, indent=2) + "\n")

    def _read_table(self) -> SavedTable:
        return read_table(self._scores, _KINDS) if self._scores.exists() else SavedTable([], [])

    def _refuse(self, changes: Sequence[str]) -> None:
        if changes:
            named = "; ".join(changes[:3]) + f"; and {len(changes) - 3} more" * (len(changes) > 3)
            raise UserError(
                f"{self.path} holds another evaluation ({named}). Use another --run-dir."
            )


def record_replay(trial_dir: Path, score: float, plain_score: float) -> None:
    """Keep the best episode's score with the emulator's shortcuts and without, if they differ."""
    path = trial_dir / _DIFFERENCE
    if math.isclose(score, plain_score, abs_tol=1e-6):  # The rewards are summed in another order.
        path.unlink(missing_ok=True)
    else:
        write_whole(path, json.dumps({"format": 1, "score": score, "plain_score": plain_score}))


def _changed_files(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [f"{name} has changed" for name in old if new.get(name, old[name]) != old[name]]


def _changes(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """Only of the keys in both: a later release may add config keys."""
    shared = (key for key in old if key in new)
    return [
        f"{key} was {old[key]}, and is now {new[key]}" for key in shared if old[key] != new[key]
    ]
