"""The levels that a sweep trains on, and the held-out ones that it ranks on."""

import logging
from collections.abc import Sequence

from sonic_agents import registry
from sonic_agents.config.layers import Source
from sonic_agents.config.sections import Config
from sonic_agents.config.values import Layer
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Level
from sonic_agents.games.importing import require_levels
from sonic_agents.games.level_lists import kept_for_scoring, read_levels
from sonic_agents.runs.resolving import resolve

logger = logging.getLogger(__name__)

_PRACTICE_LISTS = ("practice_tune.csv", "practice_holdout.csv")


def choose_levels(agent: str, sources: Sequence[Source]) -> tuple[list[Source], list[Level]]:
    """The layers that every combination shares, and the levels to rank on."""
    defaults: Layer = {"log": {"video": False}}
    config = resolve(agent, sources, with_checkpoint=False, purpose="unchecked")
    is_given = any("game_states" in each.values.get("env_params", ()) for each in sources)
    games, held_out = config.env_params.game_states, config.log.eval_games
    if not (trains := registry.find_agent(agent).trains):
        sources = _for_scoring_only(agent, sources)
    if config.needs_movies and not games:
        held_out = held_out or _PRACTICE_LISTS[1]
    elif not held_out and not is_given:
        games, held_out = _PRACTICE_LISTS
        defaults["env_params"] = {"game_states": games}
    elif not held_out and not trains:
        held_out = games
    elif not held_out:
        if {level.game for level in read_levels(str(games))} != {"Dasher-Genesis"}:
            raise UserError("Give --eval-games LIST: held-out levels to rank the settings on.")
        held_out = "practice_generated.csv"
    elif not is_given and games == "practice_train.csv":
        defaults["env_params"] = {"game_states": _PRACTICE_LISTS[0]}
    logger.info("Ranking on %s.", held_out)
    levels = read_levels(str(held_out))
    require_levels(levels)
    if any(map(kept_for_scoring(), levels)):
        logger.warning("This sweep tunes on validation levels, so their scores will flatter it.")
    return [Source("sweep", defaults, "stored"), *sources], levels


def _for_scoring_only(agent: str, sources: Sequence[Source]) -> list[Source]:
    """`--eval-games` is the sweep's own flag here, and no setting of the agent's."""
    flags = {source.name for source in sources}
    if "--steps" in flags:
        raise UserError(f"{agent} does not train. For its steps on a level, give --eval-steps.")
    if {"--games", "--eval-games"} <= flags:
        raise UserError(
            f"{agent} does not train, so give only --eval-games: the levels to rank on."
        )
    return [
        source._replace(role="stored") if "eval_games" in source.values.get("log", ()) else source
        for source in sources
    ]


def training_levels(config: Config) -> set[Level]:
    """Those of its list, and of its movies."""
    listed = config.env_params.game_states
    levels = set(read_levels(listed)) if listed else set()
    if not config.movies or (config.needs_movies and listed):
        return levels
    from sonic_agents.games.recordings import read_recordings  # It loads the emulator.

    return levels | {each.movie.level for each in read_recordings(config.movies)}
