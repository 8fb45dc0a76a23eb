"""Scenarios whose Lua does what a user's might."""

import json
from pathlib import Path

_NEVER = "function done() return false end "
SCRIPTS = {
    "top_level_read": _NEVER + "function pay() return data.x - start + scenario.frame end "
    "start = data.x",
    "by_address": _NEVER + "local paid = 0 function pay() local now = data[0xFF000A] * 256 + "
    "data[0xFF000B] local gain = now - paid paid = now return gain end",
    "alias": _NEVER + "local d = data function pay() "
    "return data.x + (scenario.frame > 150 and d[0xFF000B] or 0) end",
    "writes_in_a_helper": _NEVER + "local function put(t, k, v) t[k] = v end function pay() "
    "if scenario.frame > 150 then put(data, 'lives', 9) end return data.x + data.lives end",
    "writes_past_a_comment": _NEVER + "function pay() "
    "if scenario.frame > 150 then data.lives --[[ more ]] = 9 end return data.x + data.lives end",
    "mentions": _NEVER + "-- data[0] = load\nfunction pay() return data.x + #'data[' end",
    "fails_late": _NEVER + "function pay() return scenario.frame > 200 and data.x + nil or 0 end",
    "writes": "function done() return data.lives > 40 end "
    "function pay() data.lives = data.lives + 1 return data.x + data.lives end",
    "mixed": "function pay() return data.x end",
    "ends_in_mid_step": "function done() return scenario.frame == 102 end "
    "function pay() return data.x end",
}


def lua_scenario(name, folder=Path()):
    """Write one of SCRIPTS with its scenario, and return the scenario's path."""
    (folder / f"{name}.lua").write_text(SCRIPTS[name])
    done = {"variables": {"lives": {"op": "zero"}}} if name == "mixed" else {"script": "lua:done"}
    rules = {"reward": {"script": "lua:pay"}, "done": done, "scripts": [f"{name}.lua"]}
    (folder / f"{name}.json").write_text(json.dumps(rules))
    return str(folder / f"{name}.json")
