"""The one way in which a command writes what its user asked for.

An output is claimed before the work begins, and stays locked until it ends. A file is written whole
or not at all, and no file is replaced unless the user named it or this command wrote it.

| The user names | Use |
|---|---|
| files | `reserving` |
| a folder that may hold their own files too | `SharedFolder` |
| a folder that is all ours, such as a run's | `claim_folder` |
| a folder that is filled once | `filling` |
"""

import errno
import hashlib
import itertools
import json
import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from sonic_agents.errors import RunError, UserError, refuse_newer_format
from sonic_agents.machine.files import (
    PARTIAL_SUFFIX,
    FolderLock,
    lock_or_refuse,
    replacing,
    scratch_stem,
)

logger = logging.getLogger(__name__)

FORMAT = 1  # Of a shared folder's list.
# Someone who gives such a name expects a file in that format, and not a folder.
_FILE_SUFFIXES = frozenset(
    {".bk2", ".gif", ".gz", ".htm", ".html", ".json", ".mp4", ".pdf", ".png"}
    | {".safetensors", ".svg", ".tar", ".tgz", ".xlsx", ".zip"}
)


def check_folder(path: Path) -> None:
    """Refuse now a folder that could not be written after a long wait."""
    if path.is_dir() and os.access(path, os.W_OK | os.X_OK):
        return
    if path.is_file():
        raise UserError(f"{path} is a file, and this needs a folder.")
    _check_parent(path, is_folder=True)


def numbered(path: Path) -> Iterator[Path]:
    """`path`, and then name-2, name-3 and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))


@contextmanager
def reserving(paths: Iterable[Path], inputs: Iterable[Path] = ()) -> Iterator[None]:
    """Hold files that the user named. None may be one of the command's `inputs`."""
    paths, inputs = list(paths), [path for path in inputs if path.exists()]
    for path in paths:
        if path.exists() and not path.is_file():
            raise UserError(f"Cannot write {path}: it is not a file.")
        for source in (source for source in inputs if path.exists() and path.samefile(source)):
            raise UserError(f"Writing {path} would overwrite {source}. Choose another name.")
        _check_parent(path)
    with ExitStack() as stack:
        for path in {path.parent.resolve() / path.name: path for path in paths}.values():
            stack.enter_context(_holding(path))
        yield


@contextmanager
def reserving_unused(path: Path) -> Iterator[Path]:
    """Hold the first of `numbered(path)` that no file has and no other command holds."""
    _check_parent(path)
    with ExitStack() as stack:
        for name in numbered(path):
            with suppress(UserError):
                stack.enter_context(_holding(name))
                if not os.path.lexists(name):
                    break
        yield name


def claim_folder(path: Path, is_ours: Callable[[], bool], refusal: str) -> FolderLock:
    """Lock a folder that is empty or `is_ours`. `refusal` follows the path in the error."""
    check_folder(path)
    lock = FolderLock(path)
    try:
        leftovers = list(path.glob(f".*{PARTIAL_SUFFIX}"))
        if set(path.iterdir()) - set(leftovers) and not is_ours():
            raise UserError(f"{path} {refusal}")
        for leftover in leftovers:  # Of a command that was killed.
            is_folder = leftover.is_dir() and not leftover.is_symlink()
            shutil.rmtree(leftover) if is_folder else leftover.unlink()
    except BaseException:
        lock.close()
        raise
    return lock


@contextmanager
def filling(path: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose contents move to the empty `path` if the block succeeds."""
    _refuse_file_name(path)
    refusal = "is not an empty folder, and is never overwritten. Choose another --out."
    with closing(claim_folder(path, lambda: False, refusal)):
        try:
            with tempfile.TemporaryDirectory(PARTIAL_SUFFIX, ".", path) as scratch:
                yield Path(scratch)
                for part in sorted(Path(scratch).iterdir()):
                    part.rename(path / part.name)
        except OSError as error:
            # shutil's error lists every file that failed, each with its reason last.
            is_list = isinstance(error, shutil.Error) and isinstance(error.args[0], list)
            reason = error.args[0][0][-1] if is_list else error.strerror or error
            raise RunError(f"Cannot write {path}: {reason}.") from error


class SharedFolder:
    """A folder in which `command` chooses the names, and in which the user may keep other files.

    A hidden file lists what the command has written there, by content. Whatever is not on that
    list is the user's, and so is a file that they have edited since.
    """

    def __init__(self, path: Path, command: str) -> None:
        _refuse_file_name(path)
        check_folder(path)
        self.path, self._written = path, set[Path]()
        self._list = path / f".sonic-agents-{command}"
        self._is_new = not path.exists()
        path.mkdir(parents=True, exist_ok=True)
        self._descriptor = _open_locked(self._list, path)
        try:
            self._digests = self._read_list()
        except BaseException:
            os.close(self._descriptor)
            raise

    def __enter__(self) -> "SharedFolder":
        return self

    def __exit__(self, *_: object) -> None:
        if not self._digests:
            self._list.unlink(missing_ok=True)
            if self._is_new:
                with suppress(OSError):
                    self.path.rmdir()
        os.close(self._descriptor)

    def place_of(self, name: str) -> Path:
        """Where `name` is written: under a number, if the user has a file of that name."""
        places = numbered(self.path / name)
        return next(each for each in places if not os.path.lexists(each) or self._is_ours(each))

    def write(self, name: str, content: bytes) -> Path:
        if (place := self.place_of(name)).name != name:
            logger.warning("%s is kept as it is, and the new one is %s.", self.path / name, place)
        digest = hashlib.sha256(content).hexdigest()
        _remove_leftovers(place)
        with replacing(place) as partial:
            partial.write_bytes(content)
            # Listed first, so that a kill in between leaves no file of ours unlisted.
            entry = {"format": FORMAT, "name": place.name, "sha256": digest}
            if digest not in self._digests.get(place.name, ()):
                os.write(self._descriptor, f"\n{json.dumps(entry)}".encode())
        self._digests.setdefault(place.name, set()).add(digest)
        self._written.add(place)
        return place

    def remove_stale(self) -> None:
        """Remove the files that the command wrote earlier, and has not written this time."""
        for path in set(self.path.iterdir()) - self._written:
            if self._is_ours(path):
                path.unlink()

    def _is_ours(self, path: Path) -> bool:
        digests = self._digests.get(path.name)
        if not digests or path.is_symlink() or not path.is_file():
            return False
        return hashlib.sha256(path.read_bytes()).hexdigest() in digests

    def _read_list(self) -> dict[str, set[str]]:
        digests: dict[str, set[str]] = {}
        for line in self._list.read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):  # A kill may cut a line short.
                entry = json.loads(line)
                refuse_newer_format(entry["format"], FORMAT, self.path)
                digests.setdefault(entry["name"], set()).add(entry["sha256"])
        return digests


def _refuse_file_name(path: Path) -> None:
    if not path.exists() and path.suffix.lower() in _FILE_SUFFIXES:
        raise UserError(f"{path} is a file name, and this writes a folder. Leave out the suffix.")


def _check_parent(path: Path, is_folder: bool = False) -> None:
    folder = next(filter(Path.exists, [path] * is_folder + [*path.absolute().parents]))
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise UserError(f"Cannot write {path}: {folder} is not a folder that you may write in.")


@contextmanager
def _holding(path: Path) -> Iterator[None]:
    """Lock a hidden file beside `path`, since `path` itself is about to be replaced."""
    path.parent.mkdir(parents=True, exist_ok=True)
    marker = path.with_name(f"{scratch_stem(path)}lock{PARTIAL_SUFFIX}")
    descriptor = _open_locked(marker, path)
    try:
        _remove_leftovers(path)
        yield
    finally:
        marker.unlink(missing_ok=True)
        os.close(descriptor)


def _open_locked(marker: Path, output: Path) -> int:
    while True:
        try:
            flags = os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW
            descriptor = os.open(marker, flags, 0o666)
        except OSError as error:
            reason = f"{marker} is a link" if error.errno == errno.ELOOP else error.strerror
            raise UserError(f"Cannot write {output}: {reason}.") from None
        lock_or_refuse(descriptor, output)
        if os.fstat(descriptor).st_nlink:
            return descriptor
        os.close(descriptor)  # Its last holder removed it just now.


def _remove_leftovers(path: Path) -> None:
    """The scratch files of commands that were killed as they wrote `path`."""
    stem = scratch_stem(path)
    for other in path.parent.glob(f".*{PARTIAL_SUFFIX}"):
        if other.name.removeprefix(stem).removesuffix(PARTIAL_SUFFIX).isdecimal():
            other.unlink()
