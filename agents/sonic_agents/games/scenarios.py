"""Reading a stable-retro scenario: the file that says what a game pays, and when it ends."""

import json
import re
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from sonic_agents.errors import UserError

_LOADS_LUA = re.compile(r"\b(dofile|loadfile|require)\b")
_ACTIONS = TypeAdapter(list[list[list[str]]] | None)


def read_scenario(path: Path) -> tuple[dict[str, Any], str]:
    """A scenario's rules, and all its Lua."""
    try:
        rules = json.loads(path.read_bytes())
        scripts = [(path.parent / name).read_text("latin-1") for name in rules.get("scripts", ())]
        _ACTIONS.validate_python(rules.get("actions"))
    except OSError as error:
        raise UserError(f"{path} needs the file {error.filename}: {error.strerror}.") from None
    except ValidationError:
        raise UserError(f"{path}: its actions should be groups of lists of buttons.") from None
    except (ValueError, AttributeError, TypeError) as error:
        raise UserError(f"{path} is not a stable-retro scenario: {error}.") from None
    return rules, "\n".join(scripts)


def scripts_of(path: Path) -> list[Path]:
    """The scenario's Lua files. If they load others, that is all those under its folder too."""
    rules, lua = read_scenario(path)
    listed = [path.parent / name for name in rules.get("scripts", ())]
    beside = sorted(path.parent.rglob("*.lua")) if _LOADS_LUA.search(lua) else []
    return list(dict.fromkeys([*listed, *beside]))
