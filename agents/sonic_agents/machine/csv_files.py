"""The one reader of CSV files, for level lists and for the tables that the package writes."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from sonic_agents.errors import UserError
from sonic_agents.machine.files import read_text

DELIMITERS = ",;\t| "  # Each kind of file knows its own by the names or levels that it gives.
_PADDING = "\0\x1a"  # What a power cut, or Windows's `copy`, leaves after the last row.
_BYTE_ORDER_MARK = "\ufeff"  # Files that were joined have one at each joint.


class CsvFile:
    """With `strict`, a quotation mark out of place is an error, and not part of its cell."""

    def __init__(self, path: Path, max_bytes: int, strict: bool) -> None:
        self.path, self._strict = path, strict
        text = read_text(path, max_bytes).rstrip(_PADDING).replace(_BYTE_ORDER_MARK, "")
        self.lines = io.StringIO(text, newline=None).readlines()

    def rows(
        self, delimiter: str, start: int = 0, stop: int | None = None
    ) -> Iterator[tuple[int, list[str]]]:
        """Each row of `lines[start:stop]`: the number of its first line, and its cells."""
        reader = csv.reader(
            self.lines[start:stop], delimiter=delimiter, skipinitialspace=True, strict=self._strict
        )
        line = start + 1
        try:
            for cells in reader:
                yield line, [cell.strip() for cell in cells]
                line = start + reader.line_num + 1
        except csv.Error as error:
            raise UserError(
                f"{self.path}, line {line}: its quotes cannot be read as CSV ({error})."
            ) from None
