"""A game's sound, played as the game runs."""

import logging

import numpy as np

from sonic_agents.envs.window import pygame
from sonic_agents.games.rules import FRAMES_PER_SECOND

logger = logging.getLogger(__name__)

_CHUNK_FRAMES = 4  # Shorter chunks would run out between two frames, and crackle.
_MAX_WAITING_FRAMES = 15


class Speaker:
    """It opens the sound device at the first sound, so a silent game never needs one."""

    def __init__(self) -> None:
        self._waiting: list[np.ndarray] = []
        self._channel: pygame.mixer.Channel | None = None
        self._has_no_device = False

    def play(self, samples: np.ndarray) -> None:
        """Add one frame's sound, as `Emulator.sound` gives it."""
        if self._has_no_device or not (self._channel or samples.any()):
            return
        self._waiting = [*self._waiting[-_MAX_WAITING_FRAMES:], samples]
        if len(self._waiting) < _CHUNK_FRAMES:
            return
        if (channel := self._channel or self._open()) and channel.get_queue() is None:
            channel.queue(pygame.mixer.Sound(buffer=np.concatenate(self._waiting).tobytes()))
            self._waiting = []

    def close(self) -> None:
        pygame.mixer.quit()

    def _open(self) -> pygame.mixer.Channel | None:
        rate = round(FRAMES_PER_SECOND * np.mean([len(samples) for samples in self._waiting]))
        try:
            pygame.mixer.init(rate, size=-16, channels=2, allowedchanges=0)
            self._channel = pygame.mixer.Channel(0)
        except pygame.error as error:
            logger.info("Playing without sound: %s", error)
            self._has_no_device = True
        return self._channel
