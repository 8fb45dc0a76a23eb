"""A training folder on disk: where its files are, who holds it, and which checkpoints stay."""

import itertools
import json
import re
import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from sonic_agents.errors import UserError, refuse_newer_format
from sonic_agents.machine.files import (
    PARTIAL_SUFFIX,
    FolderLock,
    keep_copy,
    replacing,
    require_inside,
    set_aside,
    write_whole,
)
from sonic_agents.machine.outputs import claim_folder
from sonic_agents.runs.checkpoints import read_description
from sonic_agents.runs.fingerprints import Fingerprint

FORMAT = 1


class RunFolder:
    def __init__(self, path: Path) -> None:
        self._lock: FolderLock | None = None
        self._place(path)

    def _place(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.yaml"
        self.provenance = path / "provenance.json"
        self.levels = path / "levels.csv"
        self.eval_levels = path / "eval_levels.csv"
        self.checkpoints = path / "checkpoints"
        self.last = self.checkpoints / "last.safetensors"
        self.best = self.checkpoints / "best.safetensors"
        self._logs = [path / f"{name}.csv" for name in ("episodes", "progress", "eval")]

    @classmethod
    def fresh(cls, parent: Path, stem: str) -> "RunFolder":
        """Make a folder with a name that no run has had: the stem and the time."""
        name = f"{stem}-{datetime.now():%Y%m%d-%H%M%S}"
        parent.mkdir(parents=True, exist_ok=True)
        for attempt in itertools.count(1):
            path = parent / (name if attempt == 1 else f"{name}-{attempt}")
            try:
                path.mkdir()
                break
            except FileExistsError:
                continue
        return cls(path)

    @classmethod
    def newest(cls, parent: Path, agent: str, stem: str | None = None) -> "RunFolder":
        """The agent's run under `parent` that was last started or resumed, with `stem` if given."""
        folders = [cls(config.parent) for config in parent.glob("*/config.yaml")]
        if stem:
            folders = [f for f in folders if re.match(rf"{re.escape(stem)}-\d{{8}}-", f.path.name)]
        runs = [f for f in folders if f.is_run and f.read_provenance()["agent"] == agent]
        if not runs:
            raise UserError(f"There is no {agent} run in {parent} to resume. Give --run-dir.")
        return max(runs, key=lambda folder: folder.provenance.stat().st_mtime_ns)

    @property
    def is_run(self) -> bool:
        # The config is written last, so a folder that has it has the rest.
        return self.config.is_file() and self.provenance.is_file()

    @property
    def is_unused(self) -> bool:
        """Whether it holds nothing, or only the beginnings of a run that took no step."""
        names = {path.name for path in self.path.iterdir()} if self.path.exists() else set()
        names = {name for name in names if not name.endswith(PARTIAL_SUFFIX)}
        begun = {self.provenance.name, self.levels.name, self.eval_levels.name}
        return not names or (self.provenance.name in names and names <= begun)

    @property
    def id(self) -> str | None:
        """Its checkpoints have the same. A run that release 0.3 began has none."""
        return self.read_provenance().get("id")

    @property
    def chosen(self) -> Path:
        """The checkpoint that the folder stands for."""
        return self.best if self.best.is_file() else self.last

    def check_links(self) -> None:
        """Refuse it if a record or a log is a link to somewhere else."""
        records = [self.config, self.provenance, self.levels, self.eval_levels, *self._logs]
        for path in [*records, self.path / "generations", *self.path.glob("generations/*")]:
            require_inside(path, self.path)

    def claim(self) -> None:
        """Lock it for a new run."""
        refusal = (
            "is not empty, and a new run never overwrites one. "
            "Add --resume to go on with it, or choose another --run-dir."
        )
        self._lock = claim_folder(self.path, lambda: self.is_unused, refusal)

    def lock(self) -> None:
        self._lock = FolderLock(self.path)

    def locate(self) -> Path:
        """Call this before writing. If the locked folder has been renamed, the paths follow it."""
        if self._lock and (path := self._lock.locate()) != self.path:
            self._place(path)
        return self.path

    def unlock(self) -> None:
        if self._lock:
            self._lock.close()

    def read_provenance(self) -> dict[str, Any]:
        try:
            record: dict[str, Any] = json.loads(self.provenance.read_bytes())
            refuse_newer_format(record["format"], FORMAT, self.path)
            record.update(
                agent=record["agent"],
                roms=dict(record["roms"]),
                resumes=list(map(dict, record["resumes"])),
            )
            Fingerprint.model_validate(record)
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{self.provenance} is damaged, or is not a run's.") from error
        return record

    def write_provenance(self, record: dict[str, Any]) -> None:
        write_whole(self.provenance, json.dumps({"format": FORMAT, **record}, indent=2) + "\n")

    def read_fingerprint(self) -> Fingerprint:
        return Fingerprint.model_validate(self.read_provenance())

    def numbered(self) -> dict[int, Path]:
        """The kept checkpoints by step count, oldest first."""
        paths = self.checkpoints.glob("step-*.safetensors")
        return dict(sorted((int(p.stem[5:]), p) for p in paths if p.stem[5:].isdecimal()))

    def keep_last(self, steps: int, count: int) -> None:
        """Give the last checkpoint its numbered name, and delete all but `count` of those."""
        if count:
            self.copy_last(self.checkpoints / f"step-{steps:012d}.safetensors")
        paths = list(self.numbered().values())
        for path in paths[: max(0, len(paths) - count)]:
            path.unlink()

    def copy_last(self, path: Path) -> None:
        # Not a hard link, or a user who copied over one name would overwrite them all.
        with replacing(path) as partial:
            shutil.copyfile(self.last, partial)

    def set_aside_after(self, steps: int) -> None:
        """Keep, under other names, the checkpoints and logs that a resume goes back on."""
        later = [path for at, path in self.numbered().items() if at > steps]
        with suppress(UserError):
            later += [self.best] * (read_description(self.best).steps > steps)
        for path in filter(Path.exists, self._logs):
            if not self.last.exists():
                set_aside(path, "abandoned")
            elif later:
                keep_copy(path, "abandoned")
        for path in later:
            set_aside(path, "abandoned")

    def remove_partial_files(self) -> None:
        for folder in (self.path, self.checkpoints):
            for path in folder.glob(f".*{PARTIAL_SUFFIX}"):
                path.unlink()
