"""Train, score and package agents for the OpenAI Retro Contest."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sonic_agents.envs.contest import make_env

__version__ = "0.3.0"
__all__ = ["make_env"]


def __getattr__(name: str) -> Any:
    # Loaded on use, so that importing the package costs nothing and needs no emulator.
    if name == "make_env":
        from sonic_agents.envs.contest import make_env

        return make_env
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
