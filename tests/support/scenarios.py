"""Scenarios whose Lua does what a user's might."""

import json
from pathlib import Path

_NEVER = "function done() return false end "
SCRIPTS = {
    "top_level_read": _NEVER + "function pay() return data.x - start + scenario.frame end "
    "start = data.x",
    "by_address": _NEVER + "local paid = 0 function pay() local now = data[0xFF000A] * 256 + "
    "data[0xFF000B] local gain = now - paid paid = now return gain end",
    "late_alias": _NEVER + "local d = data function pay() "
    "return data.x + (scenario.frame > 150 and d[0xFF000B] or 0) end",
    "writes": "function done() return data.lives > 40 end "
    "function pay() data.lives = data.lives + 1 return data.x + data.lives end",
    "mixed": "function pay() return data.x end",
    "ends_in_mid_step": "function done() return scenario.frame == 102 end "
    "function pay() return data.x end",
    # It writes `zone` under a name that it puts together. `overlap` must have the same address.
    "hidden_write": _NEVER + "local d = data function pay() "
    "if scenario.frame == 119 then d['zo' .. 'ne'] = 4 end "
    "return data.overlap == 4 and 1 or 0 end",
}


def lua_scenario(name, folder=Path()):
    """Write one of SCRIPTS with its scenario, and return the scenario's path."""
    (folder / f"{name}.lua").write_text(SCRIPTS[name])
    done = {"variables": {"lives": {"op": "zero"}}} if name == "mixed" else {"script": "lua:done"}
    rules = {"reward": {"script": "lua:pay"}, "done": done, "scripts": [f"{name}.lua"]}
    (folder / f"{name}.json").write_text(json.dumps(rules))
    return str(folder / f"{name}.json")
