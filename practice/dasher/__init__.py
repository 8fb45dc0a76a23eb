"""Dasher, the small and easy practice game."""

from pathlib import Path

from practice.cartridge import Cartridge
from practice.dasher.art.header import art_header
from practice.dasher.art.zones import ZONES

_ZONES = tuple(f"{zone.name}Zone" for zone in ZONES)
DASHER = Cartridge(
    game="Dasher-Genesis",
    folder=Path(__file__).parent,
    zones=_ZONES,
    acts=tuple(f"{zone}.Act{act}" for zone in _ZONES for act in range(1, 6)),
    rom_size=128 << 10,
    console_sources=("main.c", "video.c"),
    rule_sources=("terrain.c", "generator.c", "steering.c", "collision.c", "game.c"),
    console_headers=lambda: {"art.h": art_header()},
)
