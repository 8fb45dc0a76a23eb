"""The `options` of an environment's `reset`."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

from sonic_agents.errors import ArgumentError, UserError, suggestion
from sonic_agents.games.catalog import Catalog, Level


def checked_options(options: object, current: Level, also: Sequence[str] = ()) -> dict[str, Any]:
    """With `level` as a `Level` on the console of `current`. `also` names the other options."""
    if not isinstance(options, Mapping | None):
        raise ArgumentError(f"options should be a dictionary, not {reprlib.repr(options)}.")
    given = dict(options or {})
    for key in (key for key in given if key not in ("level", *also)):
        hint = suggestion(str(key), ["level"])
        raise ArgumentError(f"reset has no option {reprlib.repr(key)}. {hint}")
    if "level" in given:
        given["level"] = _level(given["level"], current)
    return given


def _level(value: object, current: Level) -> Level:
    if isinstance(value, Level):
        return value  # It came from the catalogue, which is too slow to read for each episode.
    pair = value.split("/") if isinstance(value, str) else value
    match pair:
        case [str(state)] if isinstance(value, str):
            return _find(current.game, state, current.game)
        case [str(game), str(state)]:
            return _find(game, state, current.game)
    raise ArgumentError(
        f"The option level should be (game, state) or 'game/state', not {reprlib.repr(value)}."
    )


def _find(name: str, state: str, current: str) -> Level:
    catalog = Catalog()
    try:
        game, console = catalog.game(name), catalog.game(current).console.name
        level = game.level(state)
    except UserError as error:
        raise ArgumentError(str(error)) from None
    if game.console.name != console:
        raise ArgumentError(f"{game.name} is not for this environment's console, the {console}.")
    return level
