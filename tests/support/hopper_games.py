"""Hopper's builds as integrations written by hand, with no controls recorded."""

import json
from contextlib import closing

from sonic_agents.games.catalog import known_consoles
from sonic_agents.games.rig import Rig, unpack
from sonic_agents.integrate.presses import read_presses
from support.hoppers import build

VARIABLES = {
    "scroll_x": (0xFF0040, ">u2"),
    "x": (0xFF0010, ">u2"),
    "y": (0xFF0062, ">u2"),
    "mode": (0xFF0021, "|u1"),
    "lives": (0xFF0031, "|u1"),
    "unused_x": (0xFF0500, "|u1"),
}
_CONFIRMS = {"Split": "START", "Column": "B", "Tough": "A"}


def hopper_game(root, name, pays_for="x", done=("mode", "equal", 5), **metadata):
    """Returns the game's name. It pays 1 for a pixel."""
    (folder := root / f"{name}-Genesis").mkdir()
    rom, console = build(name).rename(folder / "rom.md"), known_consoles()["Genesis"]
    with closing(Rig(rom, console)) as rig:
        rig.run(read_presses(f"WAIT START {_CONFIRMS[name]}", console))
        (folder / "Level1.state").write_bytes(unpack(rig.save()))
    info = {name: {"address": at, "type": kind} for name, (at, kind) in VARIABLES.items()}
    rules = {"reward": {"variables": {pays_for: {"reward": 1, "penalty": 1}}}}
    if done:
        rules["done"] = {"variables": {done[0]: {"op": done[1], "reference": done[2]}}}
    for stem, content in (("data", {"info": info}), ("scenario", rules), ("metadata", metadata)):
        (folder / f"{stem}.json").write_text(json.dumps(content))
    return folder.name
