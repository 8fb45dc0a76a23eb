"""The episodes that a report shows."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sonic_agents.config.layers import Source
from sonic_agents.contest.scores import BEST_MOVIE, ScoreFolder
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Level
from sonic_agents.games.level_lists import read_levels
from sonic_agents.games.movies import Movie, read_bk2
from sonic_agents.reports.filming import film, write_movie
from sonic_agents.reports.folders import Group
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.resolving import read_trusted, resolve

logger = logging.getLogger(__name__)

MAX_FRAMES = 60 * 60  # A minute, as an agent that is stuck may stand for five.


class Video(NamedTuple):
    caption: str
    mp4: bytes


def best_episodes(group: Group, count: int) -> list[Video]:
    """An evaluation's best episode on each of its `count` best levels."""
    best = group.episodes.sort_values("score", ascending=False, kind="stable")
    videos = []
    for row in best.drop_duplicates(["game", "state"]).head(count).itertuples():
        level = Level(row.game, row.state)
        paths = (ScoreFolder(f).trial_dir(level, row.seed) / BEST_MOVIE for f in group.folders)
        try:
            if path := next(filter(Path.is_file, paths), None):
                caption = f"{group.name}: {level.state}, best episode, {row.score:,.0f}"
                videos.append(Video(caption, _encode(read_bk2(path))))
        except UserError as error:
            logger.warning("No video of %s: %s", group.name, error)
    return videos


def last_checkpoint(group: Group, count: int, allowed: Sequence[str] = ()) -> list[Video]:
    """One episode of the first run's last checkpoint on each of its first `count` levels.

    If that needs code of the user's that is not `allowed`, the run's own video stands in.
    """
    folder, videos = RunFolder(group.folders[0]), []
    agent, filmed = folder.read_provenance()["agent"], folder.path / "video.mp4"
    weights = {"train_params": {"weights_path": [str(folder.last)], "device": "cpu"}}
    try:
        for level in list(dict.fromkeys(read_levels(folder.levels)))[:count]:
            config = resolve(agent, [read_trusted(folder, allowed), Source("report", weights)])
            caption = f"{group.name}: {level.state}, last checkpoint"
            videos.append(Video(caption, _encode(film(agent, config, level))))
    except UserError as error:
        if not videos and filmed.is_file():
            return [Video(f"{group.name}: as filmed when training ended", filmed.read_bytes())]
        logger.warning("No video of %s: %s", group.name, error)
    return videos


def _encode(movie: Movie) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "video.mp4"
        write_movie(movie._replace(pads=movie.pads[:MAX_FRAMES]), path, scale=1)
        return path.read_bytes()
