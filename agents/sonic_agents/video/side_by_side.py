"""Several episodes in one video, each in a tile of its own."""

import itertools
import math
from collections.abc import Generator, Mapping
from contextlib import ExitStack, closing
from pathlib import Path

import cv2
import numpy as np

from sonic_agents.games.movies import Movie
from sonic_agents.video.encoding import VIDEO_FORMATS, encode
from sonic_agents.video.overlay import Overlay

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_TITLE_WIDTH = 400  # A tile so wide has its title at the font's own size.
_ENDED = 0.5  # The brightness of a tile whose episode is over.


def write_side_by_side(
    movies: Mapping[str, Movie], path: Path, scale: int | None = None, overlay: bool = False
) -> dict[str, float]:
    """A silent video, whose tiles are half the size of a single film. Returns each one's score."""
    kind, scores = VIDEO_FORMATS[path.suffix.lower()], dict.fromkeys(movies, 0.0)

    def tiles(title: str, movie: Movie) -> Generator[np.ndarray, None, None]:
        strip, size = Overlay(movie.level) if overlay else None, None
        with closing(movie.frames()) as frames:
            for number, (picture, scores[title]) in enumerate(frames):
                if number % kind.every == 0:
                    size = size or [n * (scale or kind.scale) // 2 for n in picture.shape[1::-1]]
                    tile = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
                    if strip:
                        strip.draw(tile, scores[title], movie.pads[number - 1] if number else 0)
                    yield _with_title(tile, title)
        yield from itertools.repeat((tile * _ENDED).astype(np.uint8))

    def pictures() -> Generator[np.ndarray, None, None]:
        longest = max(len(movie.pads) for movie in movies.values())
        with ExitStack() as stack:
            each = [stack.enter_context(closing(tiles(*pair))) for pair in movies.items()]
            for _ in range(longest // kind.every + 2):  # With one in which all have ended.
                yield _grid([next(one) for one in each])

    with closing(pictures()) as grids:
        encode(path, grids, iter(()))
    return scores


def _with_title(tile: np.ndarray, title: str) -> np.ndarray:
    size = tile.shape[1] / _TITLE_WIDTH
    (width, height), below = cv2.getTextSize(title, _FONT, size, 1)
    tile[: height + below + 3, : width + 6] //= 4
    cv2.putText(tile, title, (3, height + 2), _FONT, size, (255, 255, 255), 1, cv2.LINE_AA)
    tile[-1], tile[:, -1] = 0, 0
    return tile


def _grid(tiles: list[np.ndarray]) -> np.ndarray:
    columns = math.ceil(math.sqrt(len(tiles)))
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % columns)
    return np.vstack([np.hstack(tiles[at : at + columns]) for at in range(0, len(tiles), columns)])
