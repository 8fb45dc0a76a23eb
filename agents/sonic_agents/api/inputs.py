"""From a command's or a function's arguments to config layers and levels."""

import os
import reprlib
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sonic_agents import bundled, registry
from sonic_agents.config.layers import Source, read_file, read_setting, warn_of_other_presets
from sonic_agents.config.sections import Config, TrainParams
from sonic_agents.config.values import as_list
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import CONTEST_GAMES, Catalog, Level
from sonic_agents.games.importing import require_roms
from sonic_agents.games.seed_ranges import first_level
from sonic_agents.imports import is_reference
from sonic_agents.runs.checkpoints import read_description
from sonic_agents.runs.resolving import resolve

_PRACTICE_GAME = "Dasher-Genesis"
# The arguments that stand for a config key.
FLAGS = {
    "games": ("env_params", "game_states"),
    "eval_games": ("log", "eval_games"),
    "movies": ("train_params", "movies"),
    "steps": ("train_params", "max_steps"),
    "budget": ("env_params", "budget"),
    "socket_dir": ("env_params", "socket_dir"),
    "frozen": ("train_params", "frozen"),
    "workers": ("train_params", "workers"),
    "seed": ("train_params", "seed"),
    "device": ("train_params", "device"),
    "checkpoint": ("train_params", "weights_path"),
}

Name = str | PathLike[str]
Names = Name | Sequence[Name]
Settings = Mapping[str, Any] | Sequence[str]  # By `section.key`, or as `--set` writes them.


def config_sources(
    agent: str, config: Names = (), settings: Settings = (), **flags: Any
) -> list[Source]:
    """Files, then settings, then `FLAGS`: each wins over those before it."""
    files = [read_file(name) for name in as_names(config)]
    if files:
        warn_of_other_presets(registry.find_agent(agent).config, registry.family_of(agent), files)
    given = [
        Source(
            "--steps" if flag == "budget" else f"--{flag.replace('_', '-')}",
            {section: {key: _plain(flags[flag])}},
        )
        for flag, (section, key) in FLAGS.items()
        if flags.get(flag) is not None
    ]
    return [*files, *setting_sources(settings), *given]


def setting_sources(settings: Settings | None) -> list[Source]:
    if not isinstance(settings, Mapping):
        return [read_setting(text) for text in as_list(settings)]
    sources = []
    for name, value in settings.items():
        section, _, key = name.partition(".")
        if not (key or isinstance(value, Mapping)):
            raise UserError(f"settings: write {name!r} as section.key, as in train_params.lr.")
        sources.append(Source("settings", {section: _plain({key: value} if key else value)}))
    return sources


def as_names(names: Names | None) -> list[str]:
    return [_path_text(name) for name in as_list(names)]


def _path_text(name: object) -> str:
    if not isinstance(name, str | PathLike):
        raise UserError(f"{reprlib.repr(name)} should be a path, or the name of a bundled file.")
    return str(os.fspath(name))


def playing_config(agent: str, sources: Sequence[Source]) -> Config:
    config = resolve(agent, sources, test_time=True)
    params = config.train_params
    if params.frozen and registry.find_agent(agent).trains and not params.weights_path:
        raise UserError(f"{agent} has nothing to play frozen: give --checkpoint FILE.")
    for path in params.checkpoints:
        if not path.exists():
            raise UserError(f"There is no checkpoint file {path}.")
    return config


def agent_of(checkpoint: Name) -> str:
    """The agent that wrote a checkpoint, if it is one of ours."""
    agent = read_description(bundled.checkpoint(_path_text(checkpoint))).agent
    if is_reference(agent):
        raise UserError(
            f"{checkpoint} is a checkpoint of {agent}, and a checkpoint never imports code by "
            f"itself. If you trust it, name {agent} as the agent."
        )
    return agent


def chosen_level(game: str | None, state: str | None, checkpoints: Sequence[Path]) -> Level:
    """What `game` and `state` leave open comes from the levels that a checkpoint trained on."""
    catalog, trained_on = Catalog(), read_description(checkpoints[0]).levels if checkpoints else []
    known = [first_level(name) for name in trained_on]
    names = [game] if game else [*(level.game for level in known), _PRACTICE_GAME]
    games = [catalog.game(name) for name in dict.fromkeys(names)]
    found = next((each for each in games if state and each.match_state(state)), games[0])
    if state and not game and not found.match_state(state):
        for other in (catalog.game(name) for name in CONTEST_GAMES):
            if other.match_state(state):
                raise UserError(f"{found.name} has no such level. Add: --game {other.name}")
    require_roms([found.name])
    state = state or next((level.state for level in known if level.game == found.name), None)
    return found.level(state) if state else found.default_level


def level_list(
    agent: str, games: Name | None, game: str | None, state: str | None, checkpoint: Names | None
) -> str | None:
    """`games`, or else a list of the one level that `game` and `state` name."""
    if game is None and state is None:
        return None if games is None else _path_text(games)
    if games is not None:
        raise UserError("Give --games for a list, or --game and --state for one level, not both.")
    names = as_names(checkpoint) if registry.find_agent(agent).trains else []
    return str(chosen_level(game, state, TrainParams(weights_path=tuple(names)).checkpoints))


def _plain(value: Any) -> Any:
    """Paths and NumPy's numbers, as a config file would have them."""
    if isinstance(value, Mapping):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return os.fspath(value) if isinstance(value, PathLike) else value
