"""Which of the user's files go into an image, and which are left out.

People share images. So from a folder, no key, secret or ROM is taken, and no link is followed out.
A file or a link that the user names on its own is always taken.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from sonic_agents.errors import UserError
from sonic_agents.games.store import store_dir
from sonic_agents.images.private import what_is_private


class Contents:
    """`named` are the paths that the user gave one by one.

    Attributes:
        files: the source of each file, by its place in the image's working folder.
        left_out: the reason, by the path of each file or folder that was passed over.
    """

    def __init__(self, named: Iterable[Path]) -> None:
        self.files: dict[Path, Path] = {}
        self.left_out: dict[Path, str] = {}
        self._named = {absolute(path) for path in named}

    def add(self, source: Path, place: Path) -> None:
        source = absolute(source)
        if source.is_dir():
            self._add_folder(source, place, source.resolve(), ())
        elif not source.is_file():
            raise UserError(f"{source} is neither a file nor a folder.")
        elif not self.files.setdefault(place, source).samefile(source):
            raise UserError(
                f"{self.files[place]} and {source} would both be {place} in the image. Rename one."
            )

    def _add_folder(self, folder: Path, place: Path, root: Path, above: tuple[Path, ...]) -> None:
        above = (*above, folder.resolve())
        for path in sorted(folder.iterdir()):
            if path.name == "__pycache__":
                continue
            if path in self._named and not (path.is_dir() and path.resolve() in above):
                self.add(path, place / path.name)
            elif reason := _why_left_out(path, root, above):
                self._leave_out(path, place / path.name, reason)
            elif path.is_dir():
                self._add_folder(path, place / path.name, root, above)
            else:
                self.add(path, place / path.name)

    def _leave_out(self, path: Path, place: Path, reason: str) -> None:
        if place not in self.files:  # A module that the agent imports is taken in any case.
            self.left_out[path] = reason
        for inner in sorted(each for each in self._named if path in each.parents):
            self.add(inner, place / inner.relative_to(path))


def absolute(path: Path) -> Path:
    """Without `..`, and with its links still links."""
    return Path(os.path.normpath(path.absolute()))


def _why_left_out(path: Path, root: Path, above: tuple[Path, ...]) -> str | None:
    """`root` is the folder that was asked for, and `above` the folders from there to `path`."""
    if not (path.is_file() or path.is_dir()):
        return "a broken link" if path.is_symlink() else "neither a file nor a folder"
    if not (target := path.resolve()).is_relative_to(root):
        return "a link that leads out of the folder"
    if target in above:
        return "a link to a folder that holds it"
    if path.is_symlink():  # It gives no way into a folder that is itself left out.
        for folder in target.parents:
            if root in folder.parents and (reason := _why_not_entered(folder)):
                return f"a link into {reason}"
    if path.is_dir():
        return _why_not_entered(target)
    if kind := what_is_private(path) or (path.is_symlink() and what_is_private(target)):
        return kind
    # There they belong to the user's tools, which keep tokens under too many names to know.
    if target.name.startswith(".") and target.parent in (Path.cwd(), Path.home()):
        return "a hidden file at the top of the working folder"
    return None


def _why_not_entered(folder: Path) -> str | None:
    if folder.name.startswith("."):
        return "a hidden folder"
    if folder.name.lower() in ("secrets", "credentials"):
        return "a folder of secrets"
    if folder == store_dir().resolve():
        return "the ROM store"
    return "a virtual environment" if (folder / "pyvenv.cfg").exists() else None
