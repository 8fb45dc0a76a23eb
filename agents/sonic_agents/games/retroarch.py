"""The core's own bytes, from a save state that RetroArch wrote.

RetroArch puts them in a container of named blocks, and may compress the whole file.
The layouts are those of its tasks/task_save.c and libretro-common/streams/rzip_stream.c.
"""

import struct
import zlib

_RZIP, _CONTAINER = b"#RZIPv", b"RASTATE"
_RZIP_HEADER = struct.Struct("<6sBxIQ")  # mark, version, a chunk's size, the whole size
_CHUNK_HEADER = struct.Struct("<I")  # its compressed size
_BLOCK_HEADER = struct.Struct("<4sI")  # name, size
_ALIGNMENT = 8
_MAX_BYTES = 256 << 20


def is_retroarch(saved: bytes) -> bool:
    return saved.startswith((_RZIP, _CONTAINER))


def core_state(saved: bytes) -> bytes:
    """Any other state is returned as it is. A `ValueError` says why one cannot be read."""
    try:
        if saved.startswith(_RZIP):
            saved = _decompress(saved)
        return _memory_block(saved) if saved.startswith(_CONTAINER) else saved
    except (struct.error, IndexError):
        raise ValueError("it is cut short") from None
    except zlib.error:
        raise ValueError("its compressed data is damaged") from None


def _decompress(saved: bytes) -> bytes:
    _, version, _, size = _RZIP_HEADER.unpack_from(saved)
    if version != 1:
        method = "Zstandard" if version == 2 else f"an unknown method (version {version})"
        raise ValueError(
            f"it is compressed with {method}, and only zlib is read. Save it again with "
            "RetroArch's Save State Compression off"
        )
    if size > _MAX_BYTES:
        raise ValueError(f"it claims to hold {size:,} bytes, which is more than any console's")
    state, offset = bytearray(), _RZIP_HEADER.size
    while len(state) < size:
        (length,) = _CHUNK_HEADER.unpack_from(saved, offset)
        start = offset + _CHUNK_HEADER.size
        offset = start + length
        stream = zlib.decompressobj()
        state += stream.decompress(saved[start:offset], size + 1 - len(state))
        if not stream.eof:
            raise ValueError("it is cut short, or its header is damaged")
    return bytes(state)


def _memory_block(saved: bytes) -> bytes:
    if (version := saved[len(_CONTAINER)]) != 1:
        raise ValueError(f"its container is of version {version}, and only 1 is known")
    offset = len(_CONTAINER) + 1
    while True:
        name, size = _BLOCK_HEADER.unpack_from(saved, offset)
        offset += _BLOCK_HEADER.size
        if name == b"END " or (name == b"MEM " and not size):
            raise ValueError("it holds none of the console's memory")
        if offset + size > len(saved):
            raise ValueError("it is cut short")
        if name == b"MEM ":
            return saved[offset : offset + size]
        offset += size + -size % _ALIGNMENT
