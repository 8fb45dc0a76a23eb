"""Whether a game is played as it was published, or with a ROM or with rules of the user's."""

import hashlib
import logging
from pathlib import Path
from typing import Any

from sonic_agents.games.catalog import Game
from sonic_agents.games.scenarios import scripts_of

logger = logging.getLogger(__name__)


def rule_files(game: Game, scenario: Path | None = None) -> list[Path]:
    """The files that define the reward and the ending: the scenario, its scripts, and data.json."""
    path, variables = scenario or game.scenario, game.file("data.json")
    assert variables is not None
    return [path, *scripts_of(path), variables]


def own_rule_files(game: Game) -> list[Path]:
    """Those of `rule_files` with which the user has changed a published game."""
    return [path for path in rule_files(game) if _is_changed(game, path)]


def describe_scenario(game: Game) -> dict[str, Any]:
    """For a run's or an evaluation's record."""
    files = rule_files(game)
    return {
        "name": files[0].name,
        "sha1": hashlib.sha1(b"".join(path.read_bytes() for path in files)).hexdigest(),
        **game.reward_kind()._asdict(),
        "own_files": [str(path) for path in own_rule_files(game)],
    }


def warn_of_changes(game: Game, scenario: str | None = None) -> None:
    """Say why the scores will not be the published game's, and which changes have no effect.

    A `scenario` that was asked for by name is no surprise, so it gets no warning.
    """
    if game.is_stand_in:
        warn_of_stand_in(game)
    if scenario is not None or not game.published:
        return
    if own := own_rule_files(game):
        logger.warning(
            "%s is played by your own rules (%s): its scores are not comparable with others.",
            *(game.name, ", ".join(map(str, own))),
        )
    used = rule_files(game)
    for folder in (folder for folder in game.folders if folder not in game.published):
        for path in (folder / "scenario.json", *sorted(folder.glob("*.lua"))):
            if path.is_file() and path not in used and _is_changed(game, path):
                logger.warning(
                    "%s is not used, because %s is played by %s. To change the reward, put a "
                    "contest.json beside it, with the scripts that it names.",
                    *(path, game.name, used[0]),
                )


def warn_of_stand_in(game: Game) -> None:
    logger.warning("The ROM for %s is a stand-in: its scores are not that game's.", game.name)


def _is_changed(game: Game, path: Path) -> bool:
    """A copy of a published file is no change, and nor is any file of the user's own game."""
    if not game.published or path.parent in game.published:
        return False
    original = Game(game.name, game.published).file(path.name)
    return original is None or original.read_bytes() != path.read_bytes()
