"""Tasks that play a level, on the one emulator that a worker keeps open between them."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym

from sonic_agents import registry
from sonic_agents.agent import Arrays
from sonic_agents.games.catalog import Level

Arguments = Mapping[str, Any]
Output = tuple[dict[str, Any], Arrays]

_open: list[Any] = []


def on_emulator(
    function: Callable[[gym.Env, Any, Arrays, Arguments], Output],
) -> Callable[[Arguments, Arrays], Output]:
    """Make a task of `function(game, config, arrays, arguments)`.

    The arguments give the `agent`, its `config` and the `level`. Once the game is reset with a
    seed, it plays as a new one would. The function must not close it.
    """

    def task(arguments: Arguments, arrays: Arrays) -> Output:
        from sonic_agents.envs.contest import ContestEnv  # An agent's image has no emulator.

        kind = registry.find_agent(arguments["agent"]).config
        config, level = kind.model_validate(arguments["config"]), Level(*arguments["level"])
        if _open and _open[0].level.game != level.game:
            _open.pop().close()
        if not _open:
            _open.append(ContestEnv(level))
        _open[0].level, _open[0].max_episode_steps = level, config.env_params.max_episode_steps
        return function(_open[0], config, arrays, arguments)

    return task
