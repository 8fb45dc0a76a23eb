"""Patches of the level, remembered with their places across episodes.

Each square of the level holds one patch. It is *confirmed* once it has been seen in its place from
other places of the camera, which does not happen to a background, a score or a sprite. Tiles
repeat, so a new patch is trusted as far as others of the same look have been confirmed.
"""

from typing import NamedTuple

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import lean
from sonic_agents.algorithms.pathfinder.extent import LEVEL_HEIGHT
from sonic_agents.algorithms.pathfinder.sight.pictures import (
    CODES,
    CORNER,
    PATCH,
    PATCH_SPAN,
    PATCH_STRIDE,
    PLAIN,
    code_at,
    copy_patch,
    detail_at,
    patch_at,
    shows,
)
from sonic_agents.algorithms.pathfinder.sight.scenery import BLANK

SQUARE = 16  # Pixels.
CONFIRMED, _STRONGEST = 3, 8  # A patch's strength gains 1 when it is seen, and loses 2 when not.
_MOVED = 3  # Pixels. From the same place, a background is where it was too.
_SCROLLED = 16  # Pixels. Had the camera followed a background so far, the reward would have told.
_CANDIDATES = 6  # Places in a square that are tried for a new patch.
_STRIPES_MERIT, _TEXTURE_MERIT = 0.5, 0.15  # Beside a distinct corner's.
_STRIPES_LIFE = 4  # Updates, after which their square is searched for a corner again.
_TILE, _REPEAT_RANGE = 8, 64  # Pixels. A texture repeats after whole tiles, within this range.
_HUNCH = 2  # The weight, in patches, of what its colours say of a look.
_LENIENCY, _CREDIT = 1.5, 10  # An outline's trust beside their record, and that record at first.
_STAYED, _LEFT = 0, 1
_OUTLINES, LOOKS = CODES, CODES + 1

_LANDMARK = np.dtype(
    [
        ("patch", np.uint8, (PATCH, PATCH)),
        ("look", np.int32),  # The patch's code.
        *[(name, np.int32) for name in ("camera_x", "camera_y")],  # When it was last seen.
        ("born", np.int32),  # The step at which it was first seen.
        *[(name, np.int8) for name in ("across", "down", "strength", "detail")],
        ("repeats", np.bool_),
    ]
)


class Landmarks(NamedTuple):
    squares: np.ndarray  # (columns, rows). A place beyond them wraps around.
    looks: np.ndarray  # For each look: how often such a patch has stayed in its place, and left it.
    fixed_chances: np.ndarray  # For each colour, of belonging to the level.


def new_squares(width: int, height: int) -> np.ndarray:
    return np.zeros((width // SQUARE, height // SQUARE), _LANDMARK)


def drop_blanked(squares: np.ndarray, palette: np.ndarray) -> None:
    """Those with a colour that pictures no longer have."""
    planted = np.nonzero(squares["strength"])
    patches = squares["patch"][planted]
    squares["strength"][planted] *= (palette[patches] == patches).all((1, 2))


@lean
def trust_in(landmarks: Landmarks, look: int, patch: np.ndarray, detail: int) -> float:
    """The chance that a patch is fixed in the level. A new look is judged by its colours."""
    total, count = 0.0, 0
    for i in range(PATCH):
        for colour in (patch[i, i], patch[i, PATCH - 1 - i]):
            if colour != BLANK:
                total, count = total + landmarks.fixed_chances[colour], count + 1
    hunch = total / count if count else 0.5
    if _is_outline(patch, detail):
        stayed, left = landmarks.looks[_OUTLINES]
        hunch = min(hunch, _LENIENCY * (stayed + _CREDIT) / (stayed + left + _CREDIT))
    stayed, left = landmarks.looks[look]
    return (stayed + _HUNCH * hunch) / (stayed + left + _HUNCH)


@lean
def _is_outline(patch: np.ndarray, detail: int) -> bool:
    """A background may share the level's colours, but then it has them among its own. So the
    corners that have a background's colour also share one record."""
    blanks = 0
    for down in range(PATCH):
        for across in range(PATCH):
            blanks += patch[down, across] == BLANK
    return blanks > 0 and detail == CORNER


@lean
def _note_fate(landmarks: Landmarks, landmark: np.recarray, fate: int) -> None:
    landmarks.looks[landmark.look, fate] += 1
    if _is_outline(landmark.patch, landmark.detail):
        landmarks.looks[_OUTLINES, fate] += 1


@lean
def update_landmarks(
    landmarks: Landmarks, picture: np.ndarray, x: int, y: int, now: int, is_sure: bool
) -> None:
    """Take in a picture whose top left is at (x, y). A guess does not weaken a confirmed patch."""
    (height, width), (columns, rows) = picture.shape, landmarks.squares.shape
    for column in range(x // SQUARE + 1, (x + width - PATCH_SPAN) // SQUARE):
        for row in range(y // SQUARE + 1, (y + height - PATCH_SPAN) // SQUARE):
            landmark = landmarks.squares[column % columns, row % rows]
            top, left = row * SQUARE - y, column * SQUARE - x
            if landmark.strength:
                is_corner, is_new = landmark.detail == CORNER, landmark.strength < CONFIRMED
                has_moved = abs(y - landmark.camera_y) % LEVEL_HEIGHT >= _MOVED
                if is_corner:
                    stayed, left_ = landmarks.looks[landmark.look]
                    has_moved = (has_moved and stayed > left_) or abs(
                        x - landmark.camera_x
                    ) >= _SCROLLED
                if not shows(picture, top + landmark.down, left + landmark.across, landmark.patch):
                    if is_new and is_sure:
                        _note_fate(landmarks, landmark, _LEFT)
                    landmark.strength = max(0, landmark.strength - 2 * (is_new or is_sure))
                elif has_moved and (is_sure or is_corner):
                    if is_new:
                        _note_fate(landmarks, landmark, _STAYED)
                    landmark.strength = min(landmark.strength + 1, _STRONGEST)
                    landmark.camera_x, landmark.camera_y = x, y
                elif is_new and not is_corner and (now + column) % _STRIPES_LIFE == 0:
                    landmark.strength = 0
            if not landmark.strength:
                _choose_patch(landmarks, landmark, picture, top, left, now + 5 * column + 3 * row)
                landmark.camera_x, landmark.camera_y, landmark.born = x, y, now


@lean
def _choose_patch(
    landmarks: Landmarks, landmark: np.recarray, picture: np.ndarray, top: int, left: int, turn: int
) -> None:
    """`turn` varies the places that are tried, from square to square and from step to step."""
    best = 0.0
    for candidate in range(_CANDIDATES):
        down = (turn + candidate * SQUARE // _CANDIDATES) % SQUARE
        across = (7 * turn + 5 * candidate) % SQUARE
        row, column = top + down, left + across
        detail = detail_at(picture, row, column)
        if detail == PLAIN:
            continue
        look = code_at(picture, row, column, PATCH, PATCH_STRIDE)
        patch = patch_at(picture, row, column)
        merit = trust_in(landmarks, look, patch, detail) * (
            1.0 if detail == CORNER else _STRIPES_MERIT
        )
        repeats = merit > best and _repeats(picture, row, column)
        merit *= _TEXTURE_MERIT if repeats else 1.0
        if merit > best:
            best, landmark.strength, landmark.detail, landmark.look = merit, 1, detail, look
            landmark.down, landmark.across, landmark.repeats = down, across, repeats
            copy_patch(patch, landmark.patch)


@lean
def _repeats(picture: np.ndarray, row: int, column: int) -> bool:
    """Whether it is of a texture, or of the side of one, and so tells little of the height."""
    for beside in (column, column - PATCH_SPAN, column + PATCH_SPAN):
        if 0 <= beside < picture.shape[1] - PATCH_SPAN and detail_at(picture, row, beside) != PLAIN:
            patch = patch_at(picture, row, beside)
            for other in range(row - _REPEAT_RANGE, row + _REPEAT_RANGE + 1, _TILE):
                is_inside = other != row and 0 <= other < len(picture) - PATCH_SPAN
                if is_inside and shows(picture, other, beside, patch):
                    return True
    return False
