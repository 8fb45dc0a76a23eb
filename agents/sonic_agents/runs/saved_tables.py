"""The tables that we write, read back by their columns' kinds, even after a spreadsheet's save."""

import itertools
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sonic_agents.errors import UserError
from sonic_agents.machine.csv_files import DELIMITERS, CsvFile
from sonic_agents.runs.saved_numbers import NumberReader

MAX_TABLE_BYTES = 4 << 30
_HEADER_LINES = 20  # Titles may stand above the header.

Kinds = Mapping[str, Any]  # By column: str, int, float, or `float | None` if it may be empty.
Row = dict[str, Any]


class SavedTable(NamedTuple):
    columns: list[str]
    rows: list[Row]


def read_table(path: Path, kinds: Kinds, order_by: str | None = None) -> SavedTable:
    """A table that has at least the columns of `kinds`, or an error that names the line.

    Any other column comes as numbers where it holds them, and otherwise as text. The rows are
    sorted by `order_by`, since a person may have sorted them by something else.
    """
    file = CsvFile(path, MAX_TABLE_BYTES, strict=True)
    if not any(line.strip() for line in file.lines):
        return SavedTable(list(kinds), [])
    delimiter, skipped, header = _find_header(file, kinds)
    lines = [
        (line, cells)
        for line, cells in file.rows(delimiter, skipped + 1)
        if any(cells) and _names(cells[: len(header)], kinds) != header
    ]
    for line, cells in lines:
        if any(cells[len(header) :]):
            raise UserError(f"{path}, line {line}: it has more cells than the header has names.")
    columns = [name for name in header if name]
    texts = [{n: cell for n, cell in zip(header, cells, strict=False) if n} for _, cells in lines]
    numbers = NumberReader(
        (cell for row in texts for name, cell in row.items() if kinds.get(name) not in (str, int)),
        (cell for row in texts for name, cell in row.items() if kinds.get(name) is int),
        delimiter,
    )
    rows: list[Row] = []
    for (line, cells), cells_by_name in zip(lines, texts, strict=True):
        # A kill or a full disk can cut the last line short. No checkpoint counts such a line.
        may_be_cut = (
            order_by is not None
            and line == lines[-1][0]
            and not (file.lines[-1].endswith("\n") or cells_by_name.get(header[-1]))
        )
        try:
            row = {n: _value(n, cells_by_name.get(n, ""), kinds.get(n), numbers) for n in columns}
        except ValueError as error:
            if may_be_cut:
                break
            raise UserError(f"{path}, line {line}: {error}. Nothing was changed.") from None
        if may_be_cut and len(cells) < len(header) and _goes_back([*rows, row], order_by):
            break
        rows.append(row)
    if order_by:
        rows.sort(key=lambda row: row[order_by])
    return SavedTable(columns, rows)


def _goes_back(rows: list[Row], order_by: str | None) -> bool:
    """Whether the last row is the only one that is out of order."""
    *earlier, last = (row[order_by or ""] for row in rows)
    return bool(earlier) and earlier == sorted(earlier) and last < earlier[-1]


def _find_header(file: CsvFile, kinds: Kinds) -> tuple[str, int, list[str]]:
    """The delimiter, the number of lines above the header, and the columns' names."""
    for above, delimiter in itertools.product(range(_HEADER_LINES), DELIMITERS):
        try:
            _, cells = next(file.rows(delimiter, above, above + 1), (0, []))
        except UserError:
            continue  # A title may hold anything.
        if set(kinds) <= set(names := _names(cells, kinds)):
            for name in (name for name in names if name and names.count(name) > 1):
                raise UserError(f"{file.path}, line {above + 1}: two columns are called {name}.")
            return delimiter, above, names
    raise UserError(f"{file.path}, line 1: it should name the columns {', '.join(kinds)}.")


def _names(cells: list[str], kinds: Kinds) -> list[str]:
    return [name.casefold() if name.casefold() in kinds else name for name in cells]


def _value(name: str, cell: str, kind: Any, numbers: NumberReader) -> Any:
    if not cell:
        if kind in (str, int, float):
            raise ValueError(f"its {name} is missing")
        return None
    if kind is str:
        return cell
    try:
        if kind is int or (kind is None and cell.isdecimal()):
            return numbers.whole(cell)
        if not math.isfinite(number := numbers.number(cell)) and kind:
            raise ValueError("is not a finite number")
    except ValueError as error:
        if kind is None:
            return cell
        raise ValueError(f"its {name}, {cell[:40]!r}, {error}") from None
    return number
