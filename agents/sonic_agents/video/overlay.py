"""The strip along the bottom of a video: the level, the score, the progress and the buttons."""

import cv2
import numpy as np

from sonic_agents.games.catalog import Catalog, Level
from sonic_agents.games.rules import FULL_WIDTH_REWARD

_WHITE, _DIM, _LIT = (255, 255, 255), (110, 110, 110), (255, 205, 40)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
# In pixels of a picture that is 320 wide. The strip grows with the picture.
_WIDTH, _HEIGHT, _BAR, _MARGIN = 320, 18, 2, 4
_ARROWS = {"LEFT": (-1, 0), "UP": (0, -1), "DOWN": (0, 1), "RIGHT": (1, 0)}
_TRIANGLE = np.array([(4, 0), (-3, -4), (-3, 4)])  # It points to the right.


class Overlay:
    """`title` is the level's name unless another is given."""

    def __init__(self, level: Level, title: str | None = None) -> None:
        game = Catalog().game(level.game)
        self._title, self._buttons = title or level.state, game.console.buttons
        self._has_goal = game.has_goal

    def draw(self, picture: np.ndarray, score: float, pad: int) -> None:
        """Draw on `picture`, which already has the size that it will be shown at."""
        unit = picture.shape[1] / _WIDTH
        strip = picture[-round(_HEIGHT * unit) :]
        strip //= 4
        held = [name for bit, name in enumerate(self._buttons) if name and pad >> bit & 1]
        self._write(strip, self._title, _MARGIN, 126, _WHITE)
        self._write(strip, f"score {score:,.0f}", 134, 68, _WHITE)
        if self._has_goal:  # The score is then the distance.
            progress = min(max(score / FULL_WIDTH_REWARD, 0), 1)
            strip[: round(_BAR * unit)] = _DIM
            strip[: round(_BAR * unit), : round(progress * strip.shape[1])] = _LIT
            self._write(strip, f"{int(100 * progress + 0.05)}%", 204, 30, _WHITE)
        for number, (name, (x, y)) in enumerate(_ARROWS.items()):
            corners = _TRIANGLE @ [(x, y), (-y, x)] + (244 + 11 * number, 10)
            ink = _LIT if name in held else _DIM
            cv2.fillConvexPoly(strip, (corners * unit).round().astype(np.int32), ink)
        self._write(strip, " ".join(name for name in held if name not in _ARROWS), 287, 30, _LIT)

    def _write(
        self, strip: np.ndarray, text: str, x: int, room: int, ink: tuple[int, int, int]
    ) -> None:
        """Text that is too long for its room is made smaller."""
        unit = strip.shape[1] / _WIDTH
        length = cv2.getTextSize(text, _FONT, 1, 1)[0][0]
        size = unit * min(0.35, room / max(length, 1))
        cv2.putText(
            strip, text, (round(x * unit), round(14 * unit)), _FONT, size, ink, 1, cv2.LINE_AA
        )
