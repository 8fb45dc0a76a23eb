"""A person playing a level in a window."""

import itertools
import logging
from collections.abc import Callable
from contextlib import closing

from sonic_agents.envs.window import Window
from sonic_agents.errors import RunError
from sonic_agents.games.catalog import POWER_ON, Catalog, Level
from sonic_agents.games.hosted import open_emulator
from sonic_agents.games.movies import Movie
from sonic_agents.games.store import put_state

logger = logging.getLogger(__name__)


def play_by_keyboard(
    window: Window,
    level: Level,
    episodes: float,
    on_score: Callable[[float], None],
    on_movie: Callable[[Movie], None] = lambda _: None,
) -> None:
    """A person acts on every frame, with no sticky buttons.

    `on_movie` is given each episode in which a button was pressed, even one that was cut short.
    """
    played = 0
    while played < episodes:
        # A title screen needs START, which the contest's filter drops.
        is_filtered = Catalog().game(level.game).has_goal and level.state != POWER_ON
        pads: list[int] = []
        try:
            score = _play_episode(window, level, is_filtered, pads)
        finally:
            if any(pads):
                on_movie(Movie(level, pads, None if is_filtered else b""))
        on_score(score)
        played += 1


def _play_episode(window: Window, level: Level, is_filtered: bool, pads: list[int]) -> float:
    """From power-on it never ends, since a title screen's variables may look like a lost game."""
    buttons, score, done = Catalog().game(level.game).console.buttons, 0.0, False
    with closing(open_emulator(level, filtered=is_filtered, plain=True)) as emulator:
        while not done or level.state == POWER_ON:
            window.show(emulator.screen())
            if window.wants_save:
                _save_start(level, emulator.console_state())
            pads.append(window.pad(buttons))
            reward, done = emulator.advance(pads[-1:])
            score += reward
    return score


def _save_start(level: Level, state: bytes) -> None:
    game = Catalog().game(level.game)
    stem = "" if level.state == POWER_ON else f"{level.state.partition('.Saved')[0]}."
    names = (f"{stem}Saved{number}" for number in itertools.count(1))
    name = next(name for name in names if not game.match_state(name))
    try:
        logger.info("Saved as --state %s, in %s", name, put_state(game.name, name, state))
    except RunError as error:  # That is no reason to end the game.
        logger.warning("%s", error)
