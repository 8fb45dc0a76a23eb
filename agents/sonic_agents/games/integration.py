"""The one check of a game's data.json, scenario, scripts, metadata.json and states before play.

`require_levels` makes it for every command, and an emulator loads only the files that it returns.
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sonic_agents.errors import RunError, UserError, nearest, suggestion
from sonic_agents.games import probing, reward_kinds
from sonic_agents.games.catalog import Game
from sonic_agents.games.controls import recorded_controls
from sonic_agents.games.rule_schemas import Data, Scenario, Variable, read_as
from sonic_agents.games.rule_text import lua_code, plain_text, text_of
from sonic_agents.games.rules import RewardKind
from sonic_agents.games.scenarios import read_scenario, scripts_of
from sonic_agents.games.states import refusal, stored_state
from sonic_agents.machine.files import write_whole

_STATES_AT_ONCE = 50  # Each may take a megabyte.
_METADATA_KEYS = ("default_state", "seeded_zones", "default_player_state", "controls")
_SEED_VARIABLES = ("zone", "seed", "loading")
# Lua whose `data` may have names that its text does not show.
_HIDES_NAMES = re.compile(r"\blocal\s+data\b|\bdata\s*(\[[^]]*\]\s*)?=(?!=)")


class Integration(NamedTuple):
    """`data` and `scenario` are for stable-retro: the game's own files, or rewritten copies."""

    data: Path
    scenario: Path
    reward_kind: RewardKind


def check_integration(game: Game, scenario: str | None = None) -> Integration:
    """Raise a `UserError` that names the file and the field, if any would be ignored or misread.

    `scenario` is for `Game.find_scenario`. Addresses, the crop and Lua are tried if there is a ROM.
    """
    data_path, path = game.file("data.json"), game.find_scenario(scenario)
    assert data_path is not None
    data, (rules, _) = read_as(Data, data_path), read_scenario(path)
    lua = "\n".join(map(text_of, scripts_of(path)))
    _check_metadata(game, data)
    _check_names(path, rules, lua, data_path, data)
    _check_buttons(path, rules, game)
    files = _for_retro(data_path, data, []), _for_retro(path, rules, rules.scripts)
    job: dict[str, Any] = {
        "subject": f"The scenario {path}",
        "data": str(files[0]),
        "scenario": str(files[1]),
        "scripts": [str(files[1].parent / name) for name in read_as(Scenario, files[1]).scripts],
        "functions": rules.functions,
        **reward_kinds.questions(rules, lua, list(data.info)),
    }
    content = json.dumps([data.for_retro(), rules.for_retro(), lua])
    # Published rules are known to play, and a user cannot mend a variable that they never read.
    is_published = data_path.parent in game.published and path.parent in game.published
    names = job["used"] if data_path.parent in game.published else data.info
    # A script need not know every level. One that runs on none is broken.
    for state in dict.fromkeys([game.default_level.state, *game.states.values()]):
        found = _probe(game, state, job, content)
        if "ram" in found and not is_published:
            _check_addresses(data_path, {name: data.info[name] for name in names}, found["ram"])
            _check_crop(path, rules, found["screen"])
        if not found.get("lua_error") or is_published:
            return Integration(*files, reward_kinds.judge(rules, lua, found["positions"]))
    raise UserError(f"The scenario {path} cannot run: {found['lua_error']}.")


def check_states(game: Game, names: Iterable[str]) -> None:
    """Load those of these levels' save states that the user added. The game must have its ROM."""
    paths = {name: game.file(f"{name}.state") for name in names if name.casefold() in game.states}
    own = [name for name, path in paths.items() if path and path.parent not in game.published]

    def all_load(some: list[str]) -> bool:
        job = {"subject": f"A save state of {game.name}", "only_states": len(some)}
        found = probing.ask(job, game.rom, [stored_state(game, name) for name in some])
        return bool(found and found["all_load"])

    for start in range(0, len(own), _STATES_AT_ONCE):
        some = own[start : start + _STATES_AT_ONCE]
        if not all_load(some) and all_load([]):  # Else it is the ROM, as the emulator will say.
            for name in (name for name in some if not all_load([name])):
                raise refusal(game, name)


def _probe(game: Game, state: str, job: dict[str, Any], content: str) -> dict[str, Any]:
    """A state or a ROM that does not load is not the scenario's fault, so it is left out."""
    start = b""
    with suppress(UserError):
        start = stored_state(game, state)
    for rom, saved in dict.fromkeys([(game.rom, start), (game.rom, b""), (None, b"")]):
        if found := probing.ask(job, rom, [saved], content):
            return found
    raise RunError(f"{job['subject']} makes stable-retro crash.")


def _check_metadata(game: Game, data: Data) -> None:
    path, metadata = game.file("metadata.json"), game.metadata
    for key in metadata:  # Other keys are the user's own notes.
        if key not in _METADATA_KEYS and (meant := nearest(key, _METADATA_KEYS, cutoff=0.8)):
            raise UserError(f"{path}: there is no key {key!r}. Did you mean {meant}?")
    recorded_controls(game)
    state, zones = metadata.get("default_state"), metadata.get("seeded_zones", [])
    if not isinstance(state, str | None):
        raise UserError(f"{path}, at default_state: it should be a state's name, in quotes.")
    if state and game.states and not game.match_state(state):
        hint = suggestion(state, game.states.values())
        raise UserError(f"{path}, at default_state: there is no state {state[:80]!r}. {hint}")
    if not (isinstance(zones, list) and all(isinstance(zone, str) for zone in zones)):
        raise UserError(f"{path}, at seeded_zones: it should be a list of names.")
    if zones and (missing := [name for name in _SEED_VARIABLES if name not in data.info]):
        raise UserError(f"{path}, at seeded_zones: they need {', '.join(missing)} in data.json.")


def _check_names(path: Path, rules: Scenario, lua: str, data_path: Path, data: Data) -> None:
    code = lua_code(lua)
    read = [] if _HIDES_NAMES.search(code) else re.findall(r"(?<![\w.])data\s*\.\s*(\w+)", code)
    assigned = re.findall(r"\bdata\s*\.\s*(\w+)(?=\s*(?:,[\w\s.,]*)?=(?!=))", code)
    for name in (*rules.variables, *read):
        if name not in data.info and name not in assigned:
            hint = suggestion(name, data.info)
            raise UserError(f"{path} uses {name[:80]!r}, which {data_path} lacks. {hint}")
    for name in rules.functions:
        body = re.search(
            rf"\bfunction\s+{name}\s*\((.*?)(?=^(local\s+)?function\s|\Z)", code, re.S | re.M
        )
        if body and not re.search(r"\b(return|function)\b", body[1]):
            raise UserError(f"{path}: its Lua function {name} has no return, so it has no effect.")


def _check_buttons(path: Path, rules: Scenario, game: Game) -> None:
    for name in (name for group in rules.actions or () for held in group for name in held):
        if name not in game.console.buttons:
            hint = suggestion(name, filter(None, game.console.buttons))
            raise UserError(f"{path}, at actions: this console has no button {name[:80]!r}. {hint}")


def _check_addresses(path: Path, variables: dict[str, Variable], ram: list[list[int]]) -> None:
    for name, variable in variables.items():
        first, end = variable.address, variable.address + variable.size
        if any(start <= first and end <= stop for start, stop in ram):
            continue
        starts_inside = any(start <= first < stop for start, stop in ram)
        fault = (
            f"with {variable.size} bytes runs past the end of" if starts_inside else "is outside"
        )
        blocks = ", ".join(f"0x{a:X} to 0x{b - 1:X} ({a} to {b - 1})" for a, b in sorted(ram))
        hint = ""
        if len(ram) == 1 and not starts_inside and first < ram[0][1] - ram[0][0]:
            hint = f' If it counts from the start of RAM, write "0x{ram[0][0] + first:X}".'
        raise UserError(
            f"{path}, at info.{name}: the address 0x{first:X} ({first}) {fault} the console's "
            f"RAM, which is {blocks or 'hidden by this emulator'}.{hint}"
        )


def _check_crop(path: Path, rules: Scenario, screen: list[int]) -> None:
    if rules.crop and (rules.crop[0] >= screen[0] or rules.crop[1] >= screen[1]):
        raise UserError(
            f"{path}, at crop: {rules.crop} is outside the screen, which is {screen[0]} wide "
            f"and {screen[1]} high. A crop is [x, y, width, height]."
        )


def _for_retro(path: Path, content: Data | Scenario, scripts: list[str]) -> Path:
    """The file itself if stable-retro reads it as we do. Else a copy, named by its content.

    A copy is kept in the cache, since stable-retro reads the scripts again at every reset.
    """
    values = content.for_retro()
    with suppress(ValueError):
        if json.loads(plain_text(path) or "") == values and all(
            plain_text(path.parent / name) is not None for name in scripts
        ):
            return path
    texts = {
        f"{n}/{Path(name).name}": text_of(path.parent / name) for n, name in enumerate(scripts)
    }
    texts[path.name] = json.dumps(values | ({"scripts": list(texts)} if scripts else {}))
    folder = probing.cache_path(json.dumps(texts))
    for name, text in texts.items():
        if plain_text(folder / name) != text:
            write_whole(folder / name, text)
    return folder / path.name
