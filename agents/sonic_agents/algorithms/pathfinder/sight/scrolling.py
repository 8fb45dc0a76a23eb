"""How far the picture scrolls in a step, while nothing is yet known of the game.

Tiled ground fits several shifts, and each background has a shift of its own. The ground's is the
one that keeps pace with the reward.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled, lean
from sonic_agents.algorithms.pathfinder.sight.pictures import (
    CORNER,
    PATCH_SPAN,
    detail_at,
    patch_at,
    shows,
)

_ACROSS, _DOWN = 40, 28  # Pixels that anything may move in a step, each way.
_SHIFTS = np.arange(-_ACROSS, _ACROSS + 1)
_SPACING, _MOST_CORNERS = 3, 200  # Pixels between the places that are tried for a corner.
_FEWEST_VOTES, _FAIR_SHARE = 10, 0.1  # Corners that make a layer, and their share in scenery.
_AS_GOOD = 0.92  # Another shift may be a layer's true one, if it fits this share of its corners.
_BRISK = 3  # Pixels a step. A slower shift gives too rough a measure.
_SLACK = 1.5  # Pixels a step, by which the picture's speed may differ from the reward's.
_SAMPLING, _BAND, _FEWEST_BANDS = (
    7,
    24,
    5,
)  # Pixels between samples, and how widely edges must move.
_WORTHS = np.geomspace(0.02, 200, 500)
_RIVAL = 0.4  # A background may fit the rewards better than the ground, but not by more than this.
_BY_CHANCE = 3  # Steps that a wrong worth may fit.


class Motion(NamedTuple):
    """Shifts to the right, from one picture to the next."""

    layers: list[int]  # The one that fits best, for each part that has moved together.
    possible: list[int]  # All that a large part may have made.


def motion_between(before: np.ndarray, after: np.ndarray) -> Motion:
    corners = _changed_corners(before, after)
    fits = _fitting_shifts(before, after, corners[:: len(corners) // _MOST_CORNERS + 1])
    motion, least = Motion([], []), max(_FEWEST_VOTES, _FAIR_SHARE * len(fits))
    while (votes := fits.sum(0)).max() >= _FEWEST_VOTES:
        row, column = np.unravel_index(votes.argmax(), votes.shape)
        motion.layers.append(int(_SHIFTS[column]))
        members = fits[:, row, column]
        if members.sum() >= least:
            motion.possible.extend(_SHIFTS[fits[members].mean(0).max(0) >= _AS_GOOD].tolist())
        fits = fits[~members]
    return motion


def rough_pixel_worth(rewards: Sequence[float], motions: Sequence[Motion]) -> float | None:
    """The hero moves either as a sprite on a still picture, or as fast as the ground scrolls."""
    support = np.zeros(len(_WORTHS))
    repeats = Counter(round(reward, 2) for reward in rewards)
    for reward, motion in zip(rewards, motions, strict=True):
        speeds = abs(reward) / _WORTHS
        errors = np.abs(speeds[:, None] - np.abs([0, *motion.layers])).min(1)
        # At one speed, a wrong shift of tiled ground would fit every time.
        weight = repeats[round(reward, 2)] ** -0.5
        support += weight * np.maximum(0, 1 - errors / _SLACK) * (speeds >= _BRISK)
    if support.max() < 1:
        return None
    least = min(max(_RIVAL * support.max(), _BY_CHANCE), support.max())
    fastest = int(np.argmax(support >= least))  # Backgrounds are slower.
    is_near = (_WORTHS[fastest] <= _WORTHS) & (1.3 * _WORTHS[fastest] > _WORTHS)
    return float(_WORTHS[(support * is_near).argmax()])


def scroll_of(motion: Motion, speed: float) -> int:
    """How far right the camera has moved, in a step in which the hero moved by `speed`."""
    return -min([0, *motion.possible], key=lambda shift: abs(shift + speed))


@compiled
def drop_between(before: np.ndarray, after: np.ndarray, across: int) -> int:
    """How far down the camera has moved, while it moved about so far to the right.

    A background keeps its height, or nearly. So only level edges that have left their row count.
    """
    (height, width), moved = before.shape, 0
    votes = np.zeros((2 * _DOWN + 1, width // _BAND + 1))
    margin = abs(across) + 2
    for row in range(height - 2):
        for column in range(margin + row % _SAMPLING, width - margin, _SAMPLING):
            if before[row, column] == before[row + 1, column]:
                continue
            has_stayed = False
            for near in range(column - max(across, 0) - 1, column - min(across, 0) + 2):
                has_stayed |= _is_same_edge(before, row, column, after, row, near)
            if has_stayed:
                continue
            moved += 1
            for other in range(max(row - _DOWN, 0), min(row + _DOWN + 1, height - 2)):
                fits = False
                for near in range(column - across - 1, column - across + 2):
                    fits |= _is_same_edge(before, row, column, after, other, near)
                votes[row - other + _DOWN, column // _BAND] += fits
    totals = votes.sum(1)
    best = totals.argmax()
    is_wide = np.count_nonzero(votes[best] > _FEWEST_VOTES / 4) >= min(
        _FEWEST_BANDS, width // _BAND
    )
    return best - _DOWN if is_wide and totals[best] > moved / 2 else 0


@lean
def _is_same_edge(
    before: np.ndarray, row: int, column: int, after: np.ndarray, other: int, near: int
) -> bool:
    is_same = before[row, column] == after[other, near]
    is_same &= before[row + 1, column] == after[other + 1, near]
    return bool(is_same and before[row + 2, column] == after[other + 2, near])


@compiled
def _changed_corners(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """(corners, 2): the row and column of each."""
    height, width = before.shape
    corners, count = np.empty((before.size // _SPACING, 2), np.int64), 0
    for row in range(0, height - PATCH_SPAN, _SPACING):
        for column in range(row // _SPACING % _SPACING, width - PATCH_SPAN, _SPACING):
            is_corner = detail_at(before, row, column) == CORNER
            if is_corner and not shows(after, row, column, patch_at(before, row, column)):
                corners[count, 0], corners[count, 1] = row, column
                count += 1
    return corners[:count]


@compiled
def _fitting_shifts(before: np.ndarray, after: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """(corners, shifts down, shifts across)."""
    height, width = before.shape
    fits = np.zeros((len(corners), 2 * _DOWN + 1, 2 * _ACROSS + 1), np.bool_)
    for i in range(len(corners)):
        top, left = corners[i, 0] - _DOWN, corners[i, 1] - _ACROSS
        patch = patch_at(before, corners[i, 0], corners[i, 1])
        for row in range(max(top, 0), min(top + fits.shape[1], height - PATCH_SPAN)):
            for column in range(max(left, 0), min(left + fits.shape[2], width - PATCH_SPAN)):
                fits[i, row - top, column - left] = shows(after, row, column, patch)
    return fits
