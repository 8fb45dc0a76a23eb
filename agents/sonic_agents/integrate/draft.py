"""A copy of a game in a scratch store, so that the user's store changes only once all is well."""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sonic_agents.games.catalog import INTEGRATIONS_VARIABLE
from sonic_agents.games.store import STORE_VARIABLE, mark_store
from sonic_agents.machine.files import set_aside, write_whole
from sonic_agents.machine.outputs import filling

logger = logging.getLogger(__name__)


@contextmanager
def drafting(name: str, original: Path | None = None) -> Iterator[Path]:
    """Yields the game's folder. Until the block ends, it is the only game of the user's."""
    with tempfile.TemporaryDirectory() as store:
        folder = Path(store, name)
        shutil.copytree(original, folder, ignore=_dangling) if original else folder.mkdir()
        before = {key: os.environ.get(key, "") for key in (STORE_VARIABLE, INTEGRATIONS_VARIABLE)}
        os.environ.update({STORE_VARIABLE: store, INTEGRATIONS_VARIABLE: ""})
        try:
            yield folder
        finally:
            os.environ.update(before)


def _dangling(folder: str, names: list[str]) -> list[str]:
    """Links to nothing, such as an editor's lock on a file that it has open."""
    return [name for name in names if not Path(folder, name).exists()]


def files_of(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir()) if path.is_file()}


def publish_game(files: dict[str, bytes], folder: Path) -> Path | None:
    """A folder that was there is kept, at the path that is returned."""
    mark_store()
    kept = set_aside(folder, ".replaced") if folder.is_dir() and any(folder.iterdir()) else None
    with filling(folder) as scratch:
        for name, content in files.items():
            (scratch / name).write_bytes(content)
    return kept


def publish_changes(files: dict[str, bytes], before: dict[str, bytes], folder: Path) -> None:
    """data.json goes first and the state last, so that the game plays after any interruption."""
    changed = [name for name in files if files[name] != before.get(name)]
    for name in sorted(changed, key=lambda name: (name.endswith(".state"), name != "data.json")):
        if name in before and Path(name).suffix in (".bk2", ".png"):  # A new level has none yet.
            kept = set_aside(folder / name, ".replaced")
            logger.warning("The earlier %s is kept as %s.", name, kept)
        write_whole(folder / name, files[name])
