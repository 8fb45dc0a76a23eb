"""Movies as routes: points along them at which an episode can start, as plain data."""

import logging
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Level
from sonic_agents.games.emulator import Emulator, SavedGame
from sonic_agents.games.hosted import HostedEmulator, open_emulator
from sonic_agents.games.recordings import Recording

logger = logging.getLogger(__name__)

_PART_FRAMES, _PARTS = 8, 4  # A point has several moments, which share one rate of failure.
_POINT_FRAMES = _PART_FRAMES * _PARTS
_POINTS_PER_SAVE = 4  # The others are reached by playing the movie on from a save state.


class Moment(NamedTuple):
    """A place to start from: a saved game, and at least one more frame, which draws the picture."""

    saved: SavedGame
    pads: Sequence[int]
    score: float
    best: float  # The episode's highest score so far.


def make_routes(recordings: Sequence[Recording]) -> list[dict[str, Any]]:
    """Each has its `level`, `pads`, `saves`, and `points`, with each part's (score, best score)."""
    routes = []
    with closing(open_emulator(recordings[0].movie.level)) as emulator:
        for recording in recordings:
            route, score = _follow(emulator, recording)
            if abs(score - recording.score) < 1e-3:
                routes.append(route)
            else:
                logger.warning(
                    "Skipping %s: it does not play the same from the start of %s.",
                    *(recording.path, recording.movie.level.state),
                )
    if not any(route["points"] for route in routes):
        raise UserError("train_params.routes: none of the movies can be used as a route.")
    return routes


def moment_at(routes: Sequence[Mapping[str, Any]], point: int, rng: np.random.Generator) -> Moment:
    """`point` counts through all the routes."""
    for route in routes:
        if point < len(route["points"]):
            break
        point -= len(route["points"])
    save, part = point // _POINTS_PER_SAVE, int(rng.integers(_PARTS))
    last = point * _POINT_FRAMES + (part + 1) * _PART_FRAMES
    pads = route["pads"][save * _POINTS_PER_SAVE * _POINT_FRAMES : last]
    shortcuts, *data = route["saves"][save]
    unpacked = (zlib.decompress(b64decode(each)) for each in data)
    return Moment(
        SavedGame(Level(*route["level"]), shortcuts, *unpacked), pads, *route["points"][point][part]
    )


def _follow(
    emulator: Emulator | HostedEmulator, recording: Recording
) -> tuple[dict[str, Any], float]:
    level, pads, _ = recording.movie
    emulator.start(level)
    saves, parts, score, best = [], [], 0.0, 0.0
    for number, first in enumerate(range(0, len(pads), _PART_FRAMES)):
        if number % (_POINTS_PER_SAVE * _PARTS) == 0:
            _, shortcuts, *data = emulator.save()
            saves.append([shortcuts, *(b64encode(zlib.compress(p, 1)).decode() for p in data)])
        reward, done = emulator.advance(pads[first : first + _PART_FRAMES], draw=False)
        score, best = score + reward, max(best, score + reward)
        if done:
            break
        parts.append((score, best))
    points = [parts[n : n + _PARTS] for n in range(0, len(parts) - _PARTS + 1, _PARTS)]
    return {"level": level, "pads": list(pads), "saves": saves, "points": points}, score
