"""A window that shows a game at its own speed, and reads the keyboard as a pad."""

import os
import time
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from sonic_agents.errors import UserError
from sonic_agents.games.rules import FRAMES_PER_SECOND

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # It would greet on stdout.
import pygame

_KEYS = {
    "UP": (pygame.K_UP,),
    "DOWN": (pygame.K_DOWN,),
    "LEFT": (pygame.K_LEFT,),
    "RIGHT": (pygame.K_RIGHT,),
    "A": (pygame.K_z,),
    "B": (pygame.K_x, pygame.K_SPACE),
    "C": (pygame.K_c,),
    "X": (pygame.K_a,),
    "Y": (pygame.K_d,),
    "Z": (pygame.K_f,),
    "L": (pygame.K_q,),
    "R": (pygame.K_w,),
    "START": (pygame.K_RETURN,),
    "SELECT": (pygame.K_TAB,),
}
# The Atari's and the PC Engine's buttons.
_LIKE = {"BUTTON": "B", "II": "B", "I": "A", "III": "C", "RUN": "START", "RESET": "START"}
_SAVE_KEY = pygame.K_s


class WindowClosed(BaseException):
    """The person has closed the window. An agent's `except Exception` must not hide that."""


class Window:
    """As a context, it ends quietly when the window is closed or Escape is pressed.

    Attributes:
        wants_save: S was pressed while the last picture was shown.
    """

    def __init__(self, title: str, scale: int = 3) -> None:
        try:
            pygame.display.init()
            # With no display, SDL falls back on a driver that shows nothing.
            driver = pygame.display.get_driver()
            visible = driver not in ("offscreen", "dummy") or "SDL_VIDEODRIVER" in os.environ
        except pygame.error:
            visible = False
        if not visible:
            raise UserError("There is no display for a window. Write a video: sonic-agents record")
        pygame.display.set_caption(title)
        self._scale, self._next_frame_at = scale, 0.0
        self.wants_save = False

    def __enter__(self) -> "Window":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        self.close()
        return kind is WindowClosed

    def close(self) -> None:
        pygame.display.quit()

    def offer(self, picture: np.ndarray) -> bool:
        """Show the picture, unless the window has been closed. Returns whether it is still open."""
        if pygame.display.get_init():
            try:
                self.show(picture)
            except WindowClosed:
                self.close()
        return pygame.display.get_init()

    def show(self, picture: np.ndarray, draw: Callable[[np.ndarray], None] | None = None) -> None:
        """`draw` may add to the picture, once that has the window's size."""
        size = (picture.shape[1] * self._scale, picture.shape[0] * self._scale)
        screen = pygame.display.get_surface() or pygame.display.set_mode(size)
        shown = cv2.resize(picture, screen.get_size(), interpolation=cv2.INTER_NEAREST)
        if draw:
            draw(shown)
        screen.blit(pygame.image.frombuffer(shown.data, screen.get_size(), "RGB"), (0, 0))
        pygame.display.flip()
        # pygame's clock counts whole milliseconds, so it would outrun the sound by 4%.
        self._next_frame_at = max(self._next_frame_at + 1 / FRAMES_PER_SECOND, time.monotonic())
        time.sleep(max(0, self._next_frame_at - time.monotonic()))
        self.wants_save = False
        for event in pygame.event.get():
            self.wants_save |= event.type == pygame.KEYDOWN and event.key == _SAVE_KEY
            if event.type == pygame.QUIT or (
                event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE
            ):
                raise WindowClosed

    def pad(self, buttons: Sequence[str | None]) -> int:
        held = pygame.key.get_pressed()
        keys = map(_keys_of, buttons)
        return sum(any(held[key] for key in choices) << bit for bit, choices in enumerate(keys))

    def key_names(self, button: str | None) -> list[str]:
        """The keys that press a button."""
        return [pygame.key.name(key, use_compat=False) for key in _keys_of(button)]


def _keys_of(button: str | None) -> Sequence[int]:
    return _KEYS.get(_LIKE.get(button or "", button or ""), ())
