"""The ROM that a user gives to `integrate`, and the console that it is for."""

from pathlib import Path

from sonic_agents.errors import UserError, suggestion
from sonic_agents.games import dumps
from sonic_agents.games.catalog import Console, known_consoles
from sonic_agents.games.importing import rom_defect, rom_files

_OTHER_SUFFIXES = {"smc": "Snes", "gen": "Genesis", "smd": "Genesis", "z64": "N64", "v64": "N64"}


def read_cartridge(path: Path, console_name: str | None) -> tuple[bytes, Console]:
    """`path` is a ROM, or a zip that holds one."""
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give one ROM.")
    files = list(rom_files([path]))
    known = [file for file in files if _console_of(file.source, file.rom)]
    if len(files := known or files) != 1:
        raise UserError(f"{path} holds {len(files)} files that may be ROMs. Unpack the one to use.")
    source, rom, problem = files[0]
    if problem:
        raise UserError(f"{source}: {problem}.")
    console = _named(console_name) if console_name else _console_of(source, rom)
    if not console:
        raise UserError(
            f"Cannot tell which console {source} is for. Give --console, as one of "
            f"{', '.join(sorted(known_consoles()))}."
        )
    if defect := rom_defect(console, rom):
        raise UserError(f"{source} is {defect}.")
    return rom, console


def _named(name: str) -> Console:
    consoles = {known.casefold(): console for known, console in known_consoles().items()}
    if name.casefold() not in consoles:
        raise UserError(f"There is no console {name[:80]!r}. {suggestion(name, known_consoles())}")
    return consoles[name.casefold()]


def _console_of(source: str, rom: bytes) -> Console | None:
    consoles, suffix = known_consoles(), Path(source).suffix.lower().removeprefix(".")
    if rom.startswith(b"NES\x1a"):
        return consoles["Nes"]
    if dumps.is_genesis(rom) and suffix not in ("32x", "scd"):
        return consoles["Genesis"]
    if suffix == "md" and b"\0" not in rom:  # A README.md beside the ROM.
        return None
    by_suffix = {console.extension: name for name, console in consoles.items()} | _OTHER_SUFFIXES
    return consoles.get(by_suffix.get(suffix, ""))
