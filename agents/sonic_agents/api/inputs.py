"""From a command's or a function's arguments to config layers and levels."""

import itertools
import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sonic_agents import registry
from sonic_agents.config.arguments import Name, Names, References, Settings, plain
from sonic_agents.config.env import fits_alike
from sonic_agents.config.layers import (
    Source,
    completed,
    read_file,
    read_setting,
    warn_of_other_presets,
)
from sonic_agents.config.sections import Config, TrainParams
from sonic_agents.config.values import as_list
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import CONTEST_GAMES, Catalog, Level
from sonic_agents.games.importing import require_roms
from sonic_agents.games.seed_ranges import first_level
from sonic_agents.machine import bundled
from sonic_agents.machine.imports import is_reference, references_in, require_allowed
from sonic_agents.runs.checkpoints import read_description
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.resolving import Purpose, resolve

_PRACTICE_GAME, _HAS_BUNDLED_CHECKPOINT = "Dasher-Genesis", "ppo"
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


def config_sources(
    agent: str,
    config: Names | None = (),
    settings: Settings = (),
    allow: References = (),
    **flags: Any,
) -> list[Source]:
    """Files, then settings, then `FLAGS`: each wins over those before it."""
    files = [read_file(name) for name in as_names(config)]
    if files:
        warn_of_other_presets(registry.find_agent(agent).config, registry.family_of(agent), files)
    given = [
        Source(
            "--steps" if flag == "budget" else f"--{flag.replace('_', '-')}",
            {section: {key: plain(flags[flag])}},
        )
        for flag, (section, key) in FLAGS.items()
        if flags.get(flag) is not None
    ]
    sources = [*files, *setting_sources(settings), *given]
    for file in files:
        if RunFolder(Path(file.name).resolve().parent).is_run:
            others = [each for each in sources if each is not file]
            later = sources[sources.index(file) + 1 :]
            require_trusted(file, later, [agent, *as_list(allow), *named_in(others)])
    return sources


def named_in(sources: Sequence[Source]) -> list[str]:
    """The code that the user has named. A run folder's config is not their word."""
    own = (each for each in sources if not RunFolder(Path(each.name).resolve().parent).is_run)
    return references_in([each.values for each in own])


def require_trusted(stored: Source, overrides: Sequence[Source], allowed: Sequence[str]) -> None:
    """A run folder may be someone else's, so it cannot choose code to run or a host to call."""
    replaced = {
        (name, key) for each in overrides for name in each.values for key in each.values[name]
    }
    in_force = {
        (section, key): value
        for section, keys in stored.values.items()
        for key, value in keys.items()
        if (section, key) not in replaced
    }
    require_allowed(in_force, allowed, stored.name)
    if "://" in (pool := str(in_force.get(("train_params", "workers")))):
        raise UserError(
            f"{stored.name} names workers on other machines. If you trust them, add: "
            f"--set {shlex.quote(f'train_params.workers={pool}')}"
        )


def setting_sources(settings: Settings | None) -> list[Source]:
    if not isinstance(settings, Mapping):
        return [read_setting(text) for text in as_list(settings)]
    sources = []
    for name, value in settings.items():
        section, _, key = name.partition(".")
        if not (key or isinstance(value, Mapping)):
            raise UserError(f"settings: write {name!r} as section.key, as in train_params.lr.")
        sources.append(Source("settings", {section: plain({key: value} if key else value)}))
    return sources


def as_names(names: Names | None) -> list[str]:
    return [os.fspath(name) for name in as_list(names)]


def playing_config(
    agent: str, sources: Sequence[Source], test_time: bool = True, purpose: Purpose = "test time"
) -> Config:
    """The config of every command that plays, with the agent's default checkpoint if it has one."""
    named = resolve(agent, sources, with_checkpoint=False, test_time=test_time, purpose="unchecked")
    if registry.find_agent(agent).trains:
        _require_alike(named)
    is_named = any("weights_path" in each.values.get("train_params", ()) for each in sources)
    if agent == _HAS_BUNDLED_CHECKPOINT and not is_named:
        _require_fits_bundled(agent, sources)
        sources = [*sources, Source("The default", {"train_params": {"weights_path": "practice"}})]
    config = resolve(agent, sources, test_time=test_time, purpose=purpose)
    params = config.train_params
    if params.frozen and registry.find_agent(agent).trains and not params.weights_path:
        raise UserError(f"{agent} has nothing to play frozen: give --checkpoint FILE.")
    for path in params.checkpoints:
        if not path.exists():
            raise UserError(f"There is no checkpoint file {path}.")
    played = (name for name in params.weights_path if params.plays(bundled.checkpoint(name)))
    return config.changed("train_params", weights_path=tuple(played))


def describe_checkpoints(agent: str, config: Config) -> str | None:
    """What an agent starts from, for the output. None for an agent that needs no checkpoint."""
    spec, paths = registry.find_agent(agent), config.train_params.checkpoints
    if not paths:
        return "none, so it starts from nothing" if spec.takes_checkpoints else None
    bundled_name = f"{bundled.PRACTICE_CHECKPOINT.stem}, the policy that ships with the package"
    return ", ".join(bundled_name if p == bundled.PRACTICE_CHECKPOINT else str(p) for p in paths)


def _require_alike(config: Config) -> None:
    """Several checkpoints take turns in one network, which sees one kind of frame."""
    paths = config.train_params.checkpoints
    settings = [completed(read_description(path).settings) for path in paths if paths[1:]]
    for section, keys in config.checkpoint_keys.items():
        for key, (path, other) in itertools.product(keys, zip(paths, settings, strict=False)):
            first, second = (each.get(section, {}).get(key) for each in (settings[0], other))
            if not fits_alike(key, first, second):
                raise UserError(
                    f"{paths[0]} and {path} cannot take turns in one agent: they were trained with "
                    f"{section}.{key} {first} and {second}. Give one of them."
                )


def _require_fits_bundled(agent: str, sources: Sequence[Source]) -> None:
    stored = completed(read_description(bundled.PRACTICE_CHECKPOINT).settings)
    layers = [Source("practice", stored), *sources]
    config = resolve(agent, layers, with_checkpoint=False, purpose="unchecked")
    for section, keys in config.checkpoint_keys.items():
        for key in keys:
            if not fits_alike(
                key, config.checkpoint_settings()[section][key], stored[section][key]
            ):
                raise UserError(
                    f"By default {agent} plays the policy that ships with the package, which has "
                    f"{section}.{key}: {stored[section][key]}. To start from nothing, add "
                    "--checkpoint none. To play your own, add --checkpoint RUN."
                )


def agent_of(checkpoint: Name) -> str:
    """The agent that wrote a checkpoint, if it is one of ours."""
    agent = read_description(bundled.checkpoint(os.fspath(checkpoint))).agent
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
        return None if games is None else os.fspath(games)
    if games is not None:
        raise UserError("Give --games for a list, or --game and --state for one level, not both.")
    names = as_names(checkpoint) if registry.find_agent(agent).trains else []
    return str(chosen_level(game, state, TrainParams(weights_path=tuple(names)).checkpoints))
