"""Movies as routes: points along them at which an episode can start, as plain data."""

import logging
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Level
from sonic_agents.games.emulator import Emulator, SavedGame
from sonic_agents.games.hosted import HostedEmulator, open_emulator
from sonic_agents.games.recordings import Recording

logger = logging.getLogger(__name__)

_POINT_FRAMES = 32
_POINTS_PER_SAVE = 4  # The others are reached by playing the movie on from a save state.


class Moment(NamedTuple):
    """A place to start from: a saved game, and at least one more frame, which draws the picture."""

    saved: SavedGame
    pads: Sequence[int]
    score: float
    best: float  # The episode's highest score so far.


def make_routes(recordings: Sequence[Recording]) -> list[dict[str, Any]]:
    """Each has its `level`, `pads`, `saves`, and `points`, which are (score, best score)."""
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


def moment_at(routes: Sequence[Mapping[str, Any]], point: int) -> Moment:
    """`point` counts through all the routes."""
    for route in routes:
        if point < len(route["points"]):
            break
        point -= len(route["points"])
    save = point // _POINTS_PER_SAVE
    pads = route["pads"][save * _POINTS_PER_SAVE * _POINT_FRAMES : (point + 1) * _POINT_FRAMES]
    shortcuts, *parts = route["saves"][save]
    unpacked = (zlib.decompress(b64decode(part)) for part in parts)
    return Moment(
        SavedGame(Level(*route["level"]), shortcuts, *unpacked), pads, *route["points"][point]
    )


def _follow(
    emulator: Emulator | HostedEmulator, recording: Recording
) -> tuple[dict[str, Any], float]:
    level, pads, _ = recording.movie
    emulator.start(level)
    saves, points, score, best = [], [], 0.0, 0.0
    for number, first in enumerate(range(0, len(pads), _POINT_FRAMES)):
        if number % _POINTS_PER_SAVE == 0:
            _, shortcuts, *parts = emulator.save()
            saves.append([shortcuts, *(b64encode(zlib.compress(p, 1)).decode() for p in parts)])
        reward, done = emulator.advance(pads[first : first + _POINT_FRAMES], draw=False)
        score, best = score + reward, max(best, score + reward)
        if done:
            break
        points.append((score, best))
    return {"level": level, "pads": list(pads), "saves": saves, "points": points}, score
