"""Builds of hopper.c, with the true meaning of each one's RAM."""

import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

START_X = 40


class Hopper(NamedTuple):
    options: str
    x: str  # As --x takes it.
    death: str


HOPPERS = {
    # Its x is two bytes that lie apart. The contest's filter drops A with C.
    "Split": Hopper(
        "SPLIT JUMP=C RUN=A CONFIRM=START PITS=1 EXITS=1 LENGTH=1100",
        "0xFF0086 + 0xFF0301 * 256",
        "0xFF0031 falls",
    ),
    # It has no x but a scroll and a column, and a death zeroes the scroll before it shows.
    "Column": Hopper(
        "COLUMN JUMP=A RUN=0 CONFIRM=B PITS=1 EXITS=1 LENGTH=1400",
        "0xFF0040:>u2 + 0xFF0087",
        "0xFF0021 == 5",
    ),
    # It counts sixteenths of a pixel, takes nine hits, and has no exit.
    "Tough": Hopper(
        "JUMP=B RUN=C CONFIRM=A PITS=0 EXITS=0 LENGTH=1400", "0xFF0060:>u2 / 16", "0xFF0033 == 0"
    ),
    "Room": Hopper("JUMP=B RUN=0 CONFIRM=START PITS=0 EXITS=0 LENGTH=320", "", ""),
}


def build(name):
    """The ROM, in the working folder."""
    if not shutil.which("m68k-linux-gnu-gcc"):
        pytest.skip("needs gcc-m68k-linux-gnu")
    source, rom = Path(__file__).with_name("hopper.c"), Path(f"{name}.bin")
    script = source.parents[2] / "practice/rom.ld"
    flags = (
        "-m68000 -O1 -ffreestanding -nostdlib -fno-pic -static -Wl,--build-id=none,-z,noexecstack"
    )
    options = [f"-D{option}" for option in HOPPERS[name].options.split()]
    compile_ = ["m68k-linux-gnu-gcc", *flags.split(), *options, "-T", script, source, "-o", "elf"]
    subprocess.run(compile_, check=True)
    subprocess.run(["m68k-linux-gnu-objcopy", "-Obinary", "elf", rom], check=True)
    rom.write_bytes(rom.read_bytes().ljust(1 << 16, b"\0"))
    return rom
