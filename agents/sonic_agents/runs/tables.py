"""CSV logs that grow a row at a time, and can be cut back to a checkpoint."""

import csv
import io
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sonic_agents.errors import RunError
from sonic_agents.files import read_text, write_whole

_MAX_BYTES = 4 << 30


def format_rows(rows: Sequence[Sequence[Any]]) -> str:
    """CSV text in which None is an empty cell."""
    text = io.StringIO()
    rounded = ([f"{v:.9g}" if isinstance(v, float) else v for v in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(rounded)
    return text.getvalue()


def read_rows(path: Path) -> Iterator[dict[str, str]]:
    return csv.DictReader(io.StringIO(read_text(path, _MAX_BYTES)))


class Table:
    """A CSV file to append to. It starts with the first `keep` rows of what is already there."""

    def __init__(self, path: Path, columns: Sequence[str], keep: int = 0) -> None:
        self.path, self.columns, self.rows = path, list(columns), 0
        old = read_rows(path) if keep and path.exists() else iter(())
        kept = [row for _, row in zip(range(keep), old, strict=False)]
        self.columns += [name for name in (kept[0] if kept else ()) if name not in self.columns]
        self.rows = len(kept)
        cells = [[row.get(name) for name in self.columns] for row in kept]
        write_whole(path, format_rows([self.columns, *cells]))
        self._file = path.open("ab", buffering=0)

    def append(self, row: Mapping[str, Any]) -> None:
        line = format_rows([[row.get(name) for name in self.columns]]).encode()
        with self._writing():
            while line:
                line = line[self._file.write(line) :]
        self.rows += 1

    def sync(self) -> None:
        with self._writing():
            os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RunError(f"Cannot write {self.path}: {error.strerror}.") from error
