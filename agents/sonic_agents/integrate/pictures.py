"""What two pictures show of a game: how far it has scrolled, and whether it is the same place."""

import cv2
import numpy as np

_MAX_SIDEWAYS, _MAX_VERTICAL = 16, 8  # Pixels between the two pictures.
_POINTS = 240
_LAYERS = 3
_LEAST_SHARE, _LEAST_POINTS = 0.1, 10  # Of the points, for a layer.
_BANDS, _LEAST_BANDS = 8, 3  # Sprites are narrower than this share of the screen. Scenery is not.
_KEPT_SHADES = 0.4
_BLOCK = 8  # Pixels.
_THUMBNAIL, _SHADES = (16, 14), 8
# Small whole numbers, so that a patch's code is exact in float32.
_PATCH = np.random.default_rng(0).integers(1, 1000, (3, 5)).astype(np.float32)
_SHIFTS = np.array(
    sorted(
        (
            (dy, dx)
            for dy in range(-_MAX_VERTICAL, _MAX_VERTICAL + 1)
            for dx in range(-_MAX_SIDEWAYS, _MAX_SIDEWAYS + 1)
        ),
        key=lambda shift: abs(shift[0]) + abs(shift[1]),  # Of tiles that repeat, the nearest wins.
    )
)


def scroll_between(before: np.ndarray, after: np.ndarray) -> int:
    """The pixels by which the camera has moved to the right.

    Distant scenery moves more slowly than the ground, so the fastest layer counts.
    """
    if before.shape != after.shape:
        return 0
    old, new = _grey(before), _grey(after)
    is_moving_edge = _edges(new) & (old != new)
    inner = is_moving_edge[_MAX_VERTICAL:-_MAX_VERTICAL, _MAX_SIDEWAYS:-_MAX_SIDEWAYS]
    points = np.argwhere(inner) + np.array([_MAX_VERTICAL, _MAX_SIDEWAYS])
    if len(points) < _LEAST_POINTS:
        return 0
    rows, columns = points[np.linspace(0, len(points) - 1, min(_POINTS, len(points)), dtype=int)].T
    old_codes, new_codes = (cv2.filter2D(grey, cv2.CV_32F, _PATCH) for grey in (old, new))
    width = old.shape[1]
    places = (rows * width + columns)[:, None] + _SHIFTS @ (width, 1)
    matches = old_codes.ravel()[places] == new_codes[rows, columns][:, None]
    fastest = 0
    for _ in range(_LAYERS):
        best = matches.sum(0).argmax()
        layer = matches[:, best].copy()
        if layer.sum() < max(_LEAST_POINTS, _LEAST_SHARE * len(rows)):
            break
        if len(set(columns[layer] * _BANDS // width)) >= _LEAST_BANDS:
            fastest = max(fastest, int(_SHIFTS[best, 1]), key=abs)
        matches[layer] = False
    return fastest


def likeness(first: np.ndarray, second: np.ndarray, later: np.ndarray | None = None) -> float:
    """The share of blocks whose edges two pictures have in common. A fade changes nothing.

    Empty blocks do not count. Nor do animated ones, which differ between `second` and `later`.
    """
    if first.shape != second.shape:
        return 0.0
    ours, theirs = _edges(_grey(first)), _edges(_grey(second))
    counts = _in_blocks(ours | theirs) > 0
    if later is not None and later.shape == second.shape:
        is_still = counts & ~_differ(theirs, _edges(_grey(later)))
        counts = is_still if is_still.sum() >= counts.sum() / 4 else counts
    return 1 - float(_differ(ours, theirs)[counts].mean()) if counts.any() else 1.0


def is_cut(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether most shades have changed, as in a fade or at another scene. Scrolling keeps them."""
    old, new = (
        np.bincount(_grey(each)[::4, ::4].ravel(), minlength=256) for each in (before, after)
    )
    return bool(np.minimum(old / old.sum(), new / new.sum()).sum() < _KEPT_SHADES)


def thumbnail(picture: np.ndarray) -> bytes:
    """It is the same for pictures that are much alike."""
    small = cv2.resize(_grey(picture), _THUMBNAIL, interpolation=cv2.INTER_AREA)
    return (small // (256 // _SHADES)).tobytes()


def _grey(picture: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def _edges(grey: np.ndarray) -> np.ndarray:
    edges: np.ndarray = grey != np.roll(grey, 1, axis=1)
    return edges


def _in_blocks(edges: np.ndarray) -> np.ndarray:
    rows, columns = (side // _BLOCK for side in edges.shape)
    whole = edges[: rows * _BLOCK, : columns * _BLOCK]
    counts: np.ndarray = whole.reshape(rows, _BLOCK, columns, _BLOCK).sum((1, 3))
    return counts


def _differ(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """For each block, whether most of the edges are in only one of the two."""
    return _in_blocks(ours ^ theirs) > _in_blocks(ours & theirs)
