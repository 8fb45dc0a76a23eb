"""What `integrate` is told about a game, and what it finds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from sonic_agents.games.rules import Controls
from sonic_agents.integrate.formulas import Formula, Mark

Confidence = Literal["given", "sure", "likely", "unsure", "not found"]


@dataclass(frozen=True)
class Request:
    """The command's flags. Those that are None are left to the experiments."""

    rom: Path
    name: str
    console: str | None = None
    state: str | None = None
    start: Path | None = None
    press: str | None = None
    after: str | None = None
    jump: str | None = None
    run: str | None = None
    x: str | None = None
    y: str | None = None
    death: str | None = None
    goal: int | None = None
    seconds: float = 90.0
    seed: int = 0
    replace: bool = False
    quiet: bool = False


class Finding(NamedTuple):
    """One line of the summary."""

    subject: str
    value: str
    confidence: Confidence
    reason: str = ""


@dataclass
class Anatomy:
    """All that is the same in every level of a game."""

    x: Formula
    y: Formula = ()
    marks: list[Mark] = field(default_factory=list)
    controls: Controls | None = None
