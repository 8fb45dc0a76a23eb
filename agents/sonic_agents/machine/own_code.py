"""The user's modules that an agent needs, and the libraries that those import."""

import ast
import importlib.util
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from sonic_agents.errors import UserError
from sonic_agents.machine.file_events import is_library
from sonic_agents.machine.imports import find_module, module_of


class OwnCode(NamedTuple):
    files: dict[Path, Path]  # By their place under a folder on `sys.path`.
    libraries: set[str]  # Top-level names of the modules that they import from elsewhere.


def find_own_code(references: Iterable[str]) -> OwnCode:
    """It reads the `import` statements, so it finds those inside functions too."""
    waiting = [module_of(name) for name in references]
    named = {name.partition(".")[0] for name in waiting}
    if "__main__" in named:
        raise UserError("An image cannot hold a notebook or a script. Put your code in a module.")
    code, seen = OwnCode({}, set()), set[str]()
    while waiting:
        name = waiting.pop()
        top, parent = name.partition(".")[0], name.rpartition(".")[0]
        if name in seen or top == "sonic_agents" or top in sys.stdlib_module_names:
            continue
        seen.add(name)
        waiting += [parent] * bool(parent)
        if not (path := _file_of(name)):
            continue  # It is a name inside a module, a folder with no __init__.py, or optional.
        if is_library(path) and (top not in named or _is_from_an_index(top)):
            code.libraries.add(top)
        elif is_library(path) and name == top and path.name == "__init__.py":
            code.files[Path(top)] = path.parent  # The user's own package, with its data files.
            waiting += _imported_by(path, name)
        elif path.suffix != ".py":
            raise UserError(f"{path} is compiled for this machine. Install it by --requirements.")
        else:
            is_package = path.name == "__init__.py"
            place = Path(*name.split("."))
            code.files[place / path.name if is_package else place.with_suffix(".py")] = path
            waiting += _imported_by(path, name if is_package else parent)
    return code


def own_modules(references: Collection[str]) -> dict[str, Path]:
    """The user's modules that these name, and all of theirs that those import."""
    modules = map(module_of, references)
    files = {name: getattr(sys.modules.get(name), "__file__", None) for name in modules}
    with suppress(UserError):  # A script or a compiled module cannot be followed further.
        for place, path in find_own_code(references).files.items():
            for file in sorted(path.rglob("*.py")) if path.is_dir() else [path]:
                parts = (place / file.relative_to(path)).with_suffix("").parts
                files[".".join(parts).removesuffix(".__init__")] = file
    return {name: Path(file) for name, file in files.items() if file}


def _is_from_an_index(top: str) -> bool:
    """pip leaves direct_url.json with what it has installed from a folder, a file or git."""
    names = metadata.packages_distributions().get(top, ())
    return any(metadata.distribution(name).read_text("direct_url.json") is None for name in names)


def _file_of(name: str) -> Path | None:
    """The file that has been imported, or else the one that an import would find."""
    file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
    if file and Path(file).is_file():
        return Path(file)
    return find_module(name, [*sys.path, str(Path.cwd())])


def _imported_by(path: Path, package: str) -> Iterator[str]:
    try:
        tree = ast.parse(path.read_bytes(), path)
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}.") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))
