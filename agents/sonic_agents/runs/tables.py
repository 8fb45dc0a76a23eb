"""Writing CSV files: logs that grow a row at a time, and tables that are written whole."""

import csv
import io
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from sonic_agents.errors import RunError
from sonic_agents.machine.files import keep_copy, replacing, write_whole
from sonic_agents.runs.saved_tables import Row, SavedTable, read_table

logger = logging.getLogger(__name__)


def format_rows(rows: Sequence[Sequence[Any]]) -> str:
    """CSV text in which None is an empty cell."""
    text = io.StringIO()
    rounded = ([f"{v:.9g}" if isinstance(v, float) else v for v in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(rounded)
    return text.getvalue()


def format_table(columns: Sequence[str], rows: Sequence[Row]) -> str:
    return format_rows([columns, *([row.get(name) for name in columns] for row in rows)])


def keep_if_resaved(path: Path, table: SavedTable) -> None:
    """Call this before rewriting a file, which may hold a person's title, order or notes."""
    ours, saved = format_table(*table).encode(), path.read_bytes()
    rest = saved[len(ours) :]  # At most a line that was cut short.
    if saved and not (saved.startswith(ours) and b"\n" not in rest):
        logger.info("%s was re-saved. That copy is kept as %s.", path, keep_copy(path, "resaved"))


class Table:
    """A CSV file to append to. It starts with the first `keep` rows of what is already there.

    A spreadsheet may save over the file while it grows. So the rows also go to a nameless file,
    from which `sync` puts them back.

    Args:
        keep: the number of rows, or the rows themselves if they have been read.
    """

    def __init__(self, path: Path, columns: Sequence[str], keep: int | SavedTable = 0) -> None:
        if isinstance(keep, int):
            old = read_table(path, {}) if keep and path.exists() else SavedTable([], [])
            keep = SavedTable(old.columns, old.rows[:keep])
        self.path, self.rows = path, len(keep.rows)
        self.columns = list(dict.fromkeys([*columns, *(keep.columns if keep.rows else ())]))
        text = format_table(self.columns, keep.rows).encode()
        write_whole(path, text)
        with self._writing():
            self._file = path.open("ab", buffering=0)
            self._spare = tempfile.TemporaryFile(buffering=0, dir=path.parent)  # noqa: SIM115
            _write(self._spare, text)

    def append(self, row: Mapping[str, Any]) -> None:
        line = format_rows([[row.get(name) for name in self.columns]]).encode()
        with self._writing():
            _write(self._file, line)
            _write(self._spare, line)
        self.rows += 1

    def sync(self) -> None:
        """Have the file on disk hold every row."""
        with self._writing():
            if self._was_replaced():
                self._restore()
            os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()
        self._spare.close()

    def _was_replaced(self) -> bool:
        ours = os.fstat(self._file.fileno())
        is_same = self.path.exists() and os.path.samestat(ours, self.path.stat())
        return not is_same or ours.st_size != self._spare.tell()

    def _restore(self) -> None:
        if self.path.exists():
            kept = keep_copy(self.path, "resaved")
            logger.warning("%s was saved over as it grew. That copy is now %s.", self.path, kept)
        with replacing(self.path) as partial, partial.open("wb") as file:
            self._spare.seek(0)
            try:
                shutil.copyfileobj(self._spare, file)
            finally:
                self._spare.seek(0, os.SEEK_END)
        self._file.close()
        self._file = self.path.open("ab", buffering=0)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RunError(f"Cannot write {self.path}: {error.strerror}.") from error


def _write(file: IO[bytes], data: bytes) -> None:
    while data:
        data = data[file.write(data) :]
