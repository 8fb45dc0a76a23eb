"""The table of agents. Entries are `module:name` strings, so only the agent in use is imported."""

import importlib
from typing import Any, NamedTuple

from sonic_agents.errors import UserError, suggestion


class Agent(NamedTuple):
    config: str  # The config class.
    play: str  # play(env, config, checkpoints)
    train: str  # train(config, run)
    check: str  # check(config), which refuses what this machine cannot run.


AGENTS = {
    "ppo": Agent(
        config="sonic_agents.ppo.config:PPOConfig",
        play="sonic_agents.ppo.play:play",
        train="sonic_agents.ppo.train:train",
        check="sonic_agents.ppo.train:check",
    ),
}


def find_agent(name: str) -> Agent:
    if name not in AGENTS:
        raise UserError(f"There is no agent called {name}. {suggestion(name, AGENTS)}")
    return AGENTS[name]


def load(reference: str) -> Any:
    module, _, name = reference.partition(":")
    return getattr(importlib.import_module(module), name)
