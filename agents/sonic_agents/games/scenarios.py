"""Reading a stable-retro scenario: the file that says what a game pays, and when it ends."""

import re
from pathlib import Path

from sonic_agents.errors import UserError
from sonic_agents.games.rule_schemas import Scenario, read_as
from sonic_agents.games.rule_text import text_of

_LOADS_LUA = re.compile(r"\b(dofile|loadfile|require)\b")


def read_scenario(path: Path) -> tuple[Scenario, str]:
    """A scenario's rules, and the Lua that it lists."""
    rules = read_as(Scenario, path)
    for name in rules.scripts:
        if not (path.parent / name).is_file():
            raise UserError(f"{path} needs the script {path.parent / name}, which is not there.")
    return rules, "\n".join(text_of(path.parent / name) for name in rules.scripts)


def scripts_of(path: Path) -> list[Path]:
    """The scenario's Lua files. If they load others, that is all those under its folder too."""
    rules, lua = read_scenario(path)
    listed = [path.parent / name for name in rules.scripts]
    beside = sorted(path.parent.rglob("*.lua")) if _LOADS_LUA.search(lua) else []
    return list(dict.fromkeys([*listed, *beside]))
