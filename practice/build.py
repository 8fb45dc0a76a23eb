"""Build the ROMs and their save states. With --check, only compare them with the shipped ones."""

import argparse
import gzip
import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import stable_retro

from practice.cartridge import Cartridge
from practice.dasher import DASHER
from practice.looper import LOOPER
from sonic_agents.games.states import generate_state

CARTRIDGES = {cartridge.game: cartridge for cartridge in (DASHER, LOOPER)}
_SHARED = Path(__file__).parent
_TOOLS = "m68k-linux-gnu-"
# Debian's libgcc is 68020 code, so nothing may need it: a 32-bit product fails to link.
_FLAGS = (
    "-m68000 -O2 -ffreestanding -nostdlib -fno-pic -static -fno-tree-loop-distribute-patterns "
    "-Wall -Wextra -Werror -Wl,--build-id=none,-z,noexecstack"
)
_ODD_ACCESS = re.compile(
    r"\t(move|add|sub|cmp|tst)a?[wl] .*(@\(-?\d*[13579][,)]|ff\w{3}[13579bdf] )"
)


def build_rom(cartridge: Cartridge, scratch: Path) -> bytes:
    for name, text in (cartridge.rule_headers() | cartridge.console_headers()).items():
        (scratch / name).write_text(text)
    size = cartridge.rom_size
    sources = cartridge.paths(*cartridge.console_sources, *cartridge.rule_sources)
    options = [*_FLAGS.split(), *cartridge.compiler_flags, f"-DROM_SIZE={size}"]
    options += ["-I.", f"-I{_SHARED}", "-T", str(_SHARED / "rom.ld")]
    subprocess.run([f"{_TOOLS}gcc", *options, *sources, "-o", "elf"], cwd=scratch, check=True)
    subprocess.run([f"{_TOOLS}objcopy", "-Obinary", "elf", "bin"], cwd=scratch, check=True)
    code = subprocess.check_output([f"{_TOOLS}objdump", "-d", "elf"], cwd=scratch, text=True)
    if odd := _ODD_ACCESS.search(code):
        sys.exit(f"The compiler reads a word at an odd address (see Dasher's game.h): {odd[0]}")
    rom = bytearray((scratch / "bin").read_bytes().ljust(size, b"\0"))
    if len(rom) > size:
        sys.exit(f"The ROM is {len(rom):,} bytes: raise rom_size.")
    checksum = int(np.frombuffer(rom, ">u2", offset=0x200).sum()) & 0xFFFF
    rom[0x18E:0x190] = checksum.to_bytes(2, "big")
    return bytes(rom)


def build_states(cartridge: Cartridge, rom: Path) -> dict[str, bytes]:
    core, data = stable_retro.RetroEmulator(str(rom)), stable_retro.data.GameData()
    core.configure_data(data)
    data.load(str(cartridge.integration / "data.json"), None)
    for _ in range(120):
        core.step()
    booted, states = core.get_state(), {}
    for name in cartridge.acts:
        zone, seed = cartridge.zone_and_seed(name)
        states[f"{name}.state"] = _without_pointers(generate_state(core, data, booted, zone, seed))
    return states


def _without_pointers(state: bytes) -> bytes:
    """The core saves some of its own addresses. They vary by run, and loading resets them."""
    maps = Path("/proc/self/maps").read_text().splitlines()
    start = min(int(line.partition("-")[0], 16) for line in maps if "genesis_plus_gx" in line)
    clean = bytearray(state)
    words = np.ndarray((len(clean) - 7,), "<u8", state, strides=(1,))
    for offset in np.flatnonzero((words >= start) & (words < start + (64 << 20))):
        clean[offset : offset + 8] = bytes(8)
    return bytes(clean)


def build(cartridge: Cartridge) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        rom = build_rom(cartridge, Path(folder))
        Path(folder, "rom.md").write_bytes(rom)
        states = build_states(cartridge, Path(folder, "rom.md"))
    metadata = {"default_state": cartridge.acts[0], "seeded_zones": cartridge.zones}
    return {
        "rom.md": rom,
        "rom.sha": f"{hashlib.sha1(rom).hexdigest()}\n".encode(),
        "metadata.json": f"{json.dumps(metadata, indent=2)}\n".encode(),
        **states,
    }


def is_stale(path: Path, content: bytes) -> bool:
    """States are compared unpacked, because zlib's output varies between its versions."""
    unpack = gzip.decompress if path.suffix == ".state" else bytes
    return not path.exists() or unpack(path.read_bytes()) != content


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--game", choices=CARTRIDGES, help="default: both")
    args = parser.parse_args()
    if not shutil.which(f"{_TOOLS}gcc"):
        sys.exit("The practice games need a 68000 compiler: apt install gcc-m68k-linux-gnu")
    for cartridge in [CARTRIDGES[args.game]] if args.game else CARTRIDGES.values():
        built, folder = build(cartridge), cartridge.integration
        stale = [name for name, content in built.items() if is_stale(folder / name, content)]
        if args.check and stale:
            names = ", ".join(stale)
            sys.exit(f"{cartridge.game}'s source builds a different {names}. Run: make practice")
        for name in stale:
            packed = name.endswith(".state")
            (folder / name).write_bytes(
                gzip.compress(built[name], mtime=0) if packed else built[name]
            )
        print(f"{len(stale)} files changed in {folder}")


if __name__ == "__main__":
    main()
