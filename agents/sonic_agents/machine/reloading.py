"""Importing the user's code again once it, or a file that it read at import, has been edited.

A notebook would otherwise go on with the old code, while new processes import the new.
"""

import sys
from collections.abc import Collection
from pathlib import Path

from sonic_agents.machine.file_events import is_library
from sonic_agents.machine.imports import files_read_by
from sonic_agents.machine.own_code import own_modules

_modules: set[str] = set()
_stamps: dict[Path, object] = {}  # Of each file, as it was when its module was first used.


def remember(references: Collection[str]) -> None:
    """Call this once these have been imported."""
    modules = {
        name: path
        for name, path in own_modules(references).items()
        if name.partition(".")[0] not in ("sonic_agents", "__main__") and not is_library(path)
    }
    _modules.update(modules)
    for path in (*modules.values(), *files_read_by(references)):
        _stamps.setdefault(path, _stamp(path))


def reload_edited() -> None:
    """Any module may hold a value of another's, so all of them are imported again."""
    if any(_stamp(path) != stamp for path, stamp in _stamps.items()):
        for name in _modules:
            sys.modules.pop(name, None)
        _modules.clear()
        _stamps.clear()


def _stamp(path: Path) -> object:
    if path.suffix == ".py" and path.is_file():
        return path.read_bytes()
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None
