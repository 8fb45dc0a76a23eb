"""One agent on one level with one seed, in a process of its own."""

from pathlib import Path
from typing import Any

import numpy as np

from sonic_agents import registry
from sonic_agents.contest.contestant import ContestantEnv, run_agent
from sonic_agents.contest.maps import MAP_FILE
from sonic_agents.contest.monitor import monitoring
from sonic_agents.contest.referee import Budget, Finished, Referee
from sonic_agents.contest.scores import BEST_MOVIE, record_replay
from sonic_agents.envs.contest import ContestEnv
from sonic_agents.files import write_whole
from sonic_agents.games.catalog import Level
from sonic_agents.games.movies import Movie


class BestEpisode:
    """Give `offer` each episode as it ends, and `movie` is the first with the best score."""

    def __init__(self, game: ContestEnv) -> None:
        self.movie: Movie | None = None
        self._game, self.score = game, 0.0

    def offer(self, episode: Finished) -> None:
        if self.movie is None or episode.score > self.score:
            self.movie, self.score = Movie(self._game.level, self._game.pads), episode.score


class Trial:
    """Keeps its step count in `memory`, where the evaluator reads it."""

    def __init__(self, memory: np.ndarray, agent: str, config: dict[str, Any]) -> None:
        self._steps, self._agent = memory.view(np.int64), agent
        self._config = registry.load(registry.find_agent(agent).config).model_validate(config)

    def run(self, level: list[str], seconds: float, folder: str) -> str:
        params = self._config.env_params
        game = ContestEnv(Level(*level), params.max_episode_steps)
        referee = Referee(game, Budget(params.budget, seconds), self._config.train_params.seed)
        best = BestEpisode(game)
        with (
            ContestantEnv(referee, params.max_episode_steps) as env,
            monitoring(referee, Path(folder), lambda: self._steps.fill(referee.steps), best.offer),
        ):
            ending = run_agent(self._agent, self._config, env)
        if drawing := env.attachments.get(MAP_FILE):
            write_whole(Path(folder) / MAP_FILE, drawing)
        if best.movie:
            best.movie.write_bk2(Path(folder) / BEST_MOVIE)
            record_replay(Path(folder), best.score, best.movie.plain_score())
        return ending
