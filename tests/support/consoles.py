"""Tiny games of the user's own: a copy of Airstriker with a Lua reward, and other consoles'."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from sonic_agents.games.catalog import Catalog

# An endless loop at the address that the reset vector names.
_LOOPS = {
    "Nes": (
        "nes",
        b"NES\x1a\x01\x01".ljust(16, b"\0")
        + b"\x4c\x00\xc0".ljust(0x3FFA, b"\0")
        + b"\x00\xc0" * 3
        + bytes(0x2000),
    ),
    # It also starts a frame on each turn, or the core would wait for one.
    "Atari2600": (
        "a26",
        bytes.fromhex("a902 8500 8502 8502 8502 a900 8500 a2ff 8502 ca d0fb 4c00f0").ljust(
            0xFFC, b"\0"
        )
        + b"\x00\xf0" * 2,
    ),
}
_SAVE_STATE = """
import gzip, sys, stable_retro
core = stable_retro.RetroEmulator(sys.argv[1])
core.step()
open(sys.argv[2], "wb").write(gzip.compress(core.get_state()))
"""


def lua_game(root, pay="return 1", frames=None):
    """`Mine-Genesis/Level1`, which pays for each frame what its Lua says, for so many."""
    folder, shooter = Path(root, "Mine-Genesis"), Catalog().game("Airstriker-Genesis")
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("rom.md", "data.json", "Level1.state"):
        shutil.copy(shooter.file(name), folder)
    scenario = {"reward": {"script": "lua:pay"}, "scripts": ["pay.lua"]}
    lua = f"function pay() {pay} end"
    if frames:
        scenario["done"] = {"script": "lua:ends"}
        lua += f"\nfunction ends() return scenario.frame >= {frames} end"
    (folder / "scenario.json").write_text(json.dumps(scenario))
    (folder / "pay.lua").write_text(lua)
    return folder


def loop_game(root, console):
    """`Loop-<console>/A`, which pays 1 for each frame."""
    folder, (extension, rom) = Path(root, f"Loop-{console}"), _LOOPS[console]
    folder.mkdir(parents=True)
    (folder / "data.json").write_text('{"info": {}}')
    (folder / "scenario.json").write_text('{"reward": {"time": {"reward": 1}}}')
    (folder / f"rom.{extension}").write_bytes(rom)
    paths = [folder / f"rom.{extension}", folder / "A.state"]
    subprocess.run([sys.executable, "-c", _SAVE_STATE, *paths], check=True, timeout=60)


def copy_of(root, game, rules=None):
    """`Mine-Genesis`, with the files of a bundled game, and with its rules in scenario.json."""
    folder = Path(root, "Mine-Genesis")
    shutil.copytree(Catalog().game(game).folders[-1], folder)
    (folder / "contest.json").unlink(missing_ok=True)
    if rules is not None:
        (folder / "scenario.json").write_text(json.dumps(rules))
    return folder
