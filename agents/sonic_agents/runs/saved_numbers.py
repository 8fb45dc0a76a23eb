"""Numbers as spreadsheets save them: with a decimal comma, or with their thousands marked."""

import itertools
import re
from collections.abc import Iterable

_OTHER = {".": ",", ",": "."}
_BLANKS = re.compile(r"(?<=\d)[ '\u2019\xa0\u202f](?=\d{3}(?!\d))")  # Only ever between thousands.
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_BOTH_MARKS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")
_ONE_MARK = re.compile(r"[-+]?\d*([.,])\d+(?:[eE][-+]?\d+)?")


class NumberReader:
    """Reads the numbers of one file. Whether 1,234 is above 1,000 depends on the file's others.

    Args:
        cells: the file's cells that may have a fraction.
        whole_cells: those that cannot.
    """

    def __init__(self, cells: Iterable[str], whole_cells: Iterable[str], delimiter: str) -> None:
        wholes = [_tidy(cell) for cell in whole_cells if not cell.isdecimal()]
        marks = (_decimal_mark(cell) for cell in itertools.chain(map(_tidy, cells), wholes))
        self._decimal_marks = {mark for mark in marks if mark}
        self._decimal_marks |= {_OTHER[mark] for cell in wholes if (mark := _thousands_mark(cell))}
        # A spreadsheet separates with semicolons where it writes decimal commas.
        self._usual_mark = "," if delimiter == ";" else "."

    def whole(self, cell: str) -> int:
        if cell.isdecimal():
            return int(cell)
        if mark := _thousands_mark(cell := _tidy(cell)):
            return int(cell.replace(mark, ""))
        if _THOUSANDS.fullmatch(cell) and not self._decimal_marks:
            raise ValueError("is unclear: its zeros may be decimals or thousands")
        if not (number := self.number(cell)).is_integer():
            raise ValueError("is not a whole number")
        return int(number)

    def number(self, cell: str) -> float:
        cell = _tidy(cell)
        if match := _THOUSANDS.fullmatch(cell):
            marks = self._decimal_marks or {self._usual_mark} & {match[1]}
            if len(marks) != 1:
                raise ValueError(f"is unclear: its '{match[1]}' may mark decimals or thousands")
            (mark,) = marks
        else:
            mark = _decimal_mark(cell) or "."
        try:
            is_grouped = match or _BOTH_MARKS.fullmatch(cell)
            return float(
                (cell.replace(_OTHER[mark], "") if is_grouped else cell).replace(mark, ".")
            )
        except ValueError:
            raise ValueError("is not a number") from None


def _tidy(cell: str) -> str:
    return _BLANKS.sub("", cell).replace("\u2212", "-")


def _thousands_mark(whole: str) -> str | None:
    """The mark that can only be between a whole number's thousands. That of 2.000 may not be."""
    match = _THOUSANDS.fullmatch(whole)
    is_clear = match and (whole.count(match[1]) > 1 or not whole.endswith("000"))
    return match[1] if match and is_clear else None


def _decimal_mark(cell: str) -> str | None:
    """The mark that can only be this number's decimal one."""
    if match := _BOTH_MARKS.fullmatch(cell):
        return _OTHER[match[1]]
    match = _ONE_MARK.fullmatch(cell)
    return match[1] if match and not _THOUSANDS.fullmatch(cell) else None
