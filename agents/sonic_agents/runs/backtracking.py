"""In a game with no penalty, `backtracking: auto` and `true` are one setting, and compare so."""

from collections.abc import Iterable, Mapping
from typing import Any

from sonic_agents.games.catalog import Catalog

KEY = "env_params.backtracking"


def settled(settings: Mapping[str, Any], record: Mapping[str, Any]) -> dict[str, Any]:
    """With true for `auto`, if a run's or an evaluation's record says that they play alike."""
    scenarios = dict(record.get("scenarios", {})).values()
    is_alike = bool(scenarios) and not any(dict(s).get("has_penalty", True) for s in scenarios)
    return {**settings, KEY: True} if is_alike and settings.get(KEY) == "auto" else dict(settings)


def plays_alike(old: object, new: object, games: Iterable[str]) -> bool:
    """Whether one value is `auto` and the other true, and none of the games can tell them apart."""
    if (old, new) not in ((True, "auto"), ("auto", True)):
        return False
    found = map(Catalog().match, games)
    return all(game and not game.reward_kind().has_penalty for game in found)
