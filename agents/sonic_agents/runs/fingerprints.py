"""The one record of what made a result, by content. Runs, evaluations and sweeps all store it.

Each digest has a name that an error can use, such as "the save state of Game/Level".
"""

import hashlib
import json
import re
import sys
from collections.abc import Collection, Iterable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from sonic_agents.config.sections import Config
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Catalog, Level
from sonic_agents.games.controls import controls_of_game
from sonic_agents.games.origins import rule_files
from sonic_agents.games.rules import SONICS_CONTROLS
from sonic_agents.games.states import stored_state
from sonic_agents.machine.bundled import PACKAGE
from sonic_agents.machine.imports import find_module, references_in
from sonic_agents.machine.own_code import own_modules
from sonic_agents.runs import backtracking

_PACKAGE_FILE, _EMULATOR = "the package's ", "the version of stable-retro"
_STATE = "the save state of "
MISSING = "missing"  # In place of a digest.
_BLOCK_BYTES = 1 << 20

Digests = dict[str, str]


class Fingerprint(BaseModel):
    """Its fields are keys of provenance.json, evaluation.json and sweep.json."""

    made_by: Digests = {}
    modules: dict[str, str] = {}  # Where each module that the agent imported was, by its name.
    data: dict[str, str] = {}  # The same for each file that it read, and folder that it listed.

    def joined(self, other: "Fingerprint") -> "Fingerprint":
        """Where both have a name, the other's value is kept."""
        keys = Fingerprint.model_fields
        return Fingerprint(**{key: getattr(self, key) | getattr(other, key) for key in keys})

    def of_agent(self) -> "Fingerprint":
        """Only the modules and the data that the agent used."""
        names = {*map(module_label, self.modules), *map(data_label, self.data)}
        made_by = {name: value for name, value in self.made_by.items() if name in names}
        return Fingerprint(made_by=made_by, modules=self.modules, data=self.data)

    def on_disk(self) -> Digests:
        """The agent's modules and data as they are now, where the agent would find them."""
        found = {name: find_module(name, sys.path) or Path(at) for name, at in self.modules.items()}
        files = {module_label(name): of_file(path) for name, path in found.items()}
        for name, path in self.data.items():
            files[data_label(name)] = of_data(Path(name if Path(name).exists() else path))
        return files

    def changes(self, now: Mapping[str, str]) -> list[str]:
        """Sentences on what differs in `now`, or on disk."""
        return [
            f"{name} has changed" for name in differing(self.made_by, {**self.on_disk(), **now})
        ]


def differing(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """Only of what both name: one may have played more levels, or imported more modules."""
    return [name for name in old if new.get(name, old[name]) != old[name]]


def changed_settings(
    old: Mapping[str, Any], new: Mapping[str, Any], games: Collection[str]
) -> list[str]:
    """Only of the keys in both: a later release may add config keys. `old` has played `games`."""
    shared = [key for key in old if key in new]
    if backtracking.plays_alike(old.get(backtracking.KEY), new.get(backtracking.KEY), games):
        shared.remove(backtracking.KEY)
    changed = [key for key in shared if old[key] != new[key]]
    return [
        f"{key} was {old[key]}, and is now {new[key]}"
        for key in changed
        if not _press_alike(key, old[key], new[key], games)
    ]


def _press_alike(key: str, old: Any, new: Any, games: Iterable[str]) -> bool:
    """Where B jumps and no button runs, actions and moves may name the button or the role."""
    if not key.startswith(("env_params.actions", "train_params.moves")):
        return False
    texts = (json.dumps(value, sort_keys=True).replace("jump", "B") for value in (old, new))
    if len({re.sub(r'\+run|, "run"(?!:)', "", text) for text in texts}) > 1:
        return False
    found = map(Catalog().match, games)
    return all(game and controls_of_game(game) == SONICS_CONTROLS for game in found)


def refuse_changes(folder: Path, what: str, changes: Collection[str]) -> None:
    if changes:
        named = "; ".join([*changes][:3]) + f"; and {len(changes) - 3} more" * (len(changes) > 3)
        raise UserError(f"{folder} holds another {what} ({named}). Use another --run-dir.")


def of_inputs(agent: str, config: Config, levels: Iterable[Level]) -> Digests:
    """All that is known before play. A `FileLog` adds what the agent turns out to use."""
    references = references_in([agent, config.model_dump(mode="json")])
    return of_levels(levels) | of_own_code(references) | of_movies(config) | of_package()


def of_package() -> Digests:
    files = sorted(PACKAGE.rglob("[!.]*.py"))
    return {
        _EMULATOR: metadata.version("stable-retro"),
        **{f"{_PACKAGE_FILE}{path.relative_to(PACKAGE)}": of_file(path) for path in files},
    }


def of_levels(levels: Iterable[Level]) -> Digests:
    """The ROM, the rules and the save states. One state stands for all the generated levels."""
    catalog, digests, states = Catalog(), {}, dict[str, dict[str, None]]()
    for level in levels:
        states.setdefault(level.game, {})[level.state] = None
    for game_name, names in states.items():
        game = catalog.game(game_name)
        scenario, *others = rule_files(game)
        digests[rom_label(game.name)] = str(game.rom_hash)
        digests[f"the scenario of {game.name}"] = f"{scenario.name} {of_file(scenario)}"
        for path in others:
            is_inside = path.is_relative_to(scenario.parent)
            name = path.relative_to(scenario.parent) if is_inside else path.name
            digests[f"{name} of {game.name}"] = of_file(path)
        digests[f"the choice of buttons in {game.name}"] = of_value(controls_of_game(game))
        stored = [name for name in names if name.casefold() in game.states]
        for state in stored:
            digests[f"{_STATE}{game.name}/{state}"] = digest(stored_state(game, state))
        if game.seeded_zones and len(stored) < len(names):
            base = stored_state(game, f"{game.seeded_zones[0]}.Seed0")
            digests[f"{_STATE}the generated levels of {game.name}"] = digest(base)
    return digests


def of_own_code(references: Collection[str]) -> Digests:
    return {module_label(name): of_file(path) for name, path in own_modules(references).items()}


def of_checkpoints(config: Config) -> list[str]:
    """A user's own agent may take a folder as its checkpoint."""
    return [_sha256(path) for path in config.train_params.checkpoints]


def of_file(path: Path) -> str:
    return _sha256(path)[:16] if path.is_file() else MISSING


def of_data(path: Path) -> str:
    """A file's content, or the names in a folder."""
    return of_value(sorted(p.name for p in path.iterdir())) if path.is_dir() else of_file(path)


def of_value(value: Any) -> str:
    return digest(json.dumps(value, sort_keys=True, default=str).encode())


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def states_in(digests: Mapping[str, str]) -> Digests:
    return {name: value for name, value in digests.items() if name.startswith(_STATE)}


def without_package(digests: Mapping[str, str]) -> Digests:
    return {
        n: value for n, value in digests.items() if not n.startswith((_PACKAGE_FILE, _EMULATOR))
    }


def with_package_as_one(digests: Mapping[str, str]) -> Digests:
    others = without_package(digests)
    package = {name: value for name, value in digests.items() if name not in others}
    return others | {"the code of sonic-agents": of_value(package)}


def rom_label(game: str) -> str:
    return f"the ROM of {game}"


def module_label(name: str) -> str:
    return f"the module {name}"


def data_label(name: str) -> str:
    return f"the data in {name}"


def of_movies(config: Config) -> Digests:
    paths = [Path(name) for name in config.movies]
    files = (f for path in paths for f in (path.rglob("*.[bB][kK]2") if path.is_dir() else [path]))
    return {"the set of movies": of_value(sorted(map(of_file, files)))} if paths else {}


def _sha256(path: Path) -> str:
    """Of a folder, it covers every file beneath it, but not the scores that may be kept there."""
    total = hashlib.sha256()
    if path.is_file():
        with path.open("rb") as file:
            while block := file.read(_BLOCK_BYTES):
                total.update(block)
    elif path.is_dir():
        for part in sorted(path.iterdir()):
            is_circle = part.is_symlink() and path.resolve().is_relative_to(part.resolve())
            if not (is_circle or part.name == "__pycache__" or (part / "evaluation.json").exists()):
                total.update(json.dumps([part.name, _sha256(part)]).encode())
    return total.hexdigest()
