"""Names that an earlier release had in another module, and that still import from there."""

import importlib
from collections.abc import Callable
from typing import Any

_MOVED = {
    "envs.wrappers": {"check_pad": "envs.pads:check_pad"},
    "games.emulator": {
        "HostedEmulator": "games.hosted:HostedEmulator",
        "open_emulator": "games.hosted:open_emulator",
        "generate_state": "games.states:generate_state",
    },
    "games.unseen": {"SWITCH": "games.catalog:PLAIN_VARIABLE"},
    "reports.window": {"WindowClosed": "envs.window:WindowClosed"},
}


def finder(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for one of those modules."""
    places = _MOVED[module.removeprefix("sonic_agents.")]

    def find(name: str) -> Any:
        if name not in places:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        new_module, _, new_name = places[name].partition(":")
        return getattr(importlib.import_module(f"sonic_agents.{new_module}"), new_name)

    return find
