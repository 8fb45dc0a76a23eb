"""Reading text as people save it, and writing files so that nothing is half written or lost."""

import fcntl
import itertools
import logging
import os
import shutil
import sys
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import chardet

from sonic_agents.errors import RunError, UserError

logger = logging.getLogger(__name__)

PARTIAL_SUFFIX = ".partial"
_BLOCK_BYTES = 1 << 16


def read_text(path: Path, max_bytes: int) -> str:
    """A text file in whatever encoding it was saved. Its line endings are left to the parser."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # It is 0 for a pipe, which is read in blocks.
            blocks = iter(lambda: file.read(_BLOCK_BYTES), b"")
            count = 1 if size > max_bytes else max_bytes // _BLOCK_BYTES + 1
            data = b"".join(itertools.islice(blocks, count))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UserError(f"{path} is a workbook or an archive. Save it as CSV or plain text.")
    if max(size, len(data)) > max_bytes:
        raise UserError(f"{path} is over the limit of {max_bytes // 1024:,} KiB for such a file.")
    text = _decoded(data)
    if "\0" in text.rstrip("\0"):  # A power cut can leave zeros at the end of a log.
        raise UserError(f"{path} is not a text file.")
    return text


@lru_cache(maxsize=32)  # A game's few files are read many times over.
def _decoded(data: bytes) -> str:
    era, size = chardet.EncodingEra.MODERN_WEB, max(1, len(data))
    found = chardet.detect(data, encoding_era=era, max_bytes=size)
    return data.decode(found["encoding"] or "utf-8", errors="replace")


def require_inside(path: Path, folder: Path) -> Path:
    """A folder may be someone else's, and a link in it could lead to any file of the user's."""
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
        raise UserError(
            f"{path} leads out of {folder} through a link, and such a link is never followed. "
            "Put a copy in its place."
        )
    return path


def scratch_stem(path: Path) -> str:
    """How the names of a file's hidden companions begin. Its own name may be as long as any can."""
    return f".{path.name[:40]}.{zlib.crc32(os.fsencode(path.name)):08x}."


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` in one step if the block succeeds."""
    partial = path.with_name(f"{scratch_stem(path)}{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise RunError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_whole(path: Path, content: bytes | str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def set_aside(path: Path, label: str) -> Path:
    """Rename a file to `<label>-N-<name>`, with the first N that is free."""
    return path.rename(_free_name(path, label))


def keep_copy(path: Path, label: str) -> Path:
    """Copy a file to the name that `set_aside` would give it."""
    with replacing(copy := _free_name(path, label)) as partial:
        shutil.copyfile(path, partial)
    return copy


def _free_name(path: Path, label: str) -> Path:
    names = (path.with_name(f"{label}-{number}-{path.name}") for number in itertools.count(1))
    return next(name for name in names if not name.exists())


def lock_or_refuse(descriptor: int, output: Path) -> None:
    """Lock an open file or folder until it is closed. If another holds it, this closes it."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise UserError(f"Another run is using {output}.") from None
    except OSError:
        pass  # Some network file systems have no locks, which is no reason to stop.


class FolderLock:
    """Makes a folder and holds it until `close`, or until this process ends, however it ends."""

    def __init__(self, path: Path) -> None:
        path.mkdir(parents=True, exist_ok=True)
        self._path, self._descriptor = path, os.open(path, os.O_RDONLY)
        lock_or_refuse(self._descriptor, path)
        self.close = weakref.finalize(self, os.close, self._descriptor)

    def locate(self, quietly: bool = False) -> Path:
        """Where the folder is now. Someone may have renamed it, or a folder above it."""
        if not self.close.alive or self._is_at(self._path):
            return self._path
        if not self._is_at(moved := _path_of(self._descriptor)):
            raise RunError(f"{self._path} has been deleted, or moved to another disk.")
        if not quietly:
            logger.warning("%s has been renamed. Saving goes on in %s.", self._path, moved)
        self._path = moved
        return moved

    def _is_at(self, path: Path) -> bool:
        return path.is_dir() and os.path.samestat(path.stat(), os.fstat(self._descriptor))


def _path_of(descriptor: int) -> Path:
    if sys.platform == "darwin":
        name = fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024))
        return Path(os.fsdecode(name.rstrip(b"\0")))
    else:
        return Path(f"/proc/self/fd/{descriptor}").readlink()
