"""Finding the place at which a picture shows the landmarks best."""

from typing import NamedTuple

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import compiled, lean
from sonic_agents.algorithms.pathfinder.sight.landmarks import (
    CONFIRMED,
    SQUARE,
    Landmarks,
    trust_in,
)
from sonic_agents.algorithms.pathfinder.sight.pictures import (
    CORNER,
    PATCH,
    PATCH_SPAN,
    copy_patch,
    shows,
)

_ENOUGH, DISTINCT, PLENTY = 0.5, 4.0, 8.0  # Landmarks, each counted by its trust.
# Shares of the landmarks in view: that end a search, that overrule the hero, and that make a match.
_PERFECT, _CLEAR, _FAIR = 0.9, 0.75, 0.4
_MOST_SOUGHT, _LEAST_TRUST = 40, 0.05
_MISS = 0.3  # What a distinct landmark takes from a fit if it is not seen. Seen, it adds 1.
_TEXTURE = 8.0  # What all those that repeat add together.
_HOPELESS = 7  # A place that shows none of the first so many landmarks is dropped.
_STRAY_ACROSS, _STRAY_DOWN = 0.03, 0.04  # What each pixel from the expected place takes away.
_SURPRISING = 24  # Pixels of height, by which that has doubled.
_MOST_STRAY = 6.0  # However wrong the guess was, a texture that fits only once must win.

_SOUGHT = np.dtype(
    [
        ("patch", np.uint8, (PATCH, PATCH)),
        *[(name, np.int32) for name in ("x", "y")],
        ("trust", np.float32),
        *[(name, np.bool_) for name in ("repeats", "is_corner")],
    ]
)


class Match(NamedTuple):
    score: float
    seen: float  # The landmarks that the picture shows,
    in_view: float  # those that it should,
    distinct: float  # and those seen that are no texture, and so fix its height.
    x: int
    y: int
    corners: int = 0  # Those seen that fix its x too.

    @property
    def is_fair(self) -> bool:
        return self.seen >= max(_ENOUGH, _FAIR * self.in_view)

    @property
    def is_clear(self) -> bool:
        return self.seen >= max(PLENTY, _CLEAR * self.in_view)


class Search(NamedTuple):
    """Around the place where the picture is expected, so many pixels each way."""

    x: int
    y: int
    columns: int
    rows: int
    last_y: int  # It is tried first.


def best_match(
    landmarks: Landmarks, picture: np.ndarray, search: Search, born_before: int
) -> Match:
    return Match(*_search(landmarks, picture, *search, born_before))


@compiled
def _search(
    landmarks: Landmarks,
    picture: np.ndarray,
    x: int,
    y: int,
    columns: int,
    rows: int,
    last_y: int,
    born_before: int,
) -> tuple[float, float, float, float, int, int, int]:
    height, width = picture.shape
    box = x, y - rows // 4, x + width, y + height + rows // 4
    sought = _landmarks_in(landmarks, box, born_before)
    score, seen, in_view, distinct, x, y = _best_place(sought, picture, x, y, last_y, columns, rows)
    corners = _compare(sought[sought["is_corner"]], picture, x, y)[1]
    return score, seen, in_view, distinct, x, y, round(corners)


@compiled
def _landmarks_in(
    landmarks: Landmarks, box: tuple[int, int, int, int], born_before: int
) -> np.ndarray:
    """The most trusted of those within (left, top, right, bottom)."""
    (left, top, right, bottom), shape = box, landmarks.squares.shape
    columns = range(left // SQUARE, right // SQUARE + 1)
    rows = range(top // SQUARE, bottom // SQUARE + 1)
    found, count = np.empty(len(columns) * len(rows), _SOUGHT), 0
    ranks = np.empty(len(found))
    for column in columns:
        for row in rows:
            landmark, trust = landmarks.squares[column % shape[0], row % shape[1]], 1.0
            if not landmark.strength or landmark.born >= born_before:
                continue
            if landmark.strength < CONFIRMED:
                trust = trust_in(landmarks, landmark.look, landmark.patch, landmark.detail) ** 2
            if trust > _LEAST_TRUST:
                sought = found[count]
                sought.x, sought.y = column * SQUARE + landmark.across, row * SQUARE + landmark.down
                sought.trust, sought.repeats = trust, landmark.repeats
                sought.is_corner = landmark.detail == CORNER
                copy_patch(landmark.patch, sought.patch)
                # A little noise spreads those that are chosen over the picture.
                ranks[count] = trust * ((column * 7 + row * 13) % 17 / 200 - 1)
                count += 1
    # Every third is of a texture, if there is one, so that a search can soon drop a wrong place.
    ranked = np.argsort(ranks[:count])
    repeats = found["repeats"][ranked]
    turns = np.where(repeats, 2.0 * np.cumsum(repeats) - 2, np.cumsum(~repeats) - 0.5)
    return found[ranked[np.argsort(turns)[:_MOST_SOUGHT]]]


@lean
def _best_place(
    sought: np.ndarray, picture: np.ndarray, x: int, y: int, last_y: int, margin: int, rows: int
) -> tuple[float, float, float, float, int, int]:
    """The heights are tried outward from `y`, after that of the last picture."""
    best = -np.inf, 0.0, float(len(sought)), 0.0, x, y
    for turn in range(-1, 2 * rows + 1 if len(sought) else -1):
        top = last_y if turn < 0 else y + (turn + 1) // 2 * (1 if turn % 2 else -1)
        if abs(top - y) > 2 * rows:
            continue
        is_beyond_doubt = False
        for left in range(x - margin, x + margin + 1):
            fit, seen, in_view, distinct = _compare(sought, picture, left, top)
            surprise = abs(top - y) * (1 + abs(top - y) / _SURPRISING) * _STRAY_DOWN
            score = fit - _STRAY_ACROSS * abs(left - x) - surprise / (1 + surprise / _MOST_STRAY)
            if seen and score > best[0]:
                best = score, seen, in_view, distinct, left, top
                is_beyond_doubt = distinct >= DISTINCT and seen >= _PERFECT * in_view
        if is_beyond_doubt:
            break
    return best


@lean
def _compare(
    sought: np.ndarray, picture: np.ndarray, x: int, y: int
) -> tuple[float, float, float, float]:
    """The fit, and the weights of the landmarks that are seen, in view, and seen and distinct.

    A texture fits wherever it repeats, so only the share of it that is seen counts, not how much.
    """
    distinct = missed = texture = texture_in_view = 0.0
    tried = 0
    for landmark in sought:
        row, column = landmark.y - y, landmark.x - x
        if 0 <= row < picture.shape[0] - PATCH_SPAN and 0 <= column < picture.shape[1] - PATCH_SPAN:
            tried += 1
            is_seen = shows(picture, row, column, landmark.patch)
            weight = landmark.trust if is_seen else landmark.trust**2
            if landmark.repeats:
                texture, texture_in_view = texture + weight * is_seen, texture_in_view + weight
            else:
                distinct, missed = distinct + weight * is_seen, missed + weight * (not is_seen)
            if tried >= _HOPELESS and not distinct + texture:
                break
    fit = distinct - _MISS * missed + _TEXTURE * texture / (texture_in_view + 1)
    return fit, distinct + texture, distinct + missed + texture_in_view, distinct
