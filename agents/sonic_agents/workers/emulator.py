"""Tasks that play a level, on the one emulator that a worker keeps open between them."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym

from sonic_agents import registry
from sonic_agents.agent import Arrays
from sonic_agents.config.sections import Config
from sonic_agents.games.catalog import Level

Arguments = Mapping[str, Any]
Output = tuple[dict[str, Any], Arrays]
Player = Callable[[Arrays, Arguments], Output]

_open: list[Any] = []
_players: dict[str, Player] = {}  # The one that is using the emulator, under its run's name.


def on_emulator(
    function: Callable[[gym.Env, Any, Arrays, Arguments], Output], uses_device: bool = False
) -> Callable[[Arguments, Arrays], Output]:
    """Make a task of `function(game, config, arrays, arguments)`.

    The arguments give the `agent`, its `config` and the `level`. Once the game is reset with a
    seed, it plays as a new one would. The function must not close it. With `uses_device`,
    the config's device is one that has room for this worker. That is always so for a user's agent.
    """

    def task(arguments: Arguments, arrays: Arrays) -> Output:
        return function(*_game_and_config(arguments, uses_device), arrays, arguments)

    return task


def staying_on_emulator(
    make: Callable[[gym.Env, Any, Arguments], Player],
) -> Callable[[Arguments, Arrays], Output]:
    """Make a task whose episode goes on in the next task that the same process is given.

    `make(game, config, arguments)` is called at a process's first task, and its result is called
    with `(arrays, arguments)` at each. The arguments also give a unique name for the `run`. A new
    process, or one that has played for another run meanwhile, begins again.
    """

    def task(arguments: Arguments, arrays: Arrays) -> Output:
        if arguments["run"] not in _players:
            _players[arguments["run"]] = make(*_game_and_config(arguments), arguments)
        return _players[arguments["run"]](arrays, arguments)

    return task


def close_game() -> None:
    """The next task opens its game afresh."""
    if _open:
        _open.pop().close()


def _game_and_config(arguments: Arguments, uses_device: bool = False) -> tuple[gym.Env, Any]:
    from sonic_agents.envs.contest import ContestEnv  # An agent's image has no emulator.

    kind = registry.find_agent(arguments["agent"]).config
    config, level = kind.model_validate(arguments["config"]), Level(*arguments["level"])
    if (uses_device or arguments["agent"] not in registry.SPECS) and "torch" in sys.modules:
        config = _placed(config)
    _players.clear()
    if _open and _open[0].level.game != level.game:
        close_game()
    if not _open:
        _open.append(ContestEnv(level))
    _open[0].level, _open[0].max_episode_steps = level, config.env_params.max_episode_steps
    return _open[0], config


def _placed(config: Config) -> Config:
    """The config with a device that has room for this worker."""
    from sonic_agents.machine.gpus import worker_device

    params = config.train_params
    device = worker_device(params.device)
    if device == "cpu" != params.device and getattr(params, "precision", None) == "bfloat16":
        config = config.changed("train_params", precision="auto")  # The CPU may have none.
    return config.changed("train_params", device=device)
