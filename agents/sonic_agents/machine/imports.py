"""Loading what `module:name` names, which may be the user's own code."""

import importlib
import importlib.util
import inspect
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

from sonic_agents.errors import INSTALL_HINT, UserError
from sonic_agents.machine.file_events import Use, listening

_allowed: list[frozenset[str]] = []  # Empty in a process that may load anything.
_read_at_import: dict[str, set[Path]] = {}  # By module.


def is_reference(text: object) -> bool:
    return isinstance(text, str) and bool(re.fullmatch(r"(?!\d)\w[\w.]*:(?!\d)\w+", text))


def references_in(value: Any) -> list[str]:
    """Every `module:name` in some plain data. A setting such as `eps:greedy` names no module."""
    if isinstance(value, Mapping | list | tuple):
        parts = value.values() if isinstance(value, Mapping) else value
        return list(dict.fromkeys(name for part in parts for name in references_in(part)))
    return [value] if is_reference(value) and _exists(value) else []


def module_of(reference: str) -> str:
    return reference.partition(":")[0].removesuffix(".py")


def require_allowed(value: Any, allowed: Iterable[str], source: object) -> None:
    """Importing a module runs it, so a name that only a stored file gives is never imported."""
    if names := [name for name in references_in(value) if name not in allowed]:
        raise UserError(
            f"{source} needs code that is not in the package. If you trust it, add: "
            f"--allow {' '.join(names)}"
        )


def restrict(allowed: Iterable[str]) -> None:
    """From now on, this process loads nothing outside the package but `allowed`."""
    _allowed[:] = [frozenset(allowed)]


def load(reference: str, what: str = "function") -> Any:
    """A user's module may also be in the working folder. `what` is for the error."""
    module, name = module_of(reference), reference.partition(":")[2]
    if _allowed and not module.startswith("sonic_agents."):
        require_allowed(reference, _allowed[0], "The worker's task")
    try:
        with _noting_reads(module):
            found = getattr(_import(module), name, None)
    except ModuleNotFoundError as error:
        if module.startswith("sonic_agents."):
            raise UserError(
                f"This needs {error.name}, which is not installed here. {INSTALL_HINT}"
            ) from None
        where = "installed, or in the working folder"
        raise UserError(
            f"{reference} needs the module {error.name}, which is not {where}."
        ) from None
    except SystemExit as leaving:
        raise UserError(
            f"The module {module} exited as it was imported, by sys.exit({leaving.code!r}). "
            'Put its script under `if __name__ == "__main__":`.'
        ) from None
    if found is None:
        hint = " Other processes cannot see a notebook or a script: put it in a module of its own."
        raise UserError(f"The module {module} has no {what} {name}.{hint * (module == '__main__')}")
    return found


@contextmanager
def _noting_reads(module: str) -> Iterator[None]:
    if module in sys.modules or module.startswith("sonic_agents."):
        yield
        return
    uses: dict[Use, set[Path]] = {use: set() for use in get_args(Use)}
    with listening(lambda use, path: uses[use].add(path), [module.partition(".")[0]]):
        yield
    _read_at_import[module] = set(filter(Path.is_file, uses["read"] - uses["write"]))


def _import(module: str) -> ModuleType:
    """Of the working folder's modules, only the one that was named wins over an installed one."""
    top, here = module.partition(".")[0], str(Path.cwd())
    if top not in sys.modules:
        importlib.invalidate_caches()  # A notebook may have written the file just now.
        if spec := PathFinder.find_spec(top, [here]):
            if here not in sys.path:
                sys.path.append(here)  # For the modules beside it that it imports.
            if spec.loader and spec.origin:
                sys.modules[top] = importlib.util.module_from_spec(spec)
                try:
                    spec.loader.exec_module(sys.modules[top])
                except BaseException:
                    del sys.modules[top]
                    raise
    return importlib.import_module(module)


def load_class(reference: str, base: type, key: str) -> Any:
    """`key` is the config key that named it."""
    found = load(reference, "class")
    if not (isinstance(found, type) and issubclass(found, base)):
        kind = f"{base.__module__.partition('.')[0]}'s {base.__name__}"
        raise UserError(f"{key}: {reference} should be a subclass of {kind}.")
    return found


def find_module(name: str, folders: list[str]) -> Path | None:
    """It imports nothing, not even the packages above the module."""
    if Path(name).is_absolute():
        return None
    origin = None
    PathFinder.invalidate_caches()
    for part in name.split("."):
        if not (spec := PathFinder.find_spec(part, folders)):
            return None
        folders, origin = list(spec.submodule_search_locations or ()), spec.origin
    return Path(origin) if origin else None


def require_arguments(function: Any, count: int, usage: str) -> None:
    """`usage` says how the user's function or class is called."""
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError as error:
        raise UserError(f"{usage}, but: {error}.") from None


def files_read_by(references: Iterable[str]) -> set[Path]:
    """The data that their modules read while `load` imported them."""
    return {path for name in references for path in _read_at_import.get(module_of(name), ())}


def _exists(reference: str) -> bool:
    """Whether its module could be imported. This imports nothing."""
    top = module_of(reference).partition(".")[0]
    importlib.invalidate_caches()
    return bool(
        top in sys.modules
        or PathFinder.find_spec(top, [str(Path.cwd())])
        or importlib.util.find_spec(top)
    )
