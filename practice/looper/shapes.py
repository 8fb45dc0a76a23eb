"""What the rules need of the pieces and the art, as shapes.h and its tables."""

import math
from collections.abc import Iterable

from practice.looper.art.creatures import CREATURES
from practice.looper.art.heroes import BODIES
from practice.looper.chunks import cut
from practice.looper.pieces import pieces
from practice.tiles import braces


def rule_headers() -> dict[str, str]:
    found, entries, layouts = cut(), [], list[int]()
    assert max(len(found.blocks), len(found.chunks)) <= 256, "A number must fit in a byte."
    for name, piece in pieces().items():
        entries.append(braces((piece.columns, piece.rows, piece.entry, piece.exit, len(layouts))))
        layouts += found.of_piece[name]
    blocks = (
        braces((braces(map(braces, gaps)), braces(angles), int(is_ledge)))
        for gaps, angles, is_ledge in found.blocks
    )
    tables: dict[str, Iterable[object]] = {
        "Piece pieces[]": entries,
        "uint8_t piece_chunks[]": layouts,
        "Block blocks[]": blocks,
        "uint8_t chunk_blocks[][64][2]": (
            braces(map(braces, zip(*each.layers, strict=True))) for each in found.chunks
        ),
        "int16_t sines[]": (round(256 * math.sin(angle * math.pi / 128)) for angle in range(320)),
        "Size body_sizes[]": (braces((body.half_width, body.half_height)) for body in BODIES),
        "Size creature_sizes[]": (
            braces((each.half_width, each.half_height)) for each in CREATURES
        ),
    }
    counts = f"enum {{ BODIES = {len(BODIES)}, CREATURES = {len(CREATURES)} }};"
    return {
        "shapes.h": f"enum {braces(pieces())};\n{counts}\n",
        "shape_tables.h": "".join(
            f"const {name} = {braces(rows)};\n" for name, rows in tables.items()
        ),
    }
