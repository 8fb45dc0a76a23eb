"""The settings that a sweep tries: the values of each key, and their combinations."""

import itertools
import json
import math
import re
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from sonic_agents.config.documents import parse_yaml
from sonic_agents.errors import UserError

MAX_COMBINATIONS = 10_000
_MAX_NAME = 120

Combination = dict[str, Any]  # By `section.key`.


class Range(NamedTuple):
    """Whole numbers if both ends are. It is drawn on a log scale if it spans a factor of ten."""

    low: float
    high: float


Choices = dict[str, list[Any] | Range]


def read_space(texts: Sequence[str]) -> Choices:
    """Each is `section.key=a,b,c` with YAML values, or `section.key=low..high`."""
    space: Choices = {}
    for text in texts:
        name, _, values = (part.strip() for part in text.partition("="))
        if not (values and re.fullmatch(r"\w+\.\w+", name)):
            raise UserError(
                f"--grid {text}: write section.key=a,b, as in train_params.lr=1e-4,1e-3."
            )
        if name in space or name == "train_params.seed":
            reason = "is given twice" if name in space else "is what --seeds is for"
            raise UserError(f"--grid {name} {reason}.")
        space[name] = _read_range(name, values) or _read_choices(name, values)
    return space


def corners(space: Choices) -> list[Combination]:
    """Enough combinations to have every choice, and both ends of every range, in one of them."""
    first = {name: values[0] for name, values in space.items()}
    return [first | {name: value} for name, values in space.items() for value in values]


def grid(space: Choices) -> list[Combination]:
    for name in (name for name, values in space.items() if isinstance(values, Range)):
        raise UserError(f"--grid {name} is a range, which needs --trials N. Or list its values.")
    if (count := math.prod(map(len, space.values()))) > MAX_COMBINATIONS:
        raise UserError(
            f"The grid has {count:,} combinations, over the limit of {MAX_COMBINATIONS:,}."
        )
    return [dict(zip(space, values, strict=True)) for values in itertools.product(*space.values())]


def label_of(combination: Combination) -> str:
    """A folder's name, such as `gamma=0.9,lr=0.001`. No two combinations of a sweep share one."""
    keys = [name.partition(".")[2] for name in combination]
    names = keys if len(set(keys)) == len(keys) else list(combination)
    pairs = sorted(zip(names, map(shown, combination.values()), strict=True))
    label = ",".join(f"{name}={quote(text, safe='[],+')}" for name, text in pairs)
    if len(label) <= _MAX_NAME:
        return label
    return f"{label[: _MAX_NAME - 9]}-{zlib.crc32(label.encode()):08x}"


def shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(shown, value))}]"
    return value if isinstance(value, str) else json.dumps(value)


def _read_range(name: str, text: str) -> Range | None:
    try:
        low, high = (
            int(end) if end.strip().isdecimal() else float(end) for end in text.split("..")
        )
    except ValueError:
        return None
    if not -math.inf < low < high < math.inf:
        raise UserError(f"--grid {name}={text}: a range goes from a lower number to a higher one.")
    return Range(low, high)


def _read_choices(name: str, text: str) -> list[Any]:
    values = parse_yaml(f"[{text}]", f"--grid {name}")
    if not values:
        raise UserError(f"--grid {name} has no values.")
    return list({shown(value): value for value in values}.values())
