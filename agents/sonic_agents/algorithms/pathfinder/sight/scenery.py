"""Which colours belong to the level, and which to a background or a sprite."""

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled, lean
from sonic_agents.algorithms.pathfinder.sight.pictures import COLOURS

BLANK = 0  # The colour that stands for all those that are not the level's.
_STAYED, _LEFT = 0, 1
_SPACING = 9  # Pixels between samples.
_MOVED, _SLACK = 4, 3  # Pixels. In a shorter move, a background keeps pace with the level.
_BESIDE = 13  # Pixels, and no whole number of tiles.
_PEAK = 1.2  # By which the true shift fits better than a wrong one.
_PROOF = 3  # Samples by which some colour must have kept its place more often than not.
_LOOSE, _FIXED = 0.3, 0.5  # Chances below which a colour is blanked, and above which it is back.
_AT_FIRST, _HUNCH = 0.45, 20  # A new colour's chance, and its weight in samples.
_MEMORY = 2000  # Samples of a colour.


class Scenery:
    """Attributes:
    chances: for each colour, that a pixel of it is fixed in the level.
    palette: each colour, or BLANK in its place.
    """

    def __init__(self) -> None:
        self._counts, self._turn = np.zeros((COLOURS, 2)), 0
        self.chances, self.palette = np.full(COLOURS, _AT_FIRST), np.arange(COLOURS, dtype=np.uint8)

    def blanked(self, picture: np.ndarray) -> np.ndarray:
        """The level's outline is then the same, whatever is behind it."""
        return _repainted(picture, self.palette)

    def learn(self, before: np.ndarray, after: np.ndarray, across: int, down: int) -> bool:
        """From two pictures between which the level has moved about so far. Returns whether a
        colour has been blanked.

        It finds the exact shift by itself, and learns nothing from one that no colour has made.
        After a wrong guess it would otherwise blank the level, and could never recover.
        """
        if max(abs(across), abs(down)) < _MOVED:
            return False
        self._turn += 1
        slack = min(max(abs(across) // _MOVED, across != 0), _SLACK)
        tallies = np.zeros((2 * slack + 1, COLOURS, 2))
        for tally, shift in zip(tallies, range(across - slack, across + slack + 1), strict=True):
            _count(tally, before, after, shift, down, self._turn)
        stayed = tallies[..., _STAYED].sum(1) / (tallies.sum((1, 2)) + 1)
        tally = tallies[stayed.argmax()]
        has_peak = not slack or down or stayed.max() > _PEAK * stayed.min()
        if has_peak and (tally[:, _STAYED] - tally[:, _LEFT]).max() >= _PROOF:
            self._counts += tally
        return _judge(self._counts, self.chances, self.palette)


@compiled
def _repainted(picture: np.ndarray, palette: np.ndarray) -> np.ndarray:
    painted = np.empty_like(picture)
    for row in range(picture.shape[0]):
        for column in range(picture.shape[1]):
            painted[row, column] = palette[picture[row, column]]
    return painted


@lean
def _count(
    counts: np.ndarray, before: np.ndarray, after: np.ndarray, across: int, down: int, turn: int
) -> None:
    height, width = before.shape
    for row in range(max(0, down) + turn % _SPACING, min(height, height + down), _SPACING):
        first = max(0, across) + (turn // _SPACING + row) % _SPACING
        for column in range(first, min(width, width + across), _SPACING):
            colour = before[row, column]
            # Within a patch of one colour, the level and a background cannot be told apart.
            if before[row - down, column - across] != colour:
                has_stayed = after[row - down, column - across] == colour
                # A background's commonest colour often fits by chance, and then beside it too.
                fits_anyway = after[row - down, (column - across + _BESIDE) % width] == colour
                if not has_stayed:
                    counts[colour, _LEFT] += 1 + fits_anyway
                elif not fits_anyway:
                    counts[colour, _STAYED] += 1


@lean
def _judge(counts: np.ndarray, chances: np.ndarray, palette: np.ndarray) -> bool:
    has_blanked = False
    for colour in range(len(counts)):
        total = counts[colour, _STAYED] + counts[colour, _LEFT]
        chances[colour] = (counts[colour, _STAYED] + _HUNCH * _AT_FIRST) / (total + _HUNCH)
        for outcome in (_STAYED, _LEFT):
            counts[colour, outcome] *= _MEMORY / max(total, _MEMORY)
        if chances[colour] < _LOOSE and palette[colour] != BLANK:
            palette[colour], has_blanked = BLANK, True
        elif chances[colour] > _FIXED:
            palette[colour] = colour
    return has_blanked
