"""The games and levels that stable-retro and the user's integration folders know.

It reads stable-retro's files without importing it, so that checking a name loads no emulator.
"""

import importlib.util
import json
import os
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from sonic_agents.errors import UserError, nearest, suggestion
from sonic_agents.games.dumps import rom_hash
from sonic_agents.games.rule_text import read_json, text_of
from sonic_agents.games.rules import RewardKind
from sonic_agents.games.store import STORE_VARIABLE, store_dir

INTEGRATIONS_VARIABLE = "SONIC_AGENTS_INTEGRATIONS"
PLAIN_VARIABLE = "SONIC_AGENTS_DRAW_EVERY_FRAME"  # If set, the emulator takes no shortcut.
OUR_INTEGRATIONS = Path(__file__).parent / "integrations"
CONTEST_GAMES = (
    "SonicTheHedgehog-Genesis",
    "SonicTheHedgehog2-Genesis",
    "SonicAndKnuckles3-Genesis",
)
PRACTICE_GAMES = ("Dasher-Genesis", "Looper-Genesis")
POWER_ON = "PowerOn"  # Every game has this level, which needs no save state.
MAX_SEED = 999_999_999


class Level(NamedTuple):
    game: str
    state: str

    def __str__(self) -> str:
        return f"{self.game}/{self.state}"


class Console(NamedTuple):
    name: str
    extension: str
    buttons: tuple[str | None, ...]
    combinations: tuple[tuple[tuple[str, ...], ...], ...] = ()  # Those that pass, in groups.
    core: str = ""


@dataclass(frozen=True)
class Game:
    """A game's files. As in stable-retro, the first folder that holds a file supplies it."""

    name: str
    folders: tuple[Path, ...]

    def file(self, name: str) -> Path | None:
        return next((path for folder in self.folders if (path := folder / name).is_file()), None)

    @cached_property
    def published(self) -> tuple[Path, ...]:
        """Those of its folders that came with stable-retro or with this package."""
        return tuple(folder for folder in self.folders if folder in _shipped_folders())

    @cached_property
    def states(self) -> dict[str, str]:
        """State names, by their lower-case form."""
        names = sorted(path.stem for folder in self.folders for path in folder.glob("*.state"))
        return {name.casefold(): name for name in names if _is_listable(name)}

    @cached_property
    def hashes(self) -> frozenset[str]:
        """SHA-1 of each ROM that the integration was made for."""
        if not (path := self.file("rom.sha")):
            return frozenset()
        # An import reads a thousand of the published ones, which need no guess at an encoding.
        text = path.read_text() if path.is_relative_to(retro_dir()) else text_of(path)
        return frozenset(re.findall("[0-9a-f]{40}", text.lower()))

    @cached_property
    def console(self) -> Console:
        consoles = known_consoles()
        for part in reversed(self.name.split("-")[1:]):
            if part in consoles:
                return consoles[part]
        for console in consoles.values():
            if self.file(f"rom.{console.extension}"):
                return console
        raise UserError(
            f"Cannot tell which console {self.name} is for. Its folder's name should end in a "
            f"dash and one of {', '.join(sorted(consoles))}."
        )

    @property
    def rom(self) -> Path | None:
        try:
            return self.file(f"rom.{self.console.extension}")
        except UserError:  # No known console, so no ROM that could be played.
            return None

    @property
    def rom_hash(self) -> str | None:
        return rom_hash(self.rom.read_bytes()) if self.rom else None

    @property
    def is_stand_in(self) -> bool:
        """Whether the ROM in use differs from those that the integration was made for."""
        return bool(self.rom and self.hashes and self.rom_hash not in self.hashes)

    @property
    def scenario(self) -> Path:
        # stable-retro accepts a missing scenario in silence, and then pays nothing and never ends.
        path = self.file("contest.json") or self.file("scenario.json")
        if path is None:
            raise UserError(f"{self.name} has no contest.json or scenario.json to define a reward.")
        return path

    @property
    def has_goal(self) -> bool:
        """Whether it pays as the contest does: 9,000 for the way to a level's end."""
        return self.reward_kind().has_goal

    def reward_kind(self, scenario: str | None = None) -> RewardKind:
        """It is found by trying the scenario out, whatever its file or the game is called."""
        from sonic_agents.games.integration import check_integration  # It imports this module.

        return check_integration(self, scenario).reward_kind

    def find_scenario(self, name: str | None) -> Path:
        """The game's own scenario of this name, or the .json file at this path, or the default."""
        if name is None:
            return self.scenario
        path, stem = Path(name).expanduser(), name.removesuffix(".json")
        if path.suffix == ".json" and path.is_file():
            return path.absolute()
        files = (file for folder in self.folders for file in folder.glob("*.json"))
        own = {file.stem for file in files} - {"data", "metadata"}
        if stem in own and (found := self.file(f"{stem}.json")):
            return found
        hint = suggestion(stem, own)
        raise UserError(f"{name[:200]} is neither a file nor a scenario of {self.name}. {hint}")

    @property
    def levels(self) -> list[Level]:
        """The stored ones. A ROM may generate more."""
        return [Level(self.name, state) for state in self.states.values()]

    @property
    def default_level(self) -> Level:
        """The state that the game's metadata.json names, or else its first, or else power-on."""
        if not self.states:
            return Level(self.name, POWER_ON)
        named = self.match_state(str(self.metadata.get("default_state")))
        return Level(self.name, named) if named else self.levels[0]

    def match_state(self, name: str) -> str | None:
        name = name.strip().casefold().removesuffix(".state")
        if name not in self.states and (seeded := self.zone_and_seed(name)):
            return f"{self.seeded_zones[seeded[0]]}.Seed{seeded[1]}"
        return self.states.get(name, POWER_ON if name == POWER_ON.casefold() else None)

    @cached_property
    def seeded_zones(self) -> list[str]:
        """The zones whose levels the ROM can generate, as states named `<Zone>.Seed<N>`."""
        zones = self.metadata.get("seeded_zones")
        return list(map(str, zones)) if isinstance(zones, list) else []

    @cached_property
    def metadata(self) -> dict[str, Any]:
        path = self.file("metadata.json")
        return read_json(path) if path else {}

    def zone_and_seed(self, state: str) -> tuple[int, int] | None:
        """The zone's index and the seed, if `state` names a generated level."""
        match = re.fullmatch(r"(.+)\.seed0*([0-9]{1,18})", state.casefold())
        if not match or int(match[2]) > MAX_SEED:
            return None
        zones = [zone.casefold() for zone in self.seeded_zones]
        return (zones.index(match[1]), int(match[2])) if match[1] in zones else None

    def level(self, state: str) -> Level:
        if match := self.match_state(state):
            return Level(self.name, match)
        hint = suggestion(state, self.states.values())
        zone = nearest(state.partition(".")[0], self.seeded_zones, cutoff=0)
        if zone and ("seed" in state.casefold() or not self.match_state(f"{zone}.Act1")):
            hint = (
                f"Write {zone}.Seed<N>, with N from 0 to {MAX_SEED} and no thousands marks. "
                f"In a list, a line may have one range, such as {zone}.Seed0-9999."
            )
        for name in set(PRACTICE_GAMES) - {self.name} if self.name in PRACTICE_GAMES else ():
            if Game(name, _shipped_by_game()[name]).match_state(state):
                hint = f"That is a level of {name}, so name that game."
        raise UserError(f"{self.name} has no level {state[:80]!r}. {hint}")


class Catalog:
    """Every known game, by a name in any letter case, with or without `-v0`."""

    def __init__(self) -> None:
        roots = [store_dir(), *custom_roots()]
        own = _by_game(folder for root in roots for folder in _subfolders(root))
        shipped = _shipped_by_game()
        folders = {**own, **shipped} | {name: own[name] + shipped.get(name, ()) for name in own}
        self._games = {name.casefold(): Game(name, found) for name, found in folders.items()}

    def games(self) -> list[Game]:
        return [game for _, game in sorted(self._games.items()) if _is_game(game)]

    def match(self, name: str) -> Game | None:
        game = self._games.get(name.strip().casefold().removesuffix("-v0"))
        return game if game and _is_game(game) else None

    def game(self, name: str) -> Game:
        if game := self.match(name):
            return game
        # A name with no console most likely means the Genesis game.
        meant = name.removesuffix("-v0") if "-" in name else f"{name}-Genesis"
        hint = suggestion(meant, (game.name for game in self.games()))
        if re.fullmatch(r"sonic\W*\d?", name.casefold()):
            hint = f"The contest's games are {', '.join(CONTEST_GAMES)}."
        raise UserError(f"There is no game {name[:80]!r}. {hint}")


def custom_roots() -> list[Path]:
    """The user's integration folders, with those that this process gave to stable-retro."""
    names = [name for name in os.environ.get(INTEGRATIONS_VARIABLE, "").split(os.pathsep) if name]
    roots = [Path(name).expanduser().absolute() for name in names]
    for root in roots:
        if not root.is_dir():
            raise UserError(f"{INTEGRATIONS_VARIABLE} names {root}, which is not a folder.")
    if retro_data := sys.modules.get("stable_retro.data"):
        added = (Path(path) for path in getattr(retro_data.Integrations, "CUSTOM_PATHS", ()))
        roots += [path.absolute() for path in added if path.is_dir()]
    return [root.parent if (root / "data.json").is_file() else root for root in roots]


def child_environment() -> dict[str, str]:
    """The variables that make a child process see the same games as this one."""
    return {
        STORE_VARIABLE: str(store_dir()),
        INTEGRATIONS_VARIABLE: os.pathsep.join(map(str, custom_roots())),
    }


def _is_listable(name: str) -> bool:
    # Hidden files are skipped, and no name that reaches a CSV file can start a formula.
    return name[:1].isalnum()


def _by_game(folders: Iterable[Path]) -> dict[str, tuple[Path, ...]]:
    found: dict[str, tuple[Path, ...]] = {}
    for folder in folders:
        name = folder.name.removesuffix("-v0")
        found[name] = (*found.get(name, ()), folder)
    return found


def _is_game(game: Game) -> bool:
    """Reading a level list asks this of a thousand games, and the shipped ones never change."""
    return _is_shipped_game(game.name) or bool(game.file("data.json"))


@cache
def _is_shipped_game(name: str) -> bool:
    return bool(Game(name, _shipped_by_game().get(name, ())).file("data.json"))


def _subfolders(root: Path) -> list[Path]:
    entries = sorted(root.iterdir()) if root.is_dir() else []
    return [path for path in entries if _is_listable(path.name) and path.is_dir()]


@cache
def retro_dir() -> Path:
    spec = importlib.util.find_spec("stable_retro")
    if spec is None or spec.origin is None:
        raise UserError("This needs the emulator. Install it with: pip install stable-retro")
    return Path(spec.origin).parent


@cache
def _shipped_folders() -> list[Path]:
    roots = [retro_dir() / "data" / part for part in ("stable", "contrib", "experimental")]
    return [folder for root in (OUR_INTEGRATIONS, *roots) for folder in _subfolders(root)]


@cache
def _shipped_by_game() -> dict[str, tuple[Path, ...]]:
    return _by_game(_shipped_folders())


@cache
def known_consoles() -> dict[str, Console]:
    return {
        name: Console(
            name,
            core["ext"][0],
            tuple(core["buttons"]),
            tuple(tuple(map(tuple, group)) for group in core["actions"]),
            core["lib"],
        )
        for path in sorted((retro_dir() / "cores").glob("*.json"))
        for name, core in json.loads(path.read_bytes()).items()
    }
