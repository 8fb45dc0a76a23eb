"""The meta-learners' task, as a worker runs it."""

from collections.abc import Mapping
from typing import Any

from sonic_agents.games.catalog import Level
from sonic_agents.meta.config import MamlConfig, ReptileConfig
from sonic_agents.meta.inner import adapt_on
from sonic_agents.runs.checkpoints import Arrays
from sonic_agents.workers.emulator import game_at

_CONFIGS = {kind.algorithm: kind for kind in (MamlConfig, ReptileConfig)}


def adapt(arguments: Mapping[str, Any], weights: Arrays) -> tuple[dict[str, Any], Arrays]:
    config = _CONFIGS[arguments["algorithm"]].model_validate(arguments["config"])
    game = game_at(Level(*arguments["level"]), config.env_params.max_episode_steps)
    return adapt_on(game, config, weights, arguments["seed"])
