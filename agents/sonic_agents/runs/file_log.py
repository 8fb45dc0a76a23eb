"""Noting the modules and data files that a user's agent turns out to use as it runs."""

import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from sonic_agents.config.learner import AgentParams
from sonic_agents.config.sections import Config
from sonic_agents.machine.bundled import PACKAGE
from sonic_agents.machine.file_events import Use, hearing_of_missing_files, is_library, listening
from sonic_agents.machine.imports import files_read_by, find_module, module_of, references_in
from sonic_agents.runs import fingerprints
from sonic_agents.runs.fingerprints import Fingerprint

# The last is a file that torch writes afresh for every process.
_NOT_THE_USERS = ("sonic_agents", "__main__", "sitecustomize", "_remote_module_non_scriptable")


class FileLog:
    """Each file's digest is taken when the agent first uses it. Close the log after use.

    A file that the agent writes is its output, and is left out. For a built-in agent with no
    code of the user's, the log stays empty.

    Args:
        owns_process: this process is only the agent's, so all the user's modules in it count.
    """

    def __init__(self, agent: str, config: Mapping[str, Any], owns_process: bool) -> None:
        names = references_in([agent, config])
        self._packages = {module_of(name).partition(".")[0] for name in names}
        self._seen = set() if owns_process else set(sys.modules)
        self._folders = list(sys.path)  # The agent may add to its own.
        self._modules: dict[str, tuple[Path, str]] = {}
        self._executed: list[Path] = []  # Files that ran without an import, as through `runpy`.
        self._read: dict[Path, str] = {}
        self._written: set[Path] = set()
        # A library written in C opens files unseen, but a setting often names them.
        named = [*_files_named(_own_settings(config)), *files_read_by(names)] if names else ()
        self._named = {path: fingerprints.of_file(path) for path in named}
        self._stack, self._began = ExitStack(), time.time_ns()
        if names:
            self._stack.enter_context(listening(self._note, self._packages))
        if names and owns_process:
            self._stack.enter_context(hearing_of_missing_files())

    @classmethod
    def of_training(cls, agent: str, config: Config) -> "FileLog":
        """A script or notebook that trains may have imported much that the agent never uses."""
        return cls(agent, config.model_dump(mode="json"), owns_process=False)

    def close(self) -> None:
        self._stack.close()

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
        outputs = {Path.cwd(), *self._written, *(up for p in self._written for up in p.parents)}
        for path, digest in (named | self._read).items():
            # A library written in C may have made the file, or filled the folder, unseen.
            is_made = (digest == fingerprints.MISSING or path.is_dir()) and self._is_new(path)
            if path not in outputs and not is_made:
                name = str(
                    path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
                )
                found.data[name], found.made_by[fingerprints.data_label(name)] = str(path), digest
        return found

    def _note(self, use: Use, path: Path) -> None:
        if use == "run":
            self._executed.append(path)
        elif use == "write" or (path not in self._read and self._is_new(path)):
            self._written.add(path)
        elif path not in self._read and path not in self._written:
            self._read[path] = fingerprints.of_data(path)

    def _is_new(self, path: Path) -> bool:
        """Whether it has been written since the agent began."""
        return path.exists() and self._began <= path.stat().st_mtime_ns <= time.time_ns()

    def _find_modules(self) -> None:
        """A module's key is its name if a plain import finds it, and else its path."""
        for name in sys.modules.keys() - self._seen:
            self._seen.add(name)
            file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
            if isinstance(file, str) and self._is_own_module(name, path := Path(file)):
                is_plain = find_module(name, self._folders) == path
                self._modules[name if is_plain else file] = path, fingerprints.of_file(path)
        while self._executed:
            path = self._executed.pop().absolute()
            is_new = all(path != known for known, _ in self._modules.values())
            if is_new and not path.is_relative_to(PACKAGE) and self._is_own_module(path.stem, path):
                self._modules[str(path)] = path, fingerprints.of_file(path)

    def _is_own_module(self, name: str, path: Path) -> bool:
        package = name.partition(".")[0]
        is_own = package in self._packages or not is_library(path)
        return is_own and package not in _NOT_THE_USERS and path.is_absolute() and path.is_file()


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
