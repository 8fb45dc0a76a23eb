"""Recording an agent's episode, and writing it as MP4, GIF or .bk2."""

import itertools
import logging
import subprocess
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import cv2
import imageio_ffmpeg
import numpy as np

from sonic_agents import registry
from sonic_agents.config.sections import Config
from sonic_agents.contest.contestant import ContestantEnv, run_agent
from sonic_agents.contest.referee import Budget, Finished, Referee
from sonic_agents.contest.trial import BestEpisode
from sonic_agents.envs.contest import ContestEnv
from sonic_agents.errors import UserError
from sonic_agents.files import replacing
from sonic_agents.games.catalog import Level
from sonic_agents.games.movies import Movie
from sonic_agents.games.rules import FRAMES_PER_SECOND

logger = logging.getLogger(__name__)

# By suffix: frames of the game for each of the video, the default scale, and ffmpeg's options.
_VIDEOS = {
    ".mp4": (
        1,
        2,
        "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -c:v libx264 -preset veryfast "
        "-pix_fmt yuv420p -movflags +faststart -f mp4",
    ),
    # A GIF counts in hundredths of a second, so 20 frames a second is exact where 30 is not.
    ".gif": (3, 1, "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none -f gif"),
}


def perform(agent: str, config: Config, referee: Referee) -> None:
    """Have the agent play without learning, unless learning the level is all that it does."""
    if registry.find_agent(agent).episodes_to_show == 1:
        config = config.changed("train_params", frozen=True)
    with ContestantEnv(referee, config.env_params.max_episode_steps) as env:
        run_agent(agent, config, env)


def film(agent: str, config: Config, level: Level, episodes: int = 1) -> Movie:
    """The best of some episodes."""
    game = ContestEnv(level, config.env_params.max_episode_steps)
    referee = Referee(game, Budget(episodes=episodes), config.train_params.seed)
    best = BestEpisode(game)

    def offer(episode: Finished) -> None:
        if registry.find_agent(agent).episodes_to_show > 1:
            logger.info("Episode %d of %d: %.0f", referee.episodes, episodes, episode.score)
        best.offer(episode)

    referee.on_episode = offer
    perform(agent, config, referee)
    if best.movie is None:
        raise UserError(f"{agent} returned before it finished an episode.")
    return best.movie


def check_output(path: Path) -> None:
    if path.suffix.lower() not in (*_VIDEOS, ".bk2") or path.is_dir():
        raise UserError(f"Cannot record to {path}: name a file that ends in .mp4, .gif or .bk2.")


def write_movie(movie: Movie, path: Path, scale: int | None = None) -> float:
    """Write the format that the suffix names, and return the movie's score."""
    check_output(path)
    score = 0.0

    def pictures() -> Iterator[np.ndarray]:
        nonlocal score
        for picture, score in movie.frames():  # noqa: B007
            yield picture

    if path.suffix.lower() == ".bk2":
        movie.write_bk2(path)
        deque(pictures(), maxlen=0)
    else:
        every, default_scale, options = _VIDEOS[path.suffix.lower()]
        shown = itertools.islice(pictures(), 0, None, every)
        _encode(shown, path, FRAMES_PER_SECOND // every, scale or default_scale, options)
    return score


def _encode(
    pictures: Iterator[np.ndarray], path: Path, rate: int, scale: int, options: str
) -> None:
    first = next(pictures)
    size = (first.shape[1] * scale, first.shape[0] * scale)
    source = f"-v error -y -f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {rate} -i -"
    with replacing(path) as partial:
        partial.touch()
        command = [
            imageio_ffmpeg.get_ffmpeg_exe(),
            *source.split(),
            *options.split(),
            f"file:{partial}",
        ]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as ffmpeg:
            assert ffmpeg.stdin is not None
            with suppress(BrokenPipeError):
                for picture in itertools.chain([first], pictures):
                    ffmpeg.stdin.write(
                        cv2.resize(picture, size, interpolation=cv2.INTER_NEAREST).data
                    )
            complaint = ffmpeg.communicate()[1].decode(errors="replace").strip()
        if ffmpeg.returncode:
            raise OSError(f"ffmpeg failed: {complaint[-300:]}")
