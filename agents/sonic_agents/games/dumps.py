"""ROM dumps as bytes: undoing the copiers' formats, and saying what an unknown file is."""

import hashlib

MAX_ROM_BYTES = 32 << 20
_SMD_HEADER, _SMD_BLOCK = 512, 16384
_LARGEST_CARTRIDGE = 8 << 20

_NEEDS_LOCK_ON = "the contest needs Sonic 3 & Knuckles as one 4 MiB file"
# By the product code in the cartridge's header: the title, and what the contest needs instead.
_SONIC_CODES = {
    "00001009": ("Sonic the Hedgehog", "the contest needs REV01"),
    "00004049": ("Sonic the Hedgehog", "the contest needs an unmodified REV01"),
    "00001051": ("Sonic the Hedgehog 2", "the contest needs an unmodified Rev A"),
    "MK-1079": ("Sonic 3 without Knuckles", _NEEDS_LOCK_ON),
    "MK-1563": ("Sonic & Knuckles", f"{_NEEDS_LOCK_ON}, unmodified"),
}
HALVES_OF_SONIC_3 = {
    "SonicTheHedgehog3-Genesis": f"Sonic 3 without Knuckles: {_NEEDS_LOCK_ON}",
    "SonicAndKnuckles-Genesis": f"Sonic & Knuckles without Sonic 3: {_NEEDS_LOCK_ON}",
}


def rom_hash(rom: bytes) -> str:
    """The SHA-1 by which stable-retro knows a ROM. A NES dump's header does not count."""
    return hashlib.sha1(rom[16:] if rom.startswith(b"NES\x1a") else rom).hexdigest()


def is_genesis(rom: bytes) -> bool:
    return b"SEGA" in rom[0x100:0x110]


def linear(dump: bytes) -> bytes:
    """A Genesis dump as the console reads it, with no copier's header, interleaving or byte swap.

    Anything else comes back unchanged.
    """
    for body in (dump, dump[_SMD_HEADER:]):
        for decode in (bytes, _deinterleave, _swap_bytes):
            if is_genesis(decode(body[:_SMD_BLOCK])):
                return decode(body)
    return dump


def _deinterleave(body: bytes) -> bytes:
    """Each .smd block holds its odd bytes, then its even bytes."""
    rom = bytearray(len(body) - len(body) % _SMD_BLOCK)
    for start in range(0, len(rom), _SMD_BLOCK):
        middle, end = start + _SMD_BLOCK // 2, start + _SMD_BLOCK
        rom[start + 1 : end : 2], rom[start:end:2] = body[start:middle], body[middle:end]
    return bytes(rom)


def _swap_bytes(body: bytes) -> bytes:
    rom = bytearray(len(body) - len(body) % 2)
    rom[0::2], rom[1::2] = body[1 : len(rom) : 2], body[0 : len(rom) : 2]
    return bytes(rom)


def genesis_defect(rom: bytes) -> str | None:
    """Why this cannot be a whole Genesis ROM. The emulator would load it without complaint."""
    if not is_genesis(rom):
        return "not a Genesis ROM: it has no SEGA header"
    if len(rom) <= 0x200:
        return f"truncated: only {len(rom)} bytes"
    # Homebrew often declares a size that it lacks, and then has no checksum, or a right one.
    checksum = int.from_bytes(rom[0x18E:0x190], "big")
    total = (sum(rom[0x200::2]) * 256 + sum(rom[0x201::2])) & 0xFFFF
    is_sonic = any(code.encode() in rom[0x180:0x18E] for code in _SONIC_CODES)
    shortfall = _shortfall(rom)
    return (
        f"truncated: {shortfall}"
        if shortfall and (is_sonic or checksum not in (0, total))
        else None
    )


def _shortfall(rom: bytes) -> str | None:
    last_address = int.from_bytes(rom[0x1A4:0x1A8], "big")
    if len(rom) < last_address < _LARGEST_CARTRIDGE:
        return f"{len(rom):,} bytes, where its header says {last_address + 1:,}"
    return None


def why_unknown(name: str, rom: bytes) -> str:
    """The likeliest reason that a file matches no known game."""
    if not rom:
        return "an empty file"
    if name.lower().endswith(".pak"):
        return "a Steam .pak, which is of no use: import the folder 'uncompressed ROMs' beside it"
    if rom.startswith((b"7z\xbc\xaf", b"Rar!", b"\x1f\x8b", b"PK\x03\x04")):
        return "an archive: unpack it first"
    if not is_genesis(rom):
        return "not a ROM of any known game"
    if defect := genesis_defect(rom):
        return defect
    serial = _header_text(rom[0x180:0x18E])
    for code, (title, needed) in _SONIC_CODES.items():
        if code in serial:
            return f"{title} ({serial}), but the wrong revision or a modified copy: {needed}"
    title = _header_text(rom[0x150:0x180]) or "untitled"
    doubt = f", perhaps truncated ({_shortfall(rom)})" if _shortfall(rom) else ""
    return f"an unknown Genesis ROM ({title}){doubt}: to use it in a game's place, add --as GAME"


def _header_text(field: bytes) -> str:
    return " ".join("".join(chr(c) if 32 <= c < 127 else " " for c in field).split())
