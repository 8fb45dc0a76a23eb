"""Bringing ROMs into the store from files, folders and zips, and finding those that are missing."""

import lzma
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sonic_agents.errors import UserError
from sonic_agents.games import dumps
from sonic_agents.games.catalog import Catalog, Console, Game, Level
from sonic_agents.games.integration import check_integration, check_states
from sonic_agents.games.origins import warn_of_stand_in
from sonic_agents.games.patches import PatchError, base_of, patched_rom
from sonic_agents.games.store import MARKER, check_store, put_rom, store_dir

WITHOUT_ROMS = "The practice game needs no ROM of yours: make train, or: sonic-agents train ppo"
_TOO_LARGE = f"larger than any cartridge ({dumps.MAX_ROM_BYTES >> 20} MiB)"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, RuntimeError)
# How the files begin that macOS adds to zips and folders: each file's twin `._NAME`, and .DS_Store.
_FINDERS_FILES = (b"\x00\x05\x16\x07", b"\x00\x00\x00\x01Bud1")


class ImportResult(NamedTuple):
    """What became of one file. `game` is None if it was passed over."""

    source: str
    game: str | None
    detail: str

    def __str__(self) -> str:
        what = f"imported as {self.game}" if self.game else "passed over"
        return f"{self.source}: {what}" + (f": {self.detail}" if self.detail else "")


class RomFile(NamedTuple):
    source: str
    rom: bytes = b""
    problem: str = ""


def import_roms(paths: Sequence[Path], *, replace: bool = True) -> Iterator[ImportResult]:
    """Store every ROM under `paths` that some game knows by its hash.

    Without `replace`, a game that has a ROM keeps it.
    """
    games: dict[str, list[Game]] = {}
    for game in Catalog().games():
        for sha in game.hashes:
            games.setdefault(sha, []).append(game)
    in_use = set() if replace else {game.rom_hash for game in Catalog().games()}
    for source, rom, problem in rom_files(paths):
        matches = [] if problem else games.get(dumps.rom_hash(rom), [])
        if not (matches or dumps.rom_hash(rom) in in_use):  # It may have been imported with --as.
            yield ImportResult(source, None, problem or dumps.why_unknown(source, rom))
        for game in matches:
            if game.rom and not replace:
                if game.is_stand_in:
                    hint = f"to replace the stand-in for {game.name}, use `roms import` on it"
                    yield ImportResult(source, None, hint)
                continue
            try:
                yield _store(source, game, rom, dumps.HALVES_OF_SONIC_3.get(game.name, ""))
            except UserError as error:
                yield ImportResult(source, None, str(error))


def import_as(paths: Sequence[Path], name: str) -> ImportResult:
    """Store the one ROM under `paths` as the game `name`, whatever its hash."""
    game = Catalog().game(name)
    usable: list[RomFile] = []
    reasons = []
    for file in rom_files(paths):
        if problem := file.problem or _defect(game, file.rom):
            reasons.append(f"\n  {file.source}: {problem}")
        elif usable:
            raise UserError(f"--as takes one ROM, but found {usable[0].source} and {file.source}.")
        else:
            usable.append(file)
    if not usable:
        raise UserError(f"Nothing here can stand in for {game.name}.{''.join(reasons[:20])}")
    source, rom, _ = usable[0]
    if dumps.rom_hash(rom) in game.hashes or not game.hashes:
        return _store(source, game, rom, "")
    outcome = _store(source, game, rom, "a stand-in")
    warn_of_stand_in(game)
    return outcome


def require_levels(levels: Iterable[Level], scenario: str | None = None) -> list[Game]:
    """`require_roms` for the levels' games, with a check that each level's save state loads."""
    states: dict[str, dict[str, None]] = {}
    for level in levels:
        states.setdefault(level.game, {})[level.state] = None
    games = require_roms(states, scenario)
    for game, names in zip(games, states.values(), strict=True):
        check_states(game, names)
    return games


def require_roms(names: Iterable[str], scenario: str | None = None) -> list[Game]:
    """The named games, each with a usable ROM and with files that pass `check_integration`.

    ROMs dropped loose in the store are imported. `scenario` is the one that will be played.
    """
    check_store()
    names = list(dict.fromkeys(names))
    catalog = Catalog()
    outcomes = []
    if any(catalog.game(name).rom is None for name in names):
        outcomes = [*import_dropped(), *share_roms(names), *apply_patches(names)]
        catalog = Catalog()
    games = [catalog.game(name) for name in names]
    if missing := [game.name for game in games if game.rom is None]:
        notes = [f"  {outcome}" for outcome in outcomes if outcome.detail][:20]
        bases = {base.name for name in missing if (base := base_of(catalog.game(name), catalog))}
        lines = [
            f"No ROM for {', '.join(missing)}.",
            *notes,
            *([f"They are made from your ROMs of {', '.join(sorted(bases))}."] if bases else []),
            f"Drop your own copies in {store_dir()}, or run: sonic-agents roms import PATH",
            WITHOUT_ROMS,
        ]
        raise UserError("\n".join(lines))
    for game in games:
        if game.rom and game.is_stand_in and (defect := _defect(game, game.rom.read_bytes())):
            raise UserError(f"{game.rom} is {defect}. Import the ROM again.")
        check_integration(game, scenario)
    return games


def import_dropped() -> list[ImportResult]:
    """Import the files that lie in the store outside any game's folder."""
    store, catalog = store_dir(), Catalog()
    entries = sorted(store.iterdir()) if store.is_dir() else []
    dropped = [
        path
        for path in entries
        if path.exists() and path.name not in (MARKER, "README.md") and path.name[0] != "."
        if not (path.is_dir() and (game := catalog.match(path.name)) and game.rom)
    ]
    return list(import_roms(dropped, replace=False)) if dropped else []


def apply_patches(names: Iterable[str] | None = None) -> list[ImportResult]:
    """Make each patched game, or each of `names`, that has no ROM but whose base has one."""
    catalog, outcomes = Catalog(), []
    for game in catalog.games() if names is None else map(catalog.game, names):
        base = base_of(game, catalog)
        if game.rom or not base or not base.rom:
            continue
        source = f"the patch for {game.name}"
        try:
            if base.is_stand_in:
                raise PatchError(f"{base.name} is a stand-in")
            outcomes.append(_store(source, game, patched_rom(game, base), ""))
        except PatchError as error:
            outcomes.append(ImportResult(source, None, str(error)))
    return outcomes


def share_roms(names: Iterable[str] | None = None) -> list[ImportResult]:
    """Give each game, or each of `names`, that has no ROM another game's that its rom.sha lists."""
    catalog = Catalog()
    owners = {game.rom_hash: game.rom for game in catalog.games() if game.rom}
    outcomes = []
    for game in catalog.games() if names is None else map(catalog.game, names):
        if not game.rom and (known := sorted(game.hashes.intersection(owners))):
            rom = owners[known[0]]
            outcomes.append(_store(str(rom), game, rom.read_bytes(), ""))
    return outcomes


def _defect(game: Game, rom: bytes) -> str | None:
    for folder in game.folders:
        known = folder / f"rom.{game.console.extension}"
        whole = known.read_bytes() if known.is_file() else b""
        if rom and rom != whole and whole.startswith(rom) and dumps.rom_hash(whole) in game.hashes:
            return f"truncated: the first {len(rom):,} of the game's {len(whole):,} bytes"
    return rom_defect(game.console, rom)


def rom_defect(console: Console, rom: bytes) -> str | None:
    """Why this cannot be a whole ROM for that console."""
    if console.name == "Genesis":
        return dumps.genesis_defect(rom)
    if console.name == "Nes" and rom.startswith(b"NES\x1a"):
        return _nes_defect(rom)
    return "not a ROM: it is empty or plain text" if rom.isascii() and b"\0" not in rom else None


def _nes_defect(rom: bytes) -> str | None:
    """The core runs a file that is cut short, and shows nothing."""
    if len(rom) <= 16:
        return f"cut short: it has only {len(rom)} bytes"
    size = 16 + rom[4] * 16384 + rom[5] * 8192
    is_in_banks = 0xF not in divmod(rom[9], 16)  # NES 2.0 may give a size as a power of two.
    if is_in_banks and len(rom) < size:
        return f"cut short: it has {len(rom):,} bytes, and its header counts {size:,}"
    return None


def _store(source: str, game: Game, rom: bytes, note: str) -> ImportResult:
    # The store may hold the game with or without -v0, and the ROM in use must be the one replaced.
    in_use = game.rom.parent if game.rom and game.rom.parents[1] == store_dir() else None
    kept = put_rom((in_use or game.folders[-1]).name, game.console.extension, rom)
    notes = [note, f"the ROM that it replaces is kept as {kept}" if kept else ""]
    return ImportResult(source, game.name, "; ".join(filter(None, notes)))


def rom_files(paths: Sequence[Path]) -> Iterator[RomFile]:
    """Each file under `paths` and in their zips, less those of macOS that nobody named."""
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist.")
    for file in _walk(paths):
        if not file.rom.startswith(_FINDERS_FILES):
            yield file
        elif Path(file.source) in paths:
            yield RomFile(file.source, problem="not a ROM: macOS keeps attributes in it")


def _walk(paths: Sequence[Path]) -> Iterator[RomFile]:
    for path in paths:
        if not path.is_dir():
            yield from _read(path)
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            for name in sorted(names):
                yield from _read(Path(folder, name))


def _read(path: Path) -> Iterator[RomFile]:
    try:
        if not path.is_file():
            yield RomFile(str(path), problem="not a regular file")
        elif zipfile.is_zipfile(path):
            yield from _read_zip(path)
        elif path.stat().st_size > dumps.MAX_ROM_BYTES:
            yield RomFile(str(path), problem=_TOO_LARGE)
        elif (dump := path.read_bytes()).startswith(b"PK\x03\x04"):
            yield RomFile(str(path), problem="a truncated or damaged zip")
        else:
            yield RomFile(str(path), dumps.linear(dump))
    except _ZIP_ERRORS as error:
        yield RomFile(str(path), problem=f"cannot be read ({error})")


def _read_zip(path: Path) -> Iterator[RomFile]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            source = f"{path}:{member.filename}"
            if member.is_dir():
                continue
            if member.file_size > dumps.MAX_ROM_BYTES:
                yield RomFile(source, problem=_TOO_LARGE)
            elif member.flag_bits & 1:
                yield RomFile(source, problem="locked with a password: unpack it first")
            else:
                try:
                    with archive.open(member) as file:
                        yield RomFile(source, dumps.linear(file.read(dumps.MAX_ROM_BYTES)))
                except _ZIP_ERRORS as error:
                    yield RomFile(source, problem=f"cannot be unpacked ({error})")
