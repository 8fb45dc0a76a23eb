"""Looper, the practice game that is hard in the ways that Sonic is."""

from pathlib import Path

from practice.cartridge import Cartridge
from practice.looper.art.header import art_headers
from practice.looper.art.zones import ZONES
from practice.looper.shapes import rule_headers

_ZONES = tuple(f"{zone.name}Zone" for zone in ZONES)
LOOPER = Cartridge(
    game="Looper-Genesis",
    folder=Path(__file__).parent,
    zones=(*_ZONES, "WildZone"),
    acts=tuple(f"{zone}.Act{act}" for zone in _ZONES for act in range(1, 4)),
    rom_size=768 << 10,
    console_sources=("main.c", "looks.c", "scene.c", "sprites.c", "actors.c", "status.c"),
    rule_sources=(
        *("style.c", "builder.c", "sections.c", "generator.c", "terrain.c", "steering.c"),
        *("motion.c", "camera.c", "objects.c", "touches.c", "damage.c", "game.c"),
    ),
    console_headers=art_headers,
    rule_headers=rule_headers,
    # Merged stores could write a word at an odd address, which a 68000 cannot.
    compiler_flags=("-O3", "-flto", "-flto-partition=one", "-fno-store-merging"),
)
