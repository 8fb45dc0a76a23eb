"""A sweep's folder, and its record of what made the results in it."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from sonic_agents.errors import UserError, refuse_newer_format
from sonic_agents.machine.bundled import VERSION
from sonic_agents.machine.files import FolderLock, require_inside, set_aside, write_whole
from sonic_agents.machine.outputs import claim_folder
from sonic_agents.runs.fingerprints import Digests, Fingerprint, changed_settings, refuse_changes

FORMAT = 1
_TRAINING, _HELD_OUT = "training", "held_out"


class _Record(Fingerprint):
    """sweep.json. Release 0.4 wrote only `format`."""

    format: int
    release: str = "0.4"
    # The settings outside the grid, for each set of keys that has been its grid.
    terms: dict[str, dict[str, Any]] = Field(default_factory=dict)


class SweepFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._record = path, path / "sweep.json"
        self.ranking = path / "ranking.csv"

    def training(self, label: str, seed: int) -> Path:
        return require_inside(self.path / _TRAINING / (label or "all") / f"seed-{seed}", self.path)

    def held_out(self, label: str, seed: int) -> Path:
        return require_inside(self.path / _HELD_OUT / label / f"seed-{seed}", self.path)

    def lock(self) -> FolderLock:
        refusal = "is neither empty nor a sweep. Choose another --run-dir."
        return claim_folder(self.path, self._record.is_file, refusal)

    @property
    def release(self) -> str:
        """The one that began it."""
        return self._read().release

    def claim(self, grid: Collection[str], terms: dict[str, Any], made_by: Digests) -> None:
        """Begin a sweep, or go on with one that agrees with all of these."""
        own = {" ".join(sorted(grid)): terms}
        new = _Record(format=FORMAT, release=VERSION, terms=own, made_by=made_by)
        old = self._read() if self._record.exists() else new
        if not self._has_results():
            # Nothing can be stale yet. But a run that was begun would go on with its own levels.
            if old != new and (self.path / _TRAINING).exists():
                set_aside(self.path / _TRAINING, ".abandoned")
            self._write(new)
        elif old.release == VERSION:
            changes = []
            for keys, earlier in old.terms.items():
                shared = sorted((earlier.keys() | terms.keys()) - {*keys.split(), *grid})
                was, now = ({key: each.get(key) for key in shared} for each in (earlier, terms))
                changes += changed_settings(was, now, ())
            refuse_changes(self.path, "sweep", [*dict.fromkeys(changes), *old.changes(made_by)])
            update = {"terms": old.terms | own, "made_by": old.made_by | made_by}
            self._write(old.model_copy(update=update))

    def require_unchanged(self, made_by: Digests) -> None:
        """Call this before each piece of work, since a file may be edited while a sweep runs."""
        if (record := self._read()).release != VERSION:
            raise UserError(
                f"Release {record.release} began {self.path}, and its scores cannot be mixed with "
                "this release's. Finish it with that release, or use another --run-dir."
            )
        refuse_changes(self.path, "sweep", record.changes(made_by))

    def add_files(self, used: Fingerprint) -> None:
        """Record the modules and data that a run or an evaluation has used."""
        record = self._read()
        self._write(record.model_copy(update=dict(used.of_agent().joined(record))))

    def _has_results(self) -> bool:
        patterns = (f"{_TRAINING}/*/*/checkpoints/*.safetensors", f"{_HELD_OUT}/*/*/scores.csv")
        return any(any(self.path.glob(pattern)) for pattern in patterns)

    def _read(self) -> _Record:
        try:
            values = json.loads(require_inside(self._record, self.path).read_bytes())
            refuse_newer_format(values["format"], FORMAT, self.path)
            return _Record.model_validate(values)
        except (json.JSONDecodeError, UnicodeError, ValidationError, KeyError, TypeError):
            raise UserError(f"{self._record} is damaged. Choose another --run-dir.") from None

    def _write(self, record: _Record) -> None:
        write_whole(self._record, record.model_dump_json(indent=2) + "\n")
