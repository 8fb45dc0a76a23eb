"""How far the picture scrolls in a step, while nothing is yet known of the game.

Tiled ground fits several shifts, and each background has a shift of its own. The ground's is the
one that keeps pace with the reward.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled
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
_WORTHS = np.geomspace(0.02, 200, 500)
_RIVAL = 0.4  # A background may fit the rewards better than the ground, but not by more than this.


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
    fastest = int(np.argmax(support >= _RIVAL * support.max()))  # Backgrounds are slower.
    is_near = (_WORTHS[fastest] <= _WORTHS) & (1.3 * _WORTHS[fastest] > _WORTHS)
    return float(_WORTHS[(support * is_near).argmax()])


def scroll_of(motion: Motion, speed: float) -> int:
    """How far right the camera has moved, in a step in which the hero moved by `speed`."""
    return -min([0, *motion.possible], key=lambda shift: abs(shift + speed))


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
