"""What `watch` presents of each frame: its picture, its overlay and its sound."""

from functools import partial

import numpy as np

from sonic_agents.envs.window import Window
from sonic_agents.games.catalog import Level
from sonic_agents.video.overlay import Overlay
from sonic_agents.video.speaker import Speaker


class Presenter:
    def __init__(self, window: Window, level: Level, overlay: bool, sound: bool) -> None:
        self._window = window
        self._overlay = Overlay(level) if overlay else None
        self._speaker = Speaker() if sound else None

    def present(self, picture: np.ndarray, sound: np.ndarray, score: float, pad: int) -> None:
        if self._speaker:
            self._speaker.play(sound)
        draw = partial(self._overlay.draw, score=score, pad=pad) if self._overlay else None
        self._window.show(picture, draw)

    def close(self) -> None:
        if self._speaker:
            self._speaker.close()
