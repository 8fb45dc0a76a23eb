"""The meta-learners' task, as a worker runs it."""

from collections.abc import Mapping
from typing import Any

from sonic_agents.meta.inner import adapt_on
from sonic_agents.runs.checkpoints import Arrays
from sonic_agents.workers.emulator import open_task


def adapt(arguments: Mapping[str, Any], weights: Arrays) -> tuple[dict[str, Any], Arrays]:
    config, game = open_task(arguments)
    return adapt_on(game, config, weights, arguments["seed"])
