"""The one check of the Python API's arguments, which goes by their annotations."""

import enum
import inspect
import os
import reprlib
from collections.abc import Callable, Mapping, Sequence
from functools import cache, wraps
from os import PathLike
from typing import Annotated, Any, NamedTuple, ParamSpec, TypeVar, get_args, get_type_hints

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from sonic_agents.config import values
from sonic_agents.errors import ArgumentError, nearest
from sonic_agents.games.catalog import POWER_ON

P = ParamSpec("P")
T = TypeVar("T")


class Expected(NamedTuple):
    """In an annotation: what an error says that the argument should be."""

    text: str


def plain(value: Any) -> Any:
    """Paths and NumPy's numbers, as a config file would have them."""
    if isinstance(value, Mapping):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return os.fspath(value) if isinstance(value, PathLike) else value


def _not_bool(value: Any) -> Any:
    return None if isinstance(value, bool) else value


def state_name(value: Any) -> Any:
    """stable-retro's `State.DEFAULT` and `State.NONE` mean here what they mean there."""
    is_constant = isinstance(value, enum.Enum) and type(value).__name__ == "State"
    return {"DEFAULT": None, "NONE": POWER_ON}[value.name] if is_constant else value


_Text = Annotated[str, Field(strict=True, min_length=1, pattern="^[^\0]*$")]
_Number = BeforeValidator(_not_bool)

Text = Annotated[_Text, Expected("a name, as text")]
State = Annotated[_Text | None, BeforeValidator(state_name), Expected("the name of a level")]
Name = Annotated[_Text | PathLike[str], Expected("a path, or the name of a bundled file")]
Names = Annotated[
    _Text | PathLike[str] | Sequence[_Text | PathLike[str]], Expected("a path, or a list of paths")
]
Settings = Annotated[
    Mapping[_Text, Any] | Sequence[_Text] | _Text | None,
    Expected("config values, as in {'train_params.lr': 3e-4} or ['train_params.lr=3e-4']"),
]
References = Annotated[
    Sequence[values.Reference] | values.Reference, Expected("names such as 'my_module:Class'")
]
Count = Annotated[values.Count, Expected("a whole number, at least 1")]
Steps = Annotated[values.Count | Annotated[str, Field(strict=True)], Expected("a number of steps")]
Seed = Annotated[values.Whole, Field(lt=2**32), Expected("a whole number from 0 to 2^32 - 1")]
Seconds = Annotated[float, _Number, Field(gt=0), Expected("a number of seconds, above 0")]
Switch = Annotated[bool, Expected("True or False")]


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """Have a function take what its annotations allow, and raise `ArgumentError` for the rest.

    Only an annotation with an `Expected` is checked. The function checks any other itself.
    """
    signature = inspect.signature(function)

    @cache
    def checks() -> dict[str, tuple[TypeAdapter[Any], str]]:
        hints = get_type_hints(function, include_extras=True)
        config = ConfigDict(arbitrary_types_allowed=True)
        texts = {name: _expected(hint) for name, hint in hints.items()}
        return {n: (TypeAdapter(hints[n], config=config), t) for n, t in texts.items() if t}

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            unknown = [name for name in kwargs if name not in signature.parameters]
            match = nearest(unknown[0], signature.parameters, 0.7) if unknown else None
            hint = f" Did you mean {match}?" if match else ""
            raise _CallError(f"{function.__name__}: {error}.{hint}") from None
        for name in bound.arguments.keys() & checks().keys():
            (adapter, expected), value = checks()[name], bound.arguments[name]
            try:
                bound.arguments[name] = adapter.validate_python(plain(value))
            except ValidationError:
                shown = reprlib.repr(value)
                raise ArgumentError(f"{name} should be {expected}, not {shown}.") from None
        return function(*bound.args, **bound.kwargs)

    return call


class _CallError(ArgumentError, TypeError):
    """An unknown or missing argument, which Python itself calls a `TypeError`."""


def _expected(hint: Any) -> str | None:
    if isinstance(hint, Expected):
        return hint.text
    return next(filter(None, map(_expected, get_args(hint))), None)
