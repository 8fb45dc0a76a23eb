"""Hearing of the files that the user's code opens, lists or looks for."""

import os
import sys
import sysconfig
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, wraps
from pathlib import Path
from types import FrameType
from typing import Any, Literal

Use = Literal["run", "read", "write"]  # Listing a folder, or missing a file, reads it.
Listener = Callable[[Use, Path], None]

_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
_SYSTEM_FOLDERS = ("/dev", "/etc", "/proc", "/sys")
_EVENTS = frozenset(("exec", "open", "os.listdir", "os.scandir", "os.rename", "os.mkdir"))
_LOOKS = {os.path: ("exists", "isfile", "isdir"), Path: ("exists", "is_file", "is_dir")}

_listeners: list[tuple[Listener, Collection[str]]] = []


def is_library(path: Path) -> bool:
    """Whether a module's file came with Python or was installed, and so is not the user's own."""
    is_installed = {"site-packages", "dist-packages"} & set(path.parts)
    return bool(is_installed) or path.is_relative_to(_STANDARD_LIBRARY)


@contextmanager
def listening(listener: Listener, packages: Collection[str]) -> Iterator[None]:
    """`packages` count as the user's own even if they are installed."""
    _install_hook()
    _listeners.append(entry := (listener, packages))
    try:
        yield
    finally:
        _listeners.remove(entry)


@contextmanager
def hearing_of_missing_files() -> Iterator[None]:
    """Python has no event for `exists`, so this wraps it. It is for a process of our own."""

    def wrapped(look: Callable[..., bool]) -> Callable[..., bool]:
        @wraps(look)
        def look_and_tell(path: Any, *arguments: Any, **options: Any) -> bool:
            if not (found := look(path, *arguments, **options)) and not os.path.lexists(path):
                _tell("read", path, sys._getframe().f_back)
            return found

        return look_and_tell

    with ExitStack() as stack:
        for owner, names in _LOOKS.items():
            for name in names:
                stack.callback(setattr, owner, name, look := getattr(owner, name))
                setattr(owner, name, wrapped(look))
        yield


@cache
def _install_hook() -> None:
    """Python cannot remove an audit hook, so one serves every listener."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if not (_listeners and event in _EVENTS):
            return
        if event == "exec":
            if (file := getattr(arguments[0], "co_filename", "")).endswith(".py"):
                for listener, _ in _listeners:
                    listener("run", Path(file))
            return
        is_write = event in ("os.rename", "os.mkdir") or (
            event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        )
        name = arguments[1 if event == "os.rename" else 0]
        _tell("write" if is_write else "read", name, sys._getframe().f_back)

    sys.addaudithook(hook)


def _tell(use: Use, name: object, caller: FrameType | None) -> None:
    if not isinstance(name, str | bytes | os.PathLike):
        return
    with suppress(OSError, ValueError):  # The call itself will report a bad path.
        for listener, packages in _listeners:
            if _is_users_call(caller, packages):
                path = Path(os.path.normpath(Path(os.fsdecode(name)).absolute()))
                is_installed = is_library(path) and set(packages).isdisjoint(path.parts)
                if not (is_installed or any(map(path.is_relative_to, _SYSTEM_FOLDERS))):
                    listener(use, path)


def _is_users_call(frame: FrameType | None, packages: Collection[str]) -> bool:
    """Whether the nearest caller that is not a library is the user's code."""
    while frame:
        file = frame.f_code.co_filename
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package == "sonic_agents" or "importlib._bootstrap" in file:
            return False
        if package in packages or not (file.startswith("<") or is_library(Path(file))):
            return True
        frame = frame.f_back
    return False
