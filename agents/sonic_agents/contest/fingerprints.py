"""Digests of the code and the game files that make a score, under names that an error can use."""

import hashlib
import json
import sys
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path

import sonic_agents
from sonic_agents.files import write_whole
from sonic_agents.games.catalog import Catalog, Level
from sonic_agents.games.origins import rule_files
from sonic_agents.games.states import stored_state
from sonic_agents.imports import find_module, is_library

MODULES_FILE = "modules.json"  # In a trial's folder, until its score is kept.
_PACKAGE = Path(sonic_agents.__file__).parent
_STATE = "the save state of "
# The last is a file that torch writes afresh for every process.
_NOT_THE_USERS = ("sonic_agents", "__main__", "sitecustomize", "_remote_module_non_scriptable")

Digests = dict[str, str]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def of_package() -> Digests:
    files = sorted(_PACKAGE.rglob("[!.]*.py"))
    return {
        "the version of stable-retro": metadata.version("stable-retro"),
        **{f"the package's {p.relative_to(_PACKAGE)}": digest(p.read_bytes()) for p in files},
    }


def of_levels(levels: Iterable[Level]) -> Digests:
    """The ROMs are not here: a folder's record has had them since its first format."""
    catalog, digests = Catalog(), {}
    levels = list(dict.fromkeys(levels))
    for game in map(catalog.game, dict.fromkeys(level.game for level in levels)):
        scenario, *others = rule_files(game)
        digests[f"the scenario of {game.name}"] = f"{scenario.name} {digest(scenario.read_bytes())}"
        for path in others:
            is_inside = path.is_relative_to(scenario.parent)
            name = path.relative_to(scenario.parent) if is_inside else path.name
            digests[f"{name} of {game.name}"] = digest(path.read_bytes())
    for level in levels:
        digests[f"{_STATE}{level}"] = digest(stored_state(catalog.game(level.game), level.state))
    return digests


def without_states(digests: Mapping[str, str]) -> Digests:
    """What evaluations of one agent and game share, whichever of its levels each has played."""
    return {name: value for name, value in digests.items() if not name.startswith(_STATE)}


def module_label(name: str) -> str:
    return f"the module {name}"


def of_modules(paths: Mapping[str, str]) -> Digests:
    """Modules as an import would find them now. One that it would not is sought at its old path."""
    found = {name: find_module(name, sys.path) or Path(path) for name, path in paths.items()}
    return {
        module_label(name): digest(path.read_bytes()) if path.is_file() else "missing"
        for name, path in found.items()
    }


class ModuleLog:
    """Notes the user's own modules as this process imports them, which may be in mid-play.

    Attributes:
        modules: each one's path and digest. The key is its name if a plain import finds it, and
            else its path.
    """

    def __init__(self, named_modules: Iterable[str]) -> None:
        self.modules: dict[str, tuple[str, str]] = {}
        self._packages = {name.partition(".")[0] for name in named_modules}
        self._seen: set[str] = set()
        self._folders = list(sys.path)  # The evaluator's. The agent may add to its own.
        self._executed: list[str] = []  # Files that ran without an import, as through `runpy`.
        sys.addaudithook(self._note_execution)

    def update(self, folder: Path) -> None:
        """Write to a trial's `folder`, where it outlasts an agent that has to be killed."""
        count = len(self.modules)
        for name in sys.modules.keys() - self._seen:
            self._seen.add(name)
            file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
            if isinstance(file, str) and self._is_own(name, path := Path(file)):
                key = name if find_module(name, self._folders) == path else file
                self.modules[key] = file, digest(path.read_bytes())
        while self._executed:
            path = Path(self._executed.pop()).absolute()
            is_new = all(str(path) != known for known, _ in self.modules.values())
            if is_new and not path.is_relative_to(_PACKAGE) and self._is_own(path.stem, path):
                self.modules[str(path)] = str(path), digest(path.read_bytes())
        if len(self.modules) > count:
            write_whole(folder / MODULES_FILE, json.dumps(self.modules))

    def _note_execution(self, event: str, arguments: tuple[object, ...]) -> None:
        if event == "exec" and (file := getattr(arguments[0], "co_filename", "")).endswith(".py"):
            self._executed.append(file)

    def _is_own(self, name: str, path: Path) -> bool:
        package = name.partition(".")[0]
        is_own = package in self._packages or not is_library(path)
        return is_own and package not in _NOT_THE_USERS and path.is_absolute() and path.is_file()


def take_modules(folder: Path) -> dict[str, tuple[str, str]]:
    """Read and remove what a `ModuleLog` wrote."""
    path = folder / MODULES_FILE
    modules: dict[str, tuple[str, str]] = json.loads(path.read_bytes()) if path.exists() else {}
    path.unlink(missing_ok=True)
    return modules
