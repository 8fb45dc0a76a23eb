"""A person playing a level in a window."""

from collections.abc import Callable
from contextlib import closing

from sonic_agents.envs.window import Window
from sonic_agents.games.catalog import Catalog, Level
from sonic_agents.games.hosted import open_emulator


def play_by_keyboard(
    window: Window, level: Level, episodes: float, on_score: Callable[[float], None]
) -> None:
    """A person acts on every frame, with no sticky buttons."""
    buttons, played = Catalog().game(level.game).console.buttons, 0
    with closing(open_emulator(level)) as emulator:
        while played < episodes:
            emulator.start(level)
            score, done = 0.0, False
            while not done:
                window.show(emulator.screen())
                reward, done = emulator.advance([window.pad(buttons)])
                score += reward
            on_score(score)
            played += 1
