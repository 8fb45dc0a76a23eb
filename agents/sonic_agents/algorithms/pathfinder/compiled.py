"""Loops over pixels and states, which Numba compiles at their first use and keeps on disk."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])
_OPTIONS: dict[str, Any] = {"cache": True, "error_model": "numpy", "forceinline": True}
_NO_REFERENCE_COUNTS: dict[str, Any] = {"_nrt": False}


def compiled(function: Function) -> Function:
    return cast(Function, numba.njit(**_OPTIONS)(function))


def lean(function: Function) -> Function:
    """For a function that makes no array. Without reference counts, it is up to 3 times as fast."""
    return cast(Function, numba.njit(**_OPTIONS, **_NO_REFERENCE_COUNTS)(function))
