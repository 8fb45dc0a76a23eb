"""Checking the arguments of a vector environment, and only then starting its processes."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from os import PathLike, fspath
from typing import Any

import gymnasium as gym
import numpy as np

from sonic_agents.config.arguments import Name, Switch, checked, plain, state_name
from sonic_agents.config.env import MAX_ENVS, EnvParams
from sonic_agents.config.layers import resolve_env_params
from sonic_agents.envs.contest import check_stepping, scenario_name
from sonic_agents.envs.options import checked_options
from sonic_agents.envs.pads import check_pad
from sonic_agents.envs.pool import EnvPool
from sonic_agents.errors import ArgumentError, UserError
from sonic_agents.games.catalog import Catalog, Level
from sonic_agents.games.importing import require_levels
from sonic_agents.games.level_lists import read_levels
from sonic_agents.games.origins import warn_of_changes
from sonic_agents.games.rules import FRAMES_PER_STEP, STICKY_PROBABILITY

Games = str | PathLike[str] | Iterable[str | tuple[str, str]]
_NOT_FOR_A_POOL = ("game_states", "budget", "socket_dir")


@checked
def open_pool(
    games: Games,
    size: object,
    render_mode: str | None,
    *,
    env_params: Mapping[str, Any] | EnvParams | None = None,
    variables: Switch = False,
    scenario: Name | None = None,
    frames_per_step: int = FRAMES_PER_STEP,
    sticky_probability: float = STICKY_PROBABILITY,
    **changes: Any,
) -> EnvPool:
    """`make_vec_env` describes the arguments."""
    if isinstance(size, bool) or not (isinstance(size, Integral) and 1 <= int(size) <= MAX_ENVS):
        raise ArgumentError(f"The number of environments must be 1 to {MAX_ENVS}, not {size!r}.")
    if render_mode not in (None, "rgb_array"):
        raise ArgumentError(f"render_mode must be None or 'rgb_array', not {render_mode!r}.")
    check_stepping(frames_per_step, sticky_probability)
    scenario = scenario_name(scenario)
    try:
        params, levels = _params(env_params, changes), _levels(games)
        entries = require_levels(levels, scenario)
        check_pad(params.actions, entries, scenario)
        for entry in entries:
            warn_of_changes(entry, scenario)
    except UserError as error:
        raise ArgumentError(str(error)) from None
    options = {
        "variables": variables,
        "scenario": scenario,
        "frames_per_step": int(frames_per_step),
        "sticky_probability": float(sticky_probability),
    }
    return EnvPool(levels, params, int(size), options)


def checked_actions(actions: Any, pool: EnvPool) -> np.ndarray:
    array, count = np.asarray(actions), pool.spaces.actions
    if not (
        array.shape == (pool.size,)
        and array.dtype.kind in "iu"
        and 0 <= array.min() <= array.max() < count
    ):
        raise ArgumentError(
            f"The actions must be {pool.size} whole numbers from 0 to {count - 1}: {actions!r}"
        )
    if not pool.starts[0]:
        raise gym.error.ResetNeeded("No episode is running: call reset() first.")
    return array.astype(int)


def checked_seeds(seed: Any, size: int) -> list[int | None]:
    """A seed for each environment. One number is the first's, and the others count up from it."""
    if seed is None:
        return [None] * size
    if isinstance(seed, bool):
        raise ArgumentError(f"seed must be a whole number from 0, not {seed}.")
    seeds = [seed + index for index in range(size)] if isinstance(seed, Integral) else seed
    if not (
        isinstance(seeds, list | tuple | np.ndarray)
        and len(seeds) == size
        and all(one is None or (isinstance(one, Integral) and int(one) >= 0) for one in seeds)
    ):
        raise ArgumentError(f"seed must be a whole number from 0, or a list of {size}: {seed!r}")
    return [None if one is None else int(one) for one in seeds]


def chosen_levels(options: Sequence[object], pool: EnvPool) -> list[Level | None]:
    """The level that each environment's `reset` options ask for, once it is known to play."""
    pairs = zip(options, pool.levels, strict=True)
    levels = [checked_options(each, current).get("level") for each, current in pairs]
    if asked := [level for level in levels if level]:
        scenario = pool.options.get("scenario")
        try:
            asked = _levels(asked)
            check_pad(
                pool.params.actions, require_levels([pool.levels[0], *asked], scenario), scenario
            )
        except UserError as error:
            raise ArgumentError(str(error)) from None
    return [asked.pop(0) if level else None for level in levels]


def _params(given: Mapping[str, Any] | EnvParams | None, changes: Mapping[str, Any]) -> EnvParams:
    if isinstance(given, EnvParams):
        given = given.model_dump(exclude=set(_NOT_FOR_A_POOL))
    if not isinstance(given, Mapping | None):
        raise UserError(f"env_params must be a dictionary, not {type(given).__name__}.")
    values = {**(given or {}), **changes}
    if "state" in values:
        raise UserError("Name a state in the first argument, as [(game, state)].")
    for key in (key for key in _NOT_FOR_A_POOL if key in values):
        raise UserError(f"env_params.{key} is for the commands, not for a vector environment.")
    return resolve_env_params(plain(values))


def _levels(games: Games) -> list[Level]:
    catalog = Catalog()
    if isinstance(games, str) and (game := catalog.match(games)):
        return [game.default_level]
    if isinstance(games, str | PathLike):
        return read_levels(fspath(games))
    items = games if isinstance(games, Iterable) else ()
    pairs = [item.split("/") if isinstance(item, str) else item for item in items]
    if not pairs or not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
        raise UserError("games must be a level list's name or path, or (game, state) pairs.")
    named = ((catalog.game(str(name)), state_name(state)) for name, state in pairs)
    return [
        game.default_level if state is None else game.level(str(state)) for game, state in named
    ]
