"""A worker's one emulator, kept open between tasks."""

from collections.abc import Mapping
from typing import Any

from sonic_agents import registry
from sonic_agents.envs.contest import ContestEnv
from sonic_agents.games.catalog import Level

_open: list[ContestEnv] = []


def open_task(arguments: Mapping[str, Any]) -> tuple[Any, ContestEnv]:
    """The `config` of a task's `agent`, and a game at its `level`.

    Once that is reset with a seed, it plays as a new one would. Do not close it.
    """
    kind = registry.load(registry.AGENTS[arguments["agent"]].config)
    config, level = kind.model_validate(arguments["config"]), Level(*arguments["level"])
    if _open and _open[0].level.game != level.game:
        _open.pop().close()
    if not _open:
        _open.append(ContestEnv(level))
    _open[0].level, _open[0].max_episode_steps = level, config.env_params.max_episode_steps
    return config, _open[0]
