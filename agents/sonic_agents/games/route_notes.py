"""The comment that `solve` leaves in a movie or a video: which level, and how good a route."""

import json
import mmap
import re
from pathlib import Path

from pydantic import BaseModel

from sonic_agents.errors import refuse_newer_format

FORMAT = 1
_MARK = "sonic-agents route "
_COMMENT = re.compile(re.escape(_MARK.encode()) + rb"(\{[^{}]{1,200}\})")


class RouteNote(BaseModel):
    format: int = FORMAT
    level: str  # A digest of its name, ROM, save state and rules.
    score: float
    falls_short: bool  # The game has a goal, and the route does not reach it.
    seconds: float | None = None  # Of search. None for a movie that `solve` did not write.

    @property
    def comment(self) -> str:
        """Under 255 characters, so that every format holds it in one piece."""
        return _MARK + self.model_dump_json()

    def beats(self, other: "RouteNote") -> bool:
        return (not self.falls_short, self.score) > (not other.falls_short, other.score)


def read_note(path: Path) -> RouteNote | None:
    """A .bk2, an MP4 and a GIF all hold a comment as it is, with no compression."""
    if not (path.is_file() and path.stat().st_size):
        return None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        text = bytes(match[1]) if (match := _COMMENT.search(content)) else b""
    try:
        values = json.loads(text)
        refuse_newer_format(values["format"], FORMAT, path)
        return RouteNote.model_validate(values)
    except (ValueError, KeyError, TypeError):
        return None
