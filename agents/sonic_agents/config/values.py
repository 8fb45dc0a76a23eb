"""The value types that all sections of a config share."""

from decimal import Decimal, InvalidOperation
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from sonic_agents.machine.imports import is_reference

Layer = dict[str, dict[str, Any]]  # Values by section and key; any of them may be absent.
TOP_LEVEL = ""  # The section for a file's values that stand outside any.


def key_set(names: str) -> frozenset[str]:
    return frozenset(names.split())


def keys_of(layer: Layer) -> set[str]:
    return {key for section in layer.values() for key in section}


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def whole_number(value: Any) -> Any:
    """Read `1e6`, `1_000_000`, `500k` and `2M`, which YAML and shells hand over as text."""
    if not isinstance(value, str):
        return _number(value)
    try:
        number = Decimal(value.lower().replace("k", "e3").replace("m", "e6"))
        if number.is_finite() and number.adjusted() < 18 and number == int(number):
            return int(number)
    except InvalidOperation:
        pass
    raise ValueError("should be a whole number, such as 50000, 1e6 or 500k")


def as_list(value: Any) -> Any:
    """One value where a list is expected means a list of one, and null an empty one."""
    if value is None:
        return ()
    return value if isinstance(value, list | tuple) else (value,)


def _reference(text: str) -> str:
    if not is_reference(text):
        raise ValueError("should be written module:Class")
    return text


Whole = Annotated[int, BeforeValidator(whole_number), Field(ge=0)]
Count = Annotated[int, BeforeValidator(whole_number), Field(ge=1)]
Number = Annotated[float, BeforeValidator(_number)]
NonNegative = Annotated[float, BeforeValidator(_number), Field(ge=0)]
Positive = Annotated[float, BeforeValidator(_number), Field(gt=0)]
Share = Annotated[float, BeforeValidator(_number), Field(ge=0, le=1)]
Reference = Annotated[str, AfterValidator(_reference)]


class Section(BaseModel):
    """A string below a field documents that key. `make generated` puts it in the manual."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )
