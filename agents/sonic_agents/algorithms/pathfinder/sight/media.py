"""Where the hero has another body, as under water. Games show that by tinting him."""

import numpy as np

from sonic_agents.algorithms.pathfinder.extent import LEVEL_HEIGHT, height_gap
from sonic_agents.algorithms.pathfinder.sight.hero import Blob
from sonic_agents.algorithms.pathfinder.sight.pictures import COLOURS

_CORE = 6  # Pixels from his middle that are surely his.
_LESSONS, _USUAL = 60, 0.004  # Pictures that show his colours, and the least share of each.
_TINTED, _PLAIN = 0.35, 0.6  # The shares of his usual colours at which his medium changes.
_STEADY = 2  # Steps. A flash is shorter.
_BAND, _MOST_VOTES = 8, 6  # Pixels of height, and the lead that a medium can have there.


class Media:
    """Attributes:
    now: 0 where he was first seen, or 1.
    """

    def __init__(self) -> None:
        self.now, self._votes = 0, np.zeros(LEVEL_HEIGHT // _BAND, int)
        self._colours, self._is_usual = np.zeros(COLOURS), np.ones(COLOURS, bool)
        self._pictures = self._against = 0

    def see(self, picture: np.ndarray, blob: Blob, y: float) -> None:
        """`y` is the height of his middle in the level."""
        row, column = max(round(blob.row), _CORE), max(round(blob.column), _CORE)
        core = picture[row - _CORE : row + _CORE, column - _CORE : column + _CORE].ravel()
        self._pictures += 1
        if self._pictures <= _LESSONS:
            self._colours += np.bincount(core, minlength=COLOURS)
            self._is_usual = self._colours > _USUAL * self._colours.sum()
        usual = int(np.count_nonzero(self._is_usual[core])) / max(1, len(core))
        is_other = usual > _PLAIN if self.now else usual < _TINTED
        self._against = (self._against + 1) * is_other
        if self._against >= _STEADY:
            self.now, self._against = 1 - self.now, 0
        elif not is_other:
            band = int(y // _BAND) % len(self._votes)
            vote = self._votes[band] + (1 if self.now else -1)
            self._votes[band] = max(-_MOST_VOTES, min(vote, _MOST_VOTES))

    def tinted_from(self, top: int, heights: int, spacing: int) -> np.ndarray:
        """Whether so many heights are in the second medium. Water is level, so each is taken to be
        like the nearest at which he has been."""
        if self._votes.max() < _MOST_VOTES:
            return np.zeros(heights, bool)
        bands, known = (top + spacing * np.arange(heights)) // _BAND, np.flatnonzero(self._votes)
        gaps = height_gap((bands[:, None] - known) * float(_BAND), 0.0)
        is_tinted: np.ndarray = self._votes[known[gaps.argmin(1)]] > 0
        return is_tinted
