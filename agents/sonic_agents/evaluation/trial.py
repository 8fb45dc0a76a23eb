"""One agent on one level with one seed, in a process of its own."""

import logging
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from sonic_agents import registry
from sonic_agents.contest.contestant import ContestantEnv, run_agent
from sonic_agents.contest.monitor import monitoring
from sonic_agents.contest.referee import Budget, Finished, Referee
from sonic_agents.envs.contest import ContestEnv
from sonic_agents.evaluation.maps import MAP_FILE
from sonic_agents.evaluation.scores import BEST_MOVIE, USED_FILES, record_replay
from sonic_agents.games.catalog import Level
from sonic_agents.games.movies import Movie
from sonic_agents.machine.files import FolderLock, write_whole
from sonic_agents.runs.file_log import FileLog

_STEPS_BETWEEN_LOOKS = 1000  # For files that the agent first uses as it plays.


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
        self._files = FileLog(agent, config, owns_process=True)
        self._config = registry.find_agent(agent).config.model_validate(config)

    def run(self, level: list[str], seconds: float, folder: str) -> str:
        notes = logging.StreamHandler()
        notes.setFormatter(logging.Formatter("warning: %(message)s"))
        logging.getLogger("sonic_agents").addHandler(notes)
        with closing(self._files), closing(FolderLock(Path(folder))) as lock:
            return self._play(Level(*level), seconds, lock)

    def _play(self, level: Level, seconds: float, lock: FolderLock) -> str:
        params = self._config.env_params
        game = ContestEnv(level, params.max_episode_steps)
        referee = Referee(game, Budget(params.budget, seconds), self._config.train_params.seed)
        best = BestEpisode(game)

        def folder() -> Path:
            return lock.locate(quietly=True)  # The evaluator tells of a rename.

        def note_files() -> None:
            """On disk, the note outlasts an agent that has to be killed."""
            if (used := self._files.fingerprint()).made_by:
                write_whole(folder() / USED_FILES, used.model_dump_json())

        def on_step() -> None:
            self._steps.fill(referee.steps)
            if referee.steps % _STEPS_BETWEEN_LOOKS == 1:
                note_files()

        note_files()
        with (
            ContestantEnv(referee, params.max_episode_steps) as env,
            monitoring(referee, folder(), on_step, best.offer, lock),
        ):
            ending = run_agent(self._agent, self._config, env, f"on {level}")
        note_files()
        if drawing := env.attachments.get(MAP_FILE):
            write_whole(folder() / MAP_FILE, drawing)
        if best.movie:
            best.movie.write_bk2(folder() / BEST_MOVIE)
            record_replay(folder(), best.score, best.movie.plain_score())
        return ending
