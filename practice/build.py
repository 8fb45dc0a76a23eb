"""Build the ROM and its save states. With --check, only compare them with the shipped ones."""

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

from practice.art.header import art_header
from practice.levels import ACTS, GAME, ZONE_NAMES, zone_and_seed
from sonic_agents.games.catalog import OUR_INTEGRATIONS
from sonic_agents.games.states import generate_state

SOURCE = Path(__file__).parent / "src"
INTEGRATION = OUR_INTEGRATIONS / f"{GAME}-v0"
RULES = ("terrain.c", "generator.c", "steering.c", "collision.c", "game.c")
ROM_SIZE = 128 << 10
_TOOLS = "m68k-linux-gnu-"
# Debian's libgcc is 68020 code, so nothing may need it: a 32-bit product fails to link.
_FLAGS = (
    "-m68000 -O2 -ffreestanding -nostdlib -fno-pic -static -fno-tree-loop-distribute-patterns "
    "-Wall -Wextra -Werror -Wl,--build-id=none,-z,noexecstack"
)
_ODD_ACCESS = re.compile(
    r"\t(move|add|sub|cmp|tst)a?[wl] .*(@\(-?\d*[13579][,)]|ff\w{3}[13579bdf] )"
)


def build_rom(scratch: Path) -> bytes:
    (scratch / "art.h").write_text(art_header())
    sources = [SOURCE / name for name in ("main.c", "video.c", *RULES)]
    options = [*_FLAGS.split(), f"-DROM_SIZE={ROM_SIZE}", "-I.", "-T", str(SOURCE / "rom.ld")]
    subprocess.run([f"{_TOOLS}gcc", *options, *sources, "-o", "elf"], cwd=scratch, check=True)
    subprocess.run([f"{_TOOLS}objcopy", "-Obinary", "elf", "bin"], cwd=scratch, check=True)
    code = subprocess.check_output([f"{_TOOLS}objdump", "-d", "elf"], cwd=scratch, text=True)
    if odd := _ODD_ACCESS.search(code):
        sys.exit(f"The compiler reads a word at an odd address (see pixels in game.h): {odd[0]}")
    rom = bytearray((scratch / "bin").read_bytes().ljust(ROM_SIZE, b"\0"))
    if len(rom) > ROM_SIZE:
        sys.exit(f"The ROM is {len(rom):,} bytes: raise ROM_SIZE.")
    checksum = int(np.frombuffer(rom, ">u2", offset=0x200).sum()) & 0xFFFF
    rom[0x18E:0x190] = checksum.to_bytes(2, "big")
    return bytes(rom)


def build_states(rom: Path) -> dict[str, bytes]:
    core, data = stable_retro.RetroEmulator(str(rom)), stable_retro.data.GameData()
    core.configure_data(data)
    data.load(str(INTEGRATION / "data.json"), None)
    for _ in range(120):
        core.step()
    booted, states = core.get_state(), {}
    for name in ACTS:
        zone, seed = zone_and_seed(name)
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


def build() -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        rom = build_rom(Path(folder))
        Path(folder, "rom.md").write_bytes(rom)
        states = build_states(Path(folder, "rom.md"))
    metadata = {"default_state": ACTS[0], "seeded_zones": ZONE_NAMES}
    return {
        "rom.md": rom,
        "rom.sha": f"{hashlib.sha1(rom).hexdigest()}\n".encode(),
        "metadata.json": f"{json.dumps(metadata, indent=2)}\n".encode(),
        **states,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    if not shutil.which(f"{_TOOLS}gcc"):
        sys.exit("The practice game needs a 68000 compiler: apt install gcc-m68k-linux-gnu")
    stale = []
    for name, content in build().items():
        path, packed = INTEGRATION / name, name.endswith(".state")
        # States are compared unpacked, because zlib's output varies between its versions.
        if (
            not path.exists()
            or (gzip.decompress if packed else bytes)(path.read_bytes()) != content
        ):
            stale.append(name)
            if not check:
                path.write_bytes(gzip.compress(content, mtime=0) if packed else content)
    if check and stale:
        sys.exit(
            f"These differ from what the source builds: {', '.join(stale)}. Run: make practice"
        )
    print(f"{len(stale)} files changed in {INTEGRATION}")


if __name__ == "__main__":
    main()
