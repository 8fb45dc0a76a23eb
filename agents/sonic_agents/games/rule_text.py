"""The text of an integration's JSON and Lua files, however an editor saved it."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from sonic_agents.errors import UserError
from sonic_agents.machine.files import read_text

_MAX_BYTES = 4 << 20
_STRING_OR_HEX = re.compile(r'"(?:\\.|[^"\\])*"|\b(0[xX][0-9a-fA-F]+)\b')
_STRING_OR_COMMENT = re.compile(
    r"""(?:--)?\[(=*)\[.*?\]\1\]|--[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.DOTALL
)


def plain_text(path: Path) -> str | None:
    """The file's text if it is UTF-8 with no byte order mark, which is all stable-retro reads."""
    try:
        text = path.read_bytes().decode() if path.stat().st_size <= _MAX_BYTES else None
    except (OSError, UnicodeDecodeError):
        return None
    return None if text is None or "\ufeff" in text or "\0" in text else text


def text_of(path: Path) -> str:
    return read_text(path, _MAX_BYTES)


def read_json(path: Path) -> dict[str, Any]:
    """A JSON object, in which a number may also be hexadecimal, and no key may come twice."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, count in Counter(key for key, _ in pairs).items():
            values = [value for name, value in pairs if name == key] if count > 1 else []
            if any(value != values[0] for value in values):
                raise UserError(f"{path} gives {key!r} twice in one object. Remove one of them.")
        return dict(pairs)

    text = _STRING_OR_HEX.sub(lambda m: str(int(m[1], 16)) if m[1] else m[0], text_of(path))
    try:
        content = json.loads(text, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(content, dict):
        raise UserError(f"{path} should hold one JSON object, in braces.")
    return content


def lua_code(lua: str) -> str:
    """The script without its strings and comments."""
    return _STRING_OR_COMMENT.sub(" ", lua)
