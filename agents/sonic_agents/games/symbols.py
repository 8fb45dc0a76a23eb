"""The addresses of names that a loaded library does not export, from its ELF symbol table."""

import struct
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

_ELF_64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
_SYMBOL_TABLE = 2
_SECTION = struct.Struct("<4xI16xQQI20x")  # Its type, offset, size and linked section.
_SYMBOL = np.dtype([("name", "<u4"), ("kind", "<u4"), ("value", "<u8"), ("size", "<u8")])


def addresses(library: str, names: Sequence[str]) -> list[int] | None:
    """Where `names` are in this process, or None unless it has loaded a `library` with them all."""
    maps = Path("/proc/self/maps")
    for line in maps.read_text(errors="surrogateescape").splitlines() if maps.exists() else ():
        if line.endswith(f"/{library}"):  # The first is the file's start.
            offsets = _offsets(Path(line[line.index("/") :]), tuple(names))
            return offsets and [int(line.partition("-")[0], 16) + offset for offset in offsets]
    return None


@cache
def _offsets(path: Path, names: tuple[str, ...]) -> list[int] | None:
    """Read here, as an ELF library takes a tenth of a second in each emulator process."""
    data = path.read_bytes()
    if not data.startswith(_ELF_64_LITTLE_ENDIAN):
        return None
    start, count = struct.unpack_from("<40xQ12xH", data)
    sections = list(_SECTION.iter_unpack(data[start : start + count * _SECTION.size]))
    for kind, offset, size, link in sections:
        if kind == _SYMBOL_TABLE:
            symbols = np.frombuffer(data, _SYMBOL, size // _SYMBOL.itemsize, offset)
            text = sections[link][1]
            found: dict[bytes, list[int]] = {name.encode(): [] for name in names}
            for at, _, value, _ in symbols.tolist():
                name = data[text + at : data.index(0, text + at)]
                if name in found:
                    found[name].append(value)
            is_unique = all(len(values) == 1 for values in found.values())
            return [values[0] for values in found.values()] if is_unique else None
    return None
