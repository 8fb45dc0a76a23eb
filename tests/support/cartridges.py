"""Cartridges made for tests. None holds any of a commercial game."""

import hashlib
import shutil
import struct

from sonic_agents.games.catalog import Catalog

X_ADDRESSES = {
    "SonicTheHedgehog-Genesis": 0xFFD008,
    "SonicTheHedgehog2-Genesis": 0xFFB008,
    "SonicAndKnuckles3-Genesis": 0xFFB010,
}
PAD_DATA, PAD_CONTROL = 0xA10003, 0xA10009


def treadmill(game):
    """A ROM under which Sonic's real save states and reward scripts run.

    A state resumes at an arbitrary address, so every word is a branch to itself. The vertical
    blank moves the game's x by 6 pixels if LEFT or RIGHT is held.
    """

    def set_bit_6(port):  # move.b #0x40,port
        return struct.pack(">HHI", 0x13FC, 0x40, port)

    def if_pressed(bit, opcode):  # btst #bit,PAD_DATA; bne.s over; <opcode> x
        return struct.pack(">HHIHHI", 0x0839, bit, PAD_DATA, 0x6606, opcode, X_ADDRESSES[game])

    add_6, subtract_6, rte = 0x5C79, 0x5D79, b"\x4e\x73"
    code = set_bit_6(PAD_CONTROL) + set_bit_6(PAD_DATA) + b"\x4e\x71" * 2
    code += if_pressed(3, add_6) + if_pressed(2, subtract_6) + rte
    vectors = [0xFFFE00, 0x300, *[0x200 + len(code) - 2] * 62]
    vectors[30] = 0x200
    header = b"SEGA GENESIS".ljust(0xF0) + b"U".ljust(0x10)
    start = struct.pack(">64I", *vectors) + header + code
    return start + b"\x60\xfe" * (((4 << 20) - len(start)) // 2)


def headed_rom(serial="GM 00000000-00", size=1 << 16, title="A TEST"):
    """Noise under a well-formed header."""
    rom = bytearray(hashlib.shake_128(serial.encode()).digest(size))
    rom[0x100:0x200] = b"SEGA MEGA DRIVE".ljust(0x100)
    rom[0x150:0x18E] = title.encode().ljust(0x30) + serial.encode().ljust(14)
    rom[0x18E:0x190] = struct.pack(
        ">H", sum(struct.unpack_from(f">{size // 2 - 256}H", rom, 512)) & 0xFFFF
    )
    rom[0x1A0:0x1A8] = struct.pack(">II", 0, size - 1)
    return bytes(rom)


def interleaved(rom):
    blocks = [rom[start : start + 16384] for start in range(0, len(rom), 16384)]
    return bytes(512) + b"".join(block[1::2] + block[0::2] for block in blocks)


def airstriker_rom():
    return Catalog().game("Airstriker-Genesis").rom.read_bytes()


def own_integration(root, name, rom):
    """A user's integration folder, without its ROM, that plays as Airstriker."""
    folder = root / name
    shutil.copytree(Catalog().game("Airstriker-Genesis").folders[-1], folder)
    (folder / "rom.md").unlink()
    (folder / "rom.sha").write_text(hashlib.sha1(rom).hexdigest().upper() + "\r\n")
    return folder


def gadget(on_vertical_blank=b"", on_line=b""):
    """A ROM for Sonic 1's states that runs this 68000 code, and otherwise stands still."""
    rte = b"\x4e\x73"
    vectors = [0xFFFE00, 0x400, *[0x3FE] * 62]
    vectors[30], vectors[28] = 0x200, 0x300
    start = struct.pack(">64I", *vectors) + b"SEGA GENESIS".ljust(0xF0) + b"U".ljust(0x10)
    start += (
        (on_vertical_blank + rte).ljust(0x100, b"\0") + (on_line + rte).ljust(0xFE, b"\0") + rte
    )
    return start + b"\x60\xfe" * (((4 << 20) - len(start)) // 2)


def put(address, value, size="b"):
    """move.b, move.w or move.l #value,address"""
    opcode, layout = {"b": (0x13FC, ">HHI"), "w": (0x33FC, ">HHI"), "l": (0x23FC, ">HII")}[size]
    return struct.pack(layout, opcode, value, address)


def add_one(address):
    """addq.w #1,address"""
    return struct.pack(">HI", 0x5279, address)


def if_bit(bit, address, code, is_set=True):
    """btst #bit,address; then the code, or a branch over it."""
    return struct.pack(">HHIBB", 0x0839, bit, address, 0x67 if is_set else 0x66, len(code)) + code


def if_left(code):
    select = put(PAD_CONTROL, 0x40) + put(PAD_DATA, 0x40) + b"\x4e\x71" * 2
    return select + if_bit(2, PAD_DATA, code, is_set=False)
