"""The ROM store: `<store>/<game>/rom.<ext>`, which is also a stable-retro integration folder."""

import gzip
import hashlib
import json
import os
import shutil
from pathlib import Path

import platformdirs

from sonic_agents.errors import UserError, refuse_newer_format
from sonic_agents.machine.files import replacing, write_whole

STORE_VARIABLE = "SONIC_AGENTS_ROMS"
FORMAT = 1
MARKER = "store.json"


def store_dir() -> Path:
    """`$SONIC_AGENTS_ROMS`, else `./roms` where it exists, else the user's data folder."""
    if chosen := os.environ.get(STORE_VARIABLE):
        return Path(chosen).expanduser().absolute()
    if Path("roms").is_dir():
        return Path("roms").absolute()
    return platformdirs.user_data_path("sonic-agents") / "roms"


def check_store() -> None:
    """Refuse a store that a later release laid out."""
    store = store_dir()
    if store.exists() and not store.is_dir():
        raise UserError(f"The ROM store {store} is a file. Set {STORE_VARIABLE} to a folder.")
    marker = store / MARKER
    if not marker.exists():
        return
    try:
        found = json.loads(marker.read_bytes())["format"]
        refuse_newer_format(found, FORMAT, f"The ROM store {store}")
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{marker} is damaged. Delete it: the ROMs are not affected.") from error


def put_rom(folder: str, extension: str, rom: bytes) -> Path | None:
    """Store a game's ROM. A different ROM already there is kept, at the path that is returned."""
    check_store()
    path = store_dir() / folder / f"rom.{extension}"
    kept = None
    if path.exists():
        old = path.read_bytes()
        if old == rom:
            return None
        kept = path.with_name(f"replaced-{hashlib.sha1(old).hexdigest()[:8]}.{extension}")
        with replacing(kept) as partial:
            shutil.copyfile(path, partial)
    _put(path, rom)
    return kept


def put_state(folder: str, name: str, state: bytes) -> Path:
    check_store()
    _put(path := store_dir() / folder / f"{name}.state", gzip.compress(state, mtime=0))
    return path


def mark_store() -> None:
    """Call it before the store is written to."""
    if not (store_dir() / MARKER).exists():
        write_whole(store_dir() / MARKER, json.dumps({"format": FORMAT}) + "\n")


def _put(path: Path, content: bytes) -> None:
    mark_store()
    write_whole(path, content)
