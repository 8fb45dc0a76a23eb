"""The episodes that a report shows."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sonic_agents.config.layers import Source
from sonic_agents.config.sections import Config
from sonic_agents.errors import UserError
from sonic_agents.evaluation.scores import BEST_MOVIE, ScoreFolder
from sonic_agents.games.catalog import Level
from sonic_agents.games.level_lists import read_levels
from sonic_agents.games.movies import Movie, read_bk2
from sonic_agents.machine.files import require_inside
from sonic_agents.reports.folders import COLUMNS
from sonic_agents.reports.groups import Group
from sonic_agents.reports.statistics import level_scores
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.logs import read_log
from sonic_agents.runs.resolving import read_trusted, resolve
from sonic_agents.video.filming import film, write_movie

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
        try:
            if (path := ScoreFolder(row.folder).trial_file(level, row.seed, BEST_MOVIE)).is_file():
                caption = f"{group.name}: {level.state}, best episode, {row.score:,.0f}"
                videos.append(Video(caption, _encode(read_bk2(path))))
        except UserError as error:
            logger.warning("No video of %s: %s", group.name, error)
    return videos


def last_part(episodes: pd.DataFrame) -> pd.DataFrame:
    """The episodes of the last quarter of each seed's steps, which say what it has learnt."""
    return episodes[episodes.steps >= 0.75 * episodes.groupby("seed").steps.transform("max")]


def best_levels(folder: RunFolder, count: int) -> list[Level]:
    """A run's levels, from its highest mean score late in training. Any with no score come last."""
    episodes = pd.DataFrame(read_log(folder.path, "episodes").rows, columns=COLUMNS).assign(seed=0)
    means = level_scores(last_part(episodes)).sort_values(ascending=False, kind="stable")
    levels = [Level(*pair) for pair in means.index[:count]]
    if len(levels) < count:
        levels = list(dict.fromkeys([*levels, *read_levels(folder.levels)]))
    return levels[:count]


def chosen_config(folder: RunFolder, allowed: Sequence[str] = ()) -> Config:
    """For playing a run's best checkpoint, or else its last. The user's code must be `allowed`."""
    checkpoint = require_inside(folder.chosen, folder.path)
    weights = {"train_params": {"weights_path": [str(checkpoint)], "device": "cpu"}}
    sources = [read_trusted(folder, allowed), Source("report", weights)]
    return resolve(folder.read_provenance()["agent"], sources)


def played_by_checkpoint(group: Group, count: int, allowed: Sequence[str] = ()) -> list[Video]:
    """One episode of the first run's checkpoint on each of its `count` best levels.

    If that needs code of the user's that is not `allowed`, the run's own video stands in.
    """
    folder, videos = RunFolder(group.folders[0]), []
    agent, filmed = folder.read_provenance()["agent"], folder.path / "video.mp4"
    try:
        for level in best_levels(folder, count):
            config = chosen_config(folder, allowed)
            caption = f"{group.name}: {level.state}, played by the {folder.chosen.stem} checkpoint"
            videos.append(Video(caption, _encode(film(agent, config, level))))
    except UserError as error:
        if not videos and filmed.is_file() and not filmed.is_symlink():
            return [Video(f"{group.name}: as filmed when training ended", filmed.read_bytes())]
        logger.warning("No video of %s: %s", group.name, error)
    return videos


def _encode(movie: Movie) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "video.mp4"
        write_movie(movie._replace(pads=movie.pads[:MAX_FRAMES]), path, scale=1, overlay=True)
        return path.read_bytes()
