"""The files of an integration, written so that a person can read and edit them."""

import gzip
import json
import re
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Console
from sonic_agents.games.dumps import rom_hash
from sonic_agents.games.rule_text import read_json, text_of
from sonic_agents.games.rules import passed_buttons
from sonic_agents.integrate.findings import Anatomy
from sonic_agents.integrate.formulas import FALLS, Formula, Mark, written

FORMAT = 1
LEVELS = "levels.lua"
_HEADING = """\
-- Each level's start and goal, as values of x. With nil for a goal, the level never finishes.
function start_and_goal()
"""
_FUNCTION = re.compile(
    r"^\s*function\s+start_and_goal\s*\(\s*\)([ \t]*(?:--.*)?\r?\n)?", re.MULTILINE
)


def write_game(folder: Path, console: Console, rom: bytes, anatomy: Anatomy, state: str) -> None:
    """All but the levels. `state` is the name of the first."""
    variables: dict[str, tuple[int, str]] = {}
    position = [*_position("y", anatomy.y, variables), *_position("x", anatomy.x, variables)]
    memory, death = _death(anatomy.marks, variables)
    script = Template(Path(__file__).with_name("reward.lua").read_text()).substitute(
        position=_indented(position), memory=memory, death=_indented(death)
    )
    scenario: dict[str, Any] = {
        "done": {"script": "lua:contest_done"},
        "reward": {"script": "lua:contest_reward"},
        "scripts": [LEVELS, "script.lua"],
    }
    metadata: dict[str, Any] = {"default_state": state, "integrate_format": FORMAT}
    if controls := anatomy.controls:
        metadata["controls"] = {role: name for role, name in controls._asdict().items() if name}
        if passed_buttons(held := set(filter(None, controls)), console.combinations) != held:
            scenario["actions"] = _allowing(held, console)
    (folder / f"rom.{console.extension}").write_bytes(rom)
    (folder / "rom.sha").write_text(f"{rom_hash(rom)}\n")
    (folder / "script.lua").write_text(script.replace("frame.\n\n", "frame.\n"))
    _write_json(folder / "scenario.json", scenario)
    _write_json(folder / "metadata.json", metadata)
    _write_variables(folder, {"info": {}}, variables)


def write_state(folder: Path, name: str, state: bytes) -> None:
    (folder / f"{name}.state").write_bytes(gzip.compress(state, mtime=0))


def write_only_level(folder: Path, name: str, start: int, goal: int | None) -> None:
    (folder / LEVELS).write_text(f"{_HEADING}  {_ends(start, goal)} -- {name}\nend\n")


def check_takes_levels(folder: Path) -> None:
    if not ((folder / LEVELS).is_file() and _FUNCTION.search(text_of(folder / LEVELS))):
        raise UserError(
            f"A level is added to the function start_and_goal() in {folder / LEVELS}, which is "
            "missing. To make this game afresh, give --replace."
        )


def level_names(folder: Path) -> list[str]:
    """Those in levels.lua's comments, the oldest first."""
    return re.findall(r"\breturn\b.*--\s*(\S+)", text_of(folder / LEVELS))[::-1]


def add_level(
    folder: Path, name: str, start: int, goal: int | None, address: int, value: int
) -> None:
    """The level is known by the `value` of one byte. What the user has edited is kept."""
    data = read_json(folder / "data.json")
    byte = {"address": address, "type": "|u1"}
    names = (f"level{number or ''}" for number in (0, *range(2, len(data["info"]) + 3)))
    variable = next(name for name in names if data["info"].get(name, byte) == byte)
    _write_variables(folder, data, {variable: (address, "|u1")})
    line = f"  if data.{variable} == {value} then {_ends(start, goal)} end -- {name}\n"
    lua = _FUNCTION.sub(
        lambda found: found[0] + "\n" * (not found[1]) + line, text_of(folder / LEVELS), count=1
    )
    (folder / LEVELS).write_text(lua, "utf-8")


def _ends(start: int, goal: int | None) -> str:
    return f"return {start}, {'nil' if goal is None else goal}"


def _position(axis: str, formula: Formula, variables: dict[str, tuple[int, str]]) -> list[str]:
    """Lua for `hero_x`. If the position is not one plain number, it sets `data.x` or `data.y`."""
    if len(formula) == 1 and formula[0].weight == 1:
        variables[axis] = formula[0][:2]
        return ["return data.x"] * (axis == "x")
    names = [f"{axis}_part{number}" for number in range(1, len(formula) + 1)]
    variables |= {name: term[:2] for name, term in zip(names, formula, strict=True)}
    total = written(formula, [f"data.{name}" for name in names])
    if axis == "y":
        return [f"data.y = math.floor({total})"] * bool(formula)
    return [f"local x = {total}", "data.x = math.floor(x)", "return x"]


def _death(marks: Sequence[Mark], variables: dict[str, tuple[int, str]]) -> tuple[str, list[str]]:
    """Lua for `has_died`: the line above it, and its body."""
    tests, counts = [], []
    for mark in marks:
        stem = "lives" if mark.test == FALLS else "death"
        name = f"{stem}{len(variables)}" if stem in variables else stem
        variables[name] = mark.address, mark.kind
        if mark.test == FALLS:
            counts.append(name)
            tests.append(f"data.{name} < ({name} or data.{name})")
        else:
            tests.append(f"data.{name} {mark.test.replace('!', '~')} {mark.value}")
    test = " or ".join(tests) or "false"
    if not counts:
        return "", [f"return {test}"]
    updates = [f"{name} = data.{name}" for name in counts]
    return f"local {', '.join(counts)}", [f"local is_dead = {test}", *updates, "return is_dead"]


def _allowing(held: set[str], console: Console) -> list[list[list[str]]]:
    """The console's own filter, which also lets these buttons be held together."""
    groups = [[list(names) for names in group] for group in console.combinations]
    for group in groups:
        if (part := held & {name for names in group for name in names}) not in map(set, group):
            group.append(sorted(part))
    known = {name for group in groups for names in group for name in names}
    return groups + [[[], [name]] for name in sorted(held - known)]


def _indented(lines: Sequence[str]) -> str:
    return "\n".join(f"  {line}" for line in lines)


def _write_variables(folder: Path, data: dict[str, Any], new: dict[str, tuple[int, str]]) -> None:
    data["info"] |= {name: {"address": at, "type": kind} for name, (at, kind) in new.items()}
    _write_json(folder / "data.json", data)


def _write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_text(f"{json.dumps(content, indent=2)}\n")
