"""An evaluation folder: what was evaluated, and scores.csv."""

import json
import logging
import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from sonic_agents.errors import UserError, refuse_newer_format
from sonic_agents.games.catalog import Level
from sonic_agents.machine.bundled import VERSION
from sonic_agents.machine.files import FolderLock, require_inside, write_whole
from sonic_agents.machine.outputs import claim_folder
from sonic_agents.runs import backtracking, fingerprints
from sonic_agents.runs.fingerprints import Digests, Fingerprint
from sonic_agents.runs.saved_tables import SavedTable, read_table
from sonic_agents.runs.tables import format_rows, keep_if_resaved

logger = logging.getLogger(__name__)

FORMAT = 1
BEST_MOVIE = "best.bk2"  # In each trial's folder.
USED_FILES = "used_files.json"  # There too, until the trial's score is kept.
_DIFFERENCE = (
    "difference.json"  # There too, if the best episode scores otherwise on the plain path.
)
TRAINED_ON, CHOSEN_ON = "trained on", "checkpoint chosen on"
DIFFERS, CUT_SHORT = "differs on the plain path", "budget not spent"
_FLAGS = TypeAdapter(dict[str, list[str]])
_KINDS = {
    "game": str,
    "state": str,
    "seed": int,
    "episodes": int,
    "steps": int,
    "score": float | None,
}


class Score(NamedTuple):
    """One level and seed. `score` is the mean of the episodes that ended, or None with none."""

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
        if any("/" in name or name == ".." for name in level):
            raise UserError(f"{self._scores} names {str(level)[:80]!r}, which is no level.")
        return require_inside(self.path / level.game / level.state / str(seed), self.path)

    def trial_file(self, level: Level, seed: int, name: str) -> Path:
        return require_inside(self.trial_dir(level, seed) / name, self.path)

    def lock(self) -> FolderLock:
        refusal = "is neither empty nor an evaluation. Choose another --run-dir."
        return claim_folder(self.path, lambda: self.is_evaluation, refusal)

    def claim(self, new: dict[str, Any], trials: Collection[tuple[Level, int]]) -> None:
        """Begin an evaluation with the record `new`, or go on with one that agrees with it."""
        if not (self.is_evaluation and (record := self.read_record()) and (scores := self.read())):
            # With no score yet, there is nothing that a change could make stale.
            self._write_record({"format": FORMAT, **new})
            return
        release = record.get("versions", {}).get("sonic-agents")
        if release != VERSION and set(trials) <= {score.key for score in scores}:
            self.check(new["terms"], fingerprints.without_package(new["made_by"]))
            if not new["flags"].keys() <= record["flags"].keys():  # It kept none.
                stored = json.loads(self._record.read_bytes())
                self._write_record(stored | {"flags": new["flags"] | record["flags"]})
            logger.warning(
                "An earlier release began %s. These are the scores that it gave.", self.path
            )
            return
        if release != VERSION:
            raise UserError(
                f"Release {release} began {self.path}, and its scores cannot be mixed with this "
                "release's. Finish it with that release, or use another --run-dir."
            )
        self.check(new["terms"], new["made_by"])
        record["terms"] |= new["terms"]  # A new game may tell `backtracking: auto` from true.
        for key in ("roms", "scenarios", "made_by", "flags"):
            record[key] = record.get(key, {}) | new[key]
        record["devices"] = list(dict.fromkeys([*record.get("devices", ()), *new["devices"]]))
        self._write_record(record)

    def check(self, terms: dict[str, Any], made_by: Digests) -> None:
        """Refuse the folder if any of these, or a file that the agent used, is not as recorded."""
        record = self.read_record()
        changes = Fingerprint.model_validate(record).changes(made_by)
        self._refuse(
            changes + fingerprints.changed_settings(record["terms"], terms, record["roms"])
        )

    def add_files(self, used: Fingerprint) -> None:
        """Record the modules and data that a trial's agent has used."""
        record = self.read_record()
        known = Fingerprint.model_validate(record)
        self._refuse(
            [f"{n} has changed" for n in fingerprints.differing(known.made_by, used.made_by)]
        )
        self._write_record(record | known.joined(used).model_dump())

    def add_flag(self, level: Level, flag: str) -> None:
        record = self.read_record()
        if flag not in (flags := record["flags"].setdefault(str(level), [])):
            flags.append(flag)
            self._write_record(record)

    def read_flags(self) -> dict[Level, list[str]]:
        """Why each level's score may mislead. Before release 0.5, "trained on" was not kept."""
        record, flags = self.read_record(), dict[Level, list[str]]()
        for level, seed in (row.key for row in self.read()):
            found = [*record["flags"].get(str(level), ()), *game_flags(record, level.game)]
            found += [DIFFERS] * bool(self.read_difference(level, seed))
            flags[level] = list(dict.fromkeys([*flags.get(level, ()), *found]))
        return flags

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
        path = self.trial_file(level, seed, _DIFFERENCE)
        try:
            record = json.loads(path.read_bytes()) if path.exists() else None
            return record and (float(record["score"]), float(record["plain_score"]))
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{path} has been altered, and cannot be read.") from None

    def read_record(self) -> dict[str, Any]:
        try:
            record: dict[str, Any] = json.loads(
                require_inside(self._record, self.path).read_bytes()
            )
            refuse_newer_format(record["format"], FORMAT, self.path)
            terms = {"env_params.wrappers": []} | record["terms"]
            record["terms"] = backtracking.settled(terms, record)
            record |= Fingerprint.model_validate(record).model_dump()
            for game, rom in dict(record["roms"]).items():
                record["made_by"].setdefault(fingerprints.rom_label(game), rom["sha1"])
            return record | {"flags": _FLAGS.validate_python(record.get("flags", {}))}
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{self._record} is damaged. Choose another --run-dir.") from None

    def _write_record(self, record: dict[str, Any]) -> None:
        write_whole(self._record, json.dumps(record, indent=2) + "\n")

    def _read_table(self) -> SavedTable:
        path = require_inside(self._scores, self.path)
        return read_table(path, _KINDS) if path.exists() else SavedTable([], [])

    def _refuse(self, changes: Sequence[str]) -> None:
        fingerprints.refuse_changes(self.path, "evaluation", changes)


def game_flags(record: Mapping[str, Any], game: str) -> list[str]:
    """From a run's or an evaluation's record. The first release recorded no scenarios."""
    is_stand_in = record["roms"].get(game, {}).get("stand_in")
    has_own_rules = record.get("scenarios", {}).get(game, {}).get("own_files")
    return ["stand-in ROM"] * bool(is_stand_in) + ["your own scenario"] * bool(has_own_rules)


def record_replay(trial_dir: Path, score: float, plain_score: float) -> None:
    """Keep the best episode's score with the emulator's shortcuts and without, if they differ."""
    path = trial_dir / _DIFFERENCE
    if math.isclose(score, plain_score, abs_tol=1e-6):  # The rewards are summed in another order.
        path.unlink(missing_ok=True)
    else:
        write_whole(path, json.dumps({"format": 1, "score": score, "plain_score": plain_score}))
