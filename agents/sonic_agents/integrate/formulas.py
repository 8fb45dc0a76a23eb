"""What is known of a game's RAM, in the form that `--x`, `--y` and `--death` take."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sonic_agents.errors import UserError
from sonic_agents.games.rig import Rig

FALLS = "falls"
_MAX_PARTS = 8
_VARIABLE = r"(0x[0-9a-f]{1,8}|[0-9]{1,10})(?::([<>|][uidn][1-8]))?"
_FACTOR = r"(?=[0.]*[1-9])[0-9]{1,15}(?:\.[0-9]{1,20})?"  # Any decimal but zero.
_TERM = re.compile(rf"([+-]?){_VARIABLE}(?:([*/])({_FACTOR}))?")
_MARK = re.compile(rf"{_VARIABLE}(?:{FALLS}|(==?|!=|[<>]=?)(0x[0-9a-f]{{1,8}}|-?[0-9]{{1,10}}))")


class Term(NamedTuple):
    """A number in RAM, and the pixels that one of its units is worth."""

    address: int
    kind: str  # A type as data.json writes it.
    weight: float = 1.0


class Mark(NamedTuple):
    """A number in RAM that shows a death: it falls, as lives do, or it compares so with `value`."""

    address: int
    kind: str
    test: str
    value: int = 0

    def __str__(self) -> str:
        test = FALLS if self.test == FALLS else f"{self.test} {self.value}"
        return f"{_place(self.address, self.kind)} {test}"


Formula = Sequence[Term]  # Their sum is in pixels.


def value_of(formula: Formula, rig: Rig) -> float:
    return sum(rig.read(address, kind) * weight for address, kind, weight in formula)


def written(formula: Formula, names: Sequence[str] = ()) -> str:
    """As a sum, of addresses or else of these names."""
    text = ""
    for term, name in zip(formula, names or [_place(*term[:2]) for term in formula], strict=True):
        text += f" {'-' if term.weight < 0 else '+'} {name}{_factor(abs(term.weight))}"
    return text.removeprefix(" +").strip()


def read_formula(text: str, rig: Rig, flag: str) -> list[Term]:
    parts = list(filter(None, re.split(r"(?=[+-])", _packed(text))))
    if not (0 < len(parts) <= _MAX_PARTS and all(map(_TERM.fullmatch, parts))):
        raise UserError(
            f"{flag}: {text[:80]!r} is not a sum of up to {_MAX_PARTS} numbers in RAM. Write it as "
            "'0x86 + 0x6D * 256', or with a type as '0x25:<u2 / 16'."
        )
    terms = []
    for sign, address, kind, operator, factor in _TERM.findall(" ".join(parts)):
        size = 1 / float(factor) if operator == "/" else float(factor or 1)
        terms.append(Term(*_variable(address, kind, rig, flag), -size if sign == "-" else size))
    return terms


def read_marks(text: str, rig: Rig) -> list[Mark]:
    marks = []
    for part in _packed(text).split("or"):
        if not (found := _MARK.fullmatch(part)):
            raise UserError(
                f"--death: {text[:80]!r} is not a test of RAM. Write it as '0x75A {FALLS}', or as "
                "'0x4B == 0 or 0x5A >= 5'."
            )
        address, kind, test, value = found.groups()
        variable = _variable(address, kind, rig, "--death")
        marks.append(Mark(*variable, "==" if test == "=" else test or FALLS, _number(value or "0")))
    return marks


def _factor(size: float) -> str:
    """With every digit and no exponent, so that Lua and `read_formula` get the same number."""
    if size == 1:
        return ""
    if size < 1 and 1 / (divisor := round(1 / size)) == size:
        return f" / {divisor}"
    return f" * {np.format_float_positional(size, trim='-')}"


def _packed(text: str) -> str:
    return "".join(text.lower().split())


def _number(text: str) -> int:
    return int(text, 16 if "x" in text else 10)


def _variable(text: str, kind: str | None, rig: Rig, flag: str) -> tuple[int, str]:
    address, kind = _number(text), kind or "|u1"
    if kind[0] == "|" and kind[-1] != "1":
        raise UserError(f"{flag}: the type {kind} needs a byte order, < or >, in place of the |.")
    if any(rig.index_of(address + offset) is None for offset in range(int(kind[-1]))):
        raise UserError(
            f"{flag}: {_place(address, kind)} is not in the console's RAM, whose addresses are "
            f"among 0x{rig.addresses.min():X} to 0x{rig.addresses.max():X}."
        )
    return address, kind


def _place(address: int, kind: str) -> str:
    return f"0x{address:X}" + f":{kind}" * (kind != "|u1")
