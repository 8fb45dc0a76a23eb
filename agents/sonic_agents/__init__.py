"""Train, score and package agents for the OpenAI Retro Contest."""

from sonic_agents.machine import safe_path  # noqa: F401  It must run before any other import.

# isort: split
import pkgutil
from typing import TYPE_CHECKING, Any

import gymnasium

from sonic_agents.machine.bundled import VERSION

if TYPE_CHECKING:
    from sonic_agents.agent import Agent, AgentSpec, Setup, Trainer, Transition
    from sonic_agents.api.loading import load_agent
    from sonic_agents.api.scoring import evaluate
    from sonic_agents.api.training import train
    from sonic_agents.config.learner import AgentConfig, AgentParams
    from sonic_agents.envs.contest import make_env
    from sonic_agents.vector.gymnasium_env import make_vec_env
    from sonic_agents.vector.sb3_env import make_sb3_vec_env

__version__ = VERSION
__all__ = [
    "Agent",
    "AgentConfig",
    "AgentParams",
    "AgentSpec",
    "Setup",
    "Trainer",
    "Transition",
    "evaluate",
    "load_agent",
    "make_env",
    "make_sb3_vec_env",
    "make_vec_env",
    "train",
]

# Loaded on use, so that importing the package needs neither the emulator nor torch.
_MODULES = {
    **dict.fromkeys(("Agent", "AgentSpec", "Setup", "Trainer", "Transition"), "agent"),
    **dict.fromkeys(("AgentConfig", "AgentParams"), "config.learner"),
    "evaluate": "api.scoring",
    "load_agent": "api.loading",
    "train": "api.training",
    "make_env": "envs.contest",
    "make_sb3_vec_env": "vector.sb3_env",
    "make_vec_env": "vector.gymnasium_env",
}


for _game in (
    "Dasher",
    "Looper",
    "Airstriker",
    "SonicTheHedgehog",
    "SonicTheHedgehog2",
    "SonicAndKnuckles3",
):
    gymnasium.register(
        f"SonicAgents/{_game}-Genesis-v0",
        "sonic_agents.envs.contest:make_registered",
        order_enforce=False,  # The environment does that itself, and allows `restore_state` first.
        kwargs={"game": f"{_game}-Genesis"},
    )


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"{__name__}.{_MODULES[name]}:{name}")
