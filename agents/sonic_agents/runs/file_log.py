"""Noting the modules and data files that a user's agent turns out to use as it runs."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from sonic_agents.config.learner import AgentParams
from sonic_agents.config.sections import Config
from sonic_agents.machine.bundled import PACKAGE
from sonic_agents.machine.imports import find_module, is_library, module_of, references_in
from sonic_agents.runs import fingerprints
from sonic_agents.runs.fingerprints import Fingerprint

# The last is a file that torch writes afresh for every process.
_NOT_THE_USERS = ("sonic_agents", "__main__", "sitecustomize", "_remote_module_non_scriptable")
_SYSTEM_FOLDERS = ("/dev", "/etc", "/proc", "/sys")
_EVENTS = frozenset(("exec", "open", "os.listdir", "os.scandir", "os.rename"))
_WRITES = os.O_WRONLY | os.O_RDWR

_open_logs: list["FileLog"] = []


class FileLog:
    """Each file's digest is taken when the agent first uses it. Close the log after use.

    A file that the agent also writes is its output, and is left out. For a built-in agent with no
    code of the user's, the log stays empty.

    Args:
        all_modules: count every module of the user's in this process, even one imported earlier.
    """

    def __init__(self, agent: str, config: Mapping[str, Any], all_modules: bool) -> None:
        names = references_in([agent, config])
        self._packages = {module_of(name).partition(".")[0] for name in names}
        self._seen = set() if all_modules else set(sys.modules)
        self._folders = list(sys.path)  # The agent may add to its own.
        self._modules: dict[str, tuple[Path, str]] = {}
        self._executed: list[str] = []  # Files that ran without an import, as through `runpy`.
        self._read: dict[Path, str] = {}
        self._written: set[Path] = set()
        # A library written in C opens files unseen, but a setting often names them.
        named = _files_named(_own_settings(config)) if names else ()
        self._named = {path: fingerprints.of_file(path) for path in named}
        if names:
            _install_hook()
            _open_logs.append(self)

    @classmethod
    def of_training(cls, agent: str, config: Config) -> "FileLog":
        """A script or notebook that trains may have imported much that the agent never uses."""
        return cls(agent, config.model_dump(mode="json"), all_modules=False)

    def close(self) -> None:
        with suppress(ValueError):
            _open_logs.remove(self)

    def fingerprint(self) -> Fingerprint:
        found = Fingerprint()
        if not self._packages:
            return found
        self._find_modules()
        for name, (path, digest) in self._modules.items():
            found.modules[name] = str(path)
            found.made_by[fingerprints.module_label(name)] = digest
        named = {
            p: digest for p, digest in self._named.items() if fingerprints.of_file(p) == digest
        }
        outputs = {*self._written, *(path.parent for path in self._written), Path.cwd()}
        for path, digest in (named | self._read).items():
            if path not in outputs:
                name = str(
                    path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
                )
                found.data[name], found.made_by[fingerprints.data_label(name)] = str(path), digest
        return found

    def note(self, event: str, arguments: tuple[Any, ...], caller: FrameType | None) -> None:
        if event == "exec":
            if (file := getattr(arguments[0], "co_filename", "")).endswith(".py"):
                self._executed.append(file)
            return
        name = arguments[1 if event == "os.rename" else 0]
        if not (isinstance(name, str | bytes | os.PathLike) and self._is_agents(caller)):
            return
        path = Path(os.path.normpath(Path(os.fsdecode(name)).absolute()))
        if event == "os.rename" or (event == "open" and arguments[2] & _WRITES):
            self._written.add(path)
        elif path not in self._read and path not in self._written and self._is_data(path):
            self._read[path] = fingerprints.of_data(path)

    def _find_modules(self) -> None:
        """A module's key is its name if a plain import finds it, and else its path."""
        for name in sys.modules.keys() - self._seen:
            self._seen.add(name)
            file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
            if isinstance(file, str) and self._is_own_module(name, path := Path(file)):
                is_plain = find_module(name, self._folders) == path
                self._modules[name if is_plain else file] = path, fingerprints.of_file(path)
        while self._executed:
            path = Path(self._executed.pop()).absolute()
            is_new = all(path != known for known, _ in self._modules.values())
            if is_new and not path.is_relative_to(PACKAGE) and self._is_own_module(path.stem, path):
                self._modules[str(path)] = path, fingerprints.of_file(path)

    def _is_own_module(self, name: str, path: Path) -> bool:
        package = name.partition(".")[0]
        is_own = package in self._packages or not is_library(path)
        return is_own and package not in _NOT_THE_USERS and path.is_absolute() and path.is_file()

    def _is_data(self, path: Path) -> bool:
        is_installed = is_library(path) and self._packages.isdisjoint(path.parts)
        is_systems = any(path.is_relative_to(folder) for folder in _SYSTEM_FOLDERS)
        return not (is_installed or is_systems) and (path.is_file() or path.is_dir())

    def _is_agents(self, frame: FrameType | None) -> bool:
        """Whether the nearest caller that is not a library is the user's code."""
        while frame:
            file = frame.f_code.co_filename
            package = str(frame.f_globals.get("__name__")).partition(".")[0]
            if package == "sonic_agents" or "importlib._bootstrap" in file:
                return False
            if package in self._packages or not (file.startswith("<") or is_library(Path(file))):
                return True
            frame = frame.f_back
        return False


def _own_settings(config: Mapping[str, Any]) -> list[Any]:
    params = config["train_params"]
    own = [value for key, value in params.items() if key not in AgentParams.model_fields]
    return [own, config.get("agent_params")]


def _files_named(value: Any) -> Iterator[Path]:
    if isinstance(value, Mapping | list):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _files_named(part)
    elif isinstance(value, str) and os.path.isfile(value):  # noqa: PTH113 (any text may be here)
        yield Path(os.path.normpath(Path(value).absolute()))


@cache
def _install_hook() -> None:
    """Python cannot remove an audit hook, so one serves every log."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _open_logs and event in _EVENTS:
            with suppress(OSError, ValueError):  # The call itself will report a bad path.
                for log in _open_logs:
                    log.note(event, arguments, sys._getframe().f_back)

    sys.addaudithook(hook)
