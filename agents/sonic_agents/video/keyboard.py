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
from sonic_agents.video.presenter import Presenter

logger = logging.getLogger(__name__)

_GAMES_WITH_SONICS_MOVES = ("Sonic", "Dasher", "Looper")
_SPIN_DASH = {
    "SonicTheHedgehog-Genesis": "",
    "Looper-Genesis": " In some zones, Down with Space charges a spin dash.",
}


def play_by_keyboard(
    window: Window,
    level: Level,
    episodes: float,
    on_score: Callable[[float], None],
    on_movie: Callable[[Movie], None] = lambda _: None,
    presenter: Presenter | None = None,
) -> None:
    """A person acts on every frame, with no sticky buttons.

    `on_movie` is given each episode in which a button was pressed, even one that was cut short.
    """
    presenter = presenter or Presenter(window, level, overlay=False, sound=False)
    played, is_filtered = 0, _is_filtered(level)
    while played < episodes:
        pads: list[int] = []
        try:
            score = _play_episode(window, presenter, level, pads)
        finally:
            if any(pads):
                on_movie(Movie(level, pads, None if is_filtered else b""))
        on_score(score)
        played += 1


def describe_controls(window: Window, level: Level) -> str:
    """The keys for this game's pad, and for the games that we know, what they do."""
    game = Catalog().game(level.game)
    if game.name.startswith(_GAMES_WITH_SONICS_MOVES) and _is_filtered(level):
        keys = "The arrows move, Space jumps and Down rolls."
        keys += _SPIN_DASH.get(game.name, " Down with Space charges a spin dash.")
    else:
        buttons = sorted(filter(None, set(game.console.buttons) - {"UP", "DOWN", "LEFT", "RIGHT"}))
        named = (f"{b}: {' or '.join(names)}" for b in buttons if (names := window.key_names(b)))
        keys = f"The arrows are the direction pad. The buttons' keys are {', '.join(named)}."
    return f"{keys} S saves this moment as a new start, and Escape quits."


def _is_filtered(level: Level) -> bool:
    """A title screen needs START, which the contest's filter drops."""
    return Catalog().game(level.game).has_goal and level.state != POWER_ON


def _play_episode(window: Window, presenter: Presenter, level: Level, pads: list[int]) -> float:
    """From power-on it never ends, since a title screen's variables may look like a lost game."""
    buttons, score, done = Catalog().game(level.game).console.buttons, 0.0, False
    with closing(open_emulator(level, filtered=_is_filtered(level), plain=True)) as emulator:
        while not done or level.state == POWER_ON:
            presenter.present(emulator.screen(), emulator.sound(), score, pads[-1] if pads else 0)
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
