"""What data.json and a scenario may hold.

stable-retro passes over a key, a name or a value that it does not know, and then pays nothing.
Here each is either put in the form that stable-retro reads rightly, or refused.
"""

import re
import reprlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from sonic_agents.errors import UserError, suggestion
from sonic_agents.games.catalog import retro_dir
from sonic_agents.games.rule_text import read_json

_COMPARISONS = (
    *("equal", "not-equal", "negative-equal"),
    *("less-than", "less-or-equal", "greater-than", "greater-or-equal"),
)
_OPS = (*_COMPARISONS, "zero", "nonzero", "positive", "negative", "sign")
_COMMENT_KEY = re.compile(r"[_#/$].*|comments?|description|notes?", re.IGNORECASE)
_HEX = re.compile(r"(?:0x|\$)([0-9a-f]+)|([0-9a-f]+)h|([0-9]*[a-f][0-9a-f]*)")
_TYPE = re.compile(r"[<>=][uidn][1-8]|\|[uidn]1|(<>|><|[<>]=)[uidn][2468]")
_PUBLISHED = {"is_published": True}
_SHAPES = {
    "model_type": "should be an object, in braces",
    "dict_type": "should be an object, in braces",
    "list_type": "should be a list, in square brackets",
}


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number, not true or false")
    return value


def _whole_number(value: Any) -> Any:
    """Text may be hexadecimal, in the ways that RAM maps write it."""
    if not isinstance(value, str):
        return _number(value)
    text = re.sub(r"[\s:_]", "", value.lower())
    if match := _HEX.fullmatch(text):
        return int(match[match.lastindex or 0], 16)
    if re.fullmatch("0[0-9]+", text):
        raise ValueError(f"{value!r} may be decimal or hexadecimal. Write 0x{text} or {int(text)}")
    return value


def _one_of(*names: str) -> AfterValidator:
    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"{name[:80]!r} is unknown. {suggestion(name, names)}")
        return name

    return AfterValidator(check)


def _type(name: str) -> str:
    if not _TYPE.fullmatch(name):
        raise ValueError(
            f'{name[:80]!r} is not a type. Write one such as ">u4": the byte order (> for big, '
            "< for little, | for a single byte), the format (u unsigned, i signed, d two decimal "
            "digits a byte, n one), and the size in bytes, from 1 to 8"
        )
    return name


def _function(name: str) -> str:
    if not re.fullmatch(r"(lua:)?[A-Za-z_]\w*", name):
        raise ValueError(f'{name[:80]!r} should name a Lua function, as in "lua:my_function"')
    return name


def _script(name: str) -> str:
    if not name.endswith(".lua"):
        raise ValueError(f"the name of a script must end in .lua, and {name[:80]!r} does not")
    return name


def _mask(bits: int) -> int:
    if not bits:
        raise ValueError("a mask of 0 makes the variable always 0")
    return bits


def _crop(sides: list[int]) -> list[int]:
    if len(sides) != 4:
        raise ValueError("it should be [x, y, width, height]")
    return sides


_Whole = Annotated[int, Field(ge=-(2**63), lt=2**63), BeforeValidator(_whole_number)]
_Unsigned = Annotated[int, Field(ge=0, lt=2**64), BeforeValidator(_whole_number)]
_Rate = Annotated[float, Field(gt=-1e38, lt=1e38), BeforeValidator(_number)]  # It is a C float.
_Function = Annotated[str, AfterValidator(_function)]
_Crop = Annotated[list[_Unsigned], AfterValidator(_crop)]
_Scripts = Annotated[
    list[Annotated[str, AfterValidator(_script)]],
    BeforeValidator(lambda names: [names] if isinstance(names, str) else names),
]


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields and not _COMMENT_KEY.fullmatch(key):
                raise ValueError(
                    f"there is no key {key[:80]!r}. {suggestion(key, cls.model_fields)}"
                )
        return given

    def for_retro(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True, exclude_none=True)


class Variable(_Part):
    address: _Unsigned
    type: Annotated[str, AfterValidator(_type)]
    mask: Annotated[_Unsigned | _Whole, AfterValidator(_mask)] | None = None

    @property
    def size(self) -> int:
        return int(self.type[-1])


class Data(_Part):
    info: dict[str, Variable]


class Measure(_Part):
    """A variable's value or its change, after an optional comparison."""

    measurement: Annotated[str, _one_of("absolute", "delta")] | None = None
    op: Annotated[str, _one_of(*_OPS)] | None = None
    reference: _Whole = 0

    @model_validator(mode="after")
    def _check_reference(self) -> "Measure":
        if "reference" in self.model_fields_set and self.op is None:
            raise ValueError('a reference needs an op that compares with it, such as "equal"')
        return self


class Term(Measure):
    """`reward` multiplies a positive measure, and `penalty` a negative one."""

    reward: _Rate = 0
    penalty: _Rate = 0

    @model_validator(mode="after")
    def _check_pay(self, info: ValidationInfo) -> "Term":
        if not self.model_fields_set & {"reward", "penalty"}:
            raise ValueError('it pays nothing. Give it a "reward" or a "penalty"')
        # stable-retro's own Adventure has this mistake, and its scores are published with it.
        if self.penalty and self.op not in (None, "sign") and info.context != _PUBLISHED:
            raise ValueError(
                f"a penalty is charged for a negative value, and the op {self.op} gives only 0 or "
                f'1. To charge when it holds, write "reward": {-abs(self.penalty):g}'
            )
        return self

    @property
    def is_change(self) -> bool:
        return self.op is None and self.measurement != "absolute"


class Time(_Part):
    """For each frame."""

    reward: _Rate = 0
    penalty: Annotated[_Rate, Field(ge=0)] = 0

    @model_validator(mode="after")
    def _subtract_penalty(self) -> "Time":
        if self.penalty:  # stable-retro's manual says that it subtracts it, but it never does.
            self.reward, self.penalty = self.reward - self.penalty, 0
        return self


class Reward(_Part):
    variables: dict[str, Term] = {}
    time: Time | None = None
    script: _Function | None = None

    @model_validator(mode="after")
    def _check_script(self) -> "Reward":
        if self.script and (self.variables or self.time):
            raise ValueError("with a script, variables and time are not paid. Pay them in the Lua")
        return self


class Node(_Part):
    variables: dict[str, Measure] = {}
    nodes: dict[str, "Node"] = {}
    condition: Annotated[str, _one_of("any", "all")] = "any"

    def measures(self) -> Iterator[tuple[str, Measure]]:
        yield from self.variables.items()
        for node in self.nodes.values():
            yield from node.measures()

    @model_validator(mode="after")
    def _check_condition(self) -> "Node":
        if self.condition == "all" and not (self.variables or self.nodes or self._has_script()):
            raise ValueError(
                '"all" of no variables always holds. Add some, or remove the condition'
            )
        return self

    def _has_script(self) -> bool:
        return False


class Done(Node):
    script: _Function | None = None

    @model_validator(mode="after")
    def _check_script(self) -> "Done":
        if self.script and (self.variables or self.nodes):
            raise ValueError(
                "with a script, variables and nodes are not read. Test them in the Lua"
            )
        return self

    def _has_script(self) -> bool:
        return self.script is not None


class Scenario(_Part):
    """`rewards` and `crops` have an entry for each player. We play the first."""

    reward: Reward | None = None
    rewards: list[Reward] = []
    done: Done | None = None
    scripts: _Scripts = []
    actions: list[list[list[str]]] | None = None
    crop: _Crop | None = None
    crops: list[_Crop] | None = None

    @model_validator(mode="after")
    def _check_players(self) -> "Scenario":
        for one, many in ("reward", "rewards"), ("crop", "crops"):
            if getattr(self, one) and getattr(self, many):
                raise ValueError(f'give "{one}" or "{many}", not both')
        if self.crops is not None:  # stable-retro reads memory that it does not own for `crops`.
            self.crop, self.crops = next(iter(self.crops), self.crop), None
        return self

    @property
    def pay(self) -> Reward:
        return self.reward or next(iter(self.rewards), Reward())

    @property
    def can_charge(self) -> bool:
        """Whether a reward may be negative. Any script's may."""
        pay = self.pay
        return bool(
            pay.script
            or (pay.time and pay.time.reward < 0)
            or any(term.reward < 0 or term.penalty > 0 for term in pay.variables.values())
        )

    @property
    def functions(self) -> list[str]:
        parts = (self.reward, *self.rewards, self.done)
        return [part.script.removeprefix("lua:") for part in parts if part and part.script]

    @property
    def variables(self) -> list[str]:
        """Those that its rules name, apart from any in its Lua."""
        paid = [name for part in (self.pay, *self.rewards) for name in part.variables]
        return [*paid, *(name for name, _ in (self.done or Done()).measures())]


_P = TypeVar("_P", bound=_Part)


def read_as(kind: type[_P], path: Path) -> _P:
    try:
        context = _PUBLISHED if path.is_relative_to(retro_dir()) else None
        return kind.model_validate(read_json(path), context=context)
    except ValidationError as errors:
        error = errors.errors()[0]
    if error["type"] == "value_error":
        cause = error["msg"].removeprefix("Value error, ")
    elif error["type"] == "missing":
        cause = "it is missing"
    else:
        wanted = _SHAPES.get(error["type"], error["msg"].removeprefix("Input ").partition(",")[0])
        cause = f"it {wanted}, but is {reprlib.repr(error['input'])}"
    place = f", at {'.'.join(map(str, error['loc']))}" if error["loc"] else ""
    raise UserError(f"{path}{place}: {cause}{'' if cause.endswith(('.', '?')) else '.'}")
