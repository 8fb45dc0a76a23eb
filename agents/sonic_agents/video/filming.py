"""Recording an agent's episode, and writing it as MP4, GIF or .bk2."""

import logging
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from sonic_agents import registry
from sonic_agents.config.sections import Config
from sonic_agents.contest.contestant import ContestantEnv, run_agent
from sonic_agents.contest.referee import Budget, Finished, Referee
from sonic_agents.envs.contest import ContestEnv
from sonic_agents.errors import UserError
from sonic_agents.evaluation.trial import BestEpisode
from sonic_agents.games.catalog import Level
from sonic_agents.games.movies import Movie
from sonic_agents.games.recordings import level_of
from sonic_agents.video.encoding import VIDEO_FORMATS, encode
from sonic_agents.video.overlay import Overlay

logger = logging.getLogger(__name__)


def perform(agent: str, config: Config, referee: Referee) -> None:
    """Have the agent play without learning, unless learning the level is all that it does."""
    if registry.find_agent(agent).episodes_to_show == 1:
        config = config.changed("train_params", frozen=True)
    with ContestantEnv(referee, config.env_params.max_episode_steps) as env:
        run_agent(agent, config, env)


def film(
    agent: str,
    config: Config,
    level: Level,
    episodes: int = 1,
    on_score: Callable[[float], None] = lambda _: None,
) -> Movie:
    """The best of some episodes. `on_score` is given the score of each."""
    game = ContestEnv(level, config.env_params.max_episode_steps)
    referee = Referee(game, Budget(episodes=episodes), config.train_params.seed)
    best = BestEpisode(game)

    def offer(episode: Finished) -> None:
        if episodes > 1:
            logger.info("Episode %d of %d: %.0f", referee.episodes, episodes, episode.score)
        on_score(episode.score)
        best.offer(episode)

    referee.on_episode = offer
    perform(agent, config, referee)
    if best.movie is None:
        raise UserError(f"{agent} returned before an episode ended.")
    return best.movie


def check_output(path: Path) -> None:
    if path.suffix.lower() not in (*VIDEO_FORMATS, ".bk2") or path.is_dir():
        raise UserError(f"Cannot record to {path}: name a file that ends in .mp4, .gif or .bk2.")


def write_movie(
    movie: Movie, path: Path, scale: int | None = None, overlay: bool = False, comment: str = ""
) -> float:
    """Write the format that the suffix names, and return the movie's score.

    The file holds `comment`, which is up to 255 characters of ASCII.
    """
    check_output(path)
    if path.suffix.lower() == ".bk2":
        movie.write_bk2(path, comment)
        return deque(movie.frames(), maxlen=1)[0][1]
    kind, score, strip = VIDEO_FORMATS[path.suffix.lower()], 0.0, None
    if overlay:
        level = level_of(movie)
        strip = Overlay(movie.level, level.state if level else movie.level.game)

    def pictures() -> Iterator[np.ndarray]:
        nonlocal score
        size = None  # The first picture's. A game may change its video mode.
        for number, (picture, score) in enumerate(movie.frames()):
            if number % kind.every == 0:
                size = size or np.multiply(picture.shape[1::-1], scale or kind.scale).tolist()
                shown = cv2.resize(picture, size, interpolation=cv2.INTER_NEAREST)
                if strip:
                    strip.draw(shown, score, movie.pads[number - 1] if number else 0)
                yield shown

    encode(path, pictures(), movie.sounds(), comment)
    return score
