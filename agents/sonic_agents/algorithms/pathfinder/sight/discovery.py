"""Finding the hero by what he does: he is the sprite that moves as the reward says.

A pixel's *lead* is how far it is to the right of the place that the reward gives. The hero's
details keep one lead. Those of the scenery, an icon, an enemy or a companion do not.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled
from sonic_agents.algorithms.pathfinder.sight.pictures import CODES, code_at

_DETAIL = 3  # Pixels each way.
_LEAD_RANGE = 40  # Pixels. A sprite turns round, and the picture lags behind the reward.
_FEWEST_PICTURES, _SHORTEST_WAY = 3, 24  # In which, and over how many pixels, a detail must follow.
_FEWEST_DETAILS = 8  # In a picture that shows the hero.
_SPRITE = 16  # Pixels from a sprite's middle to its edge.
_RIVAL = 0.3  # A sprite with this share of the most details may be the hero.
_CREEP = 4  # Pixels a step that a far background may move, while it seems to follow the hero.
_LIVELY = 0.3  # The share of his details that are neither still nor creeping, at the least.

_FOLLOWER = np.dtype(
    [(name, np.int32) for name in ("count", "moved", "pictures", "last_picture")]
    + [(name, np.float32) for name in ("least_lead", "most_lead", "least_x", "most_x")]
)

Sighting = tuple[int, float, float]  # A picture's index, and the hero's row and column in it.


def find_follower(
    pictures: Sequence[np.ndarray],
    xs: np.ndarray,
    camera_xs: np.ndarray,
    lead: float | None = None,
) -> list[Sighting]:
    """Where the hero is in those pictures that show him. `lead` is his, if it is known."""
    details = np.zeros(CODES, _FOLLOWER)
    for number, picture in enumerate(pictures):
        _note_details(details, picture, number + 1, xs[number], camera_xs[number])
    leads = (details["least_lead"] + details["most_lead"]) / 2
    follows = (
        (details["pictures"] >= _FEWEST_PICTURES)
        & (details["most_lead"] - details["least_lead"] <= _LEAD_RANGE)
        & (details["most_x"] - details["least_x"] >= _SHORTEST_WAY)
    )
    # The edges of a status display change with the scenery behind it, but its own pixels never do.
    # Nor may the hero's, on a flat run. So where his lead can tell the two apart, it alone does.
    is_fixed = (np.array(pictures) == pictures[0]).all(0) & (lead is None)
    for before, picture in pairwise(pictures):
        _note_moves(details, follows, before, picture, is_fixed)
    follows &= details["moved"] > _LIVELY * details["count"]
    if not follows.any():
        return []
    if lead is None:
        # A companion who keeps his distance is behind the hero.
        places, totals = _density(leads[follows], details["pictures"][follows] ** 2)
        is_peak = np.r_[totals[:-1] > totals[1:], True] & np.r_[True, totals[1:] >= totals[:-1]]
        lead = places[is_peak & (totals > _RIVAL * totals.max())].max()
    follows &= np.abs(leads - lead) <= _SPRITE
    sightings = []
    for number, picture in enumerate(pictures):
        rows, columns = np.nonzero(_marked(picture, follows))
        if len(rows) >= _FEWEST_DETAILS:
            places, totals = _density(rows, np.ones(len(rows)))
            near = np.abs(rows - places[totals.argmax()]) <= _SPRITE
            if near.sum() >= _FEWEST_DETAILS:
                sightings.append((number, rows[near].mean(), float(np.median(columns[near]))))
    return sightings


def _density(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each whole number near the values, and the weight in a sprite-sized range around it."""
    least = values.min()
    totals = np.bincount((values - least).astype(int), weights)
    tent = _SPRITE + 1 - np.abs(np.arange(-_SPRITE, _SPRITE + 1))
    totals = np.convolve(totals, tent)
    return least - _SPRITE + np.arange(len(totals)), totals


@compiled
def _note_details(
    details: np.ndarray, picture: np.ndarray, number: int, x: float, camera_x: float
) -> None:
    for row in range(picture.shape[0] - _DETAIL):
        for column in range(picture.shape[1] - _DETAIL):
            code, lead = code_at(picture, row, column, _DETAIL), camera_x + column - x
            detail = details[code]
            if not detail.count:
                detail.least_lead = detail.most_lead = lead
                detail.least_x = detail.most_x = x
            detail.count += 1
            detail.pictures += detail.last_picture != number
            detail.last_picture = number
            detail.least_lead = min(detail.least_lead, lead)
            detail.most_lead = max(detail.most_lead, lead)
            detail.least_x, detail.most_x = min(detail.least_x, x), max(detail.most_x, x)


@compiled
def _note_moves(
    details: np.ndarray,
    follows: np.ndarray,
    before: np.ndarray,
    picture: np.ndarray,
    is_fixed: np.ndarray,
) -> None:
    width = picture.shape[1] - _DETAIL
    for row in range(picture.shape[0] - _DETAIL):
        for column in range(width):
            code = code_at(picture, row, column, _DETAIL)
            if follows[code]:
                has_moved = not is_fixed[row : row + _DETAIL, column : column + _DETAIL].any()
                for near in range(max(0, column - _CREEP), min(width, column + _CREEP + 1)):
                    has_moved &= code != code_at(before, row, near, _DETAIL)
                details[code].moved += has_moved


@compiled
def _marked(picture: np.ndarray, codes: np.ndarray) -> np.ndarray:
    marked = np.zeros(picture.shape, np.bool_)
    for row in range(picture.shape[0] - _DETAIL):
        for column in range(picture.shape[1] - _DETAIL):
            marked[row, column] = codes[code_at(picture, row, column, _DETAIL)]
    return marked
