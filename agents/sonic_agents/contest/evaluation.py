"""The contest's protocol on a list of levels, in parallel."""

import hashlib
import inspect
import logging
import math
import select
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sonic_agents import registry
from sonic_agents.contest.contestant import RETURNED_EARLY
from sonic_agents.contest.monitor import read_scores
from sonic_agents.contest.scores import Score, ScoreFolder, mean_of
from sonic_agents.envs.rules import MAX_EPISODE_STEPS
from sonic_agents.errors import RunError, UserError
from sonic_agents.files import FolderLock
from sonic_agents.games.catalog import Level, child_environment
from sonic_agents.games.importing import require_roms
from sonic_agents.processes import START_SECONDS, Child, ChildError
from sonic_agents.runs import provenance
from sonic_agents.runs.config import Config

logger = logging.getLogger(__name__)

# These say where to look or how fast to go, and do not change what a score means.
_INCIDENTAL_KEYS = ("seed", "device", "weights_path", "game_states", "socket_dir", "max_steps")


@dataclass(frozen=True)
class Evaluation:
    """Each level is played once for each of `seeds` seeds, counted up from the config's."""

    agent: str
    config: Config
    levels: Sequence[Level]
    seeds: int = 1
    seconds: float = math.inf

    @property
    def trials(self) -> list[tuple[Level, int]]:
        first = self.config.train_params.seed
        seeds = range(first, first + self.seeds)
        return [(level, seed) for level in dict.fromkeys(self.levels) for seed in seeds]

    def terms(self) -> dict[str, Any]:
        """All that must be the same for two scores to stand in one table."""
        sections = self.config.model_dump(mode="json", exclude={"log"})
        return {
            "agent": self.agent,
            "source": _own_source(self.agent),
            "agent_params": sections.pop("agent_params", None),
            "checkpoints": [_digest(path) for path in self.config.train_params.checkpoints],
            "seconds": self.seconds if self.seconds < math.inf else None,
            **{
                f"{section}.{key}": value
                for section, keys in sections.items()
                for key, value in keys.items()
                if key not in _INCIDENTAL_KEYS
            },
        }


def _own_source(agent: str) -> str | None:
    """The digest of a user's module, so that scores from before an edit never pass as new."""
    if agent in registry.AGENTS:
        return None
    module = inspect.getmodule(registry.load(registry.find_agent(agent).play))
    path = getattr(module, "__file__", None)
    return _digest(Path(path)) if path else None


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else str(path)


class _Job:
    def __init__(self, evaluation: Evaluation, level: Level, seed: int, folder: Path) -> None:
        self.level, self.seed, self._folder = level, seed, folder
        config = evaluation.config.changed("train_params", seed=seed).model_dump(mode="json")
        self._child = Child(
            "sonic_agents.contest.trial:Trial",
            {"agent": evaluation.agent, "config": config},
            8,
            child_environment(),
            name=f"The process for {level} with seed {seed}",
        )
        self._child.send("run", level, evaluation.seconds, str(folder))
        # The referee is in that process, so it cannot stop an agent that no longer steps.
        self.deadline = time.monotonic() + evaluation.seconds + START_SECONDS
        self.fileno, self.close = self._child.fileno, self._child.close

    @property
    def steps(self) -> int:
        return int(self._child.memory.view(np.int64)[0])

    def finish(self, has_answered: bool) -> Score:
        with closing(self._child):
            if not has_answered:
                logger.warning("The agent was stuck on %s when the time ran out.", self.level)
            elif self._child.receive() == RETURNED_EARLY:
                logger.warning("%s: %s", self.level, RETURNED_EARLY)
        scores = read_scores(self._folder) if self.steps else []
        return Score(*self.level, self.seed, len(scores), self.steps, mean_of(scores).value)


def evaluate(
    evaluation: Evaluation,
    path: Path,
    jobs: int = 1,
    on_progress: Callable[[float], None] = lambda _: None,
) -> list[Score]:
    """Run the trials that `path` does not hold yet, and return the scores of all.

    `on_progress` is given the share of those trials that is done.
    """
    games = require_roms(level.game for level in evaluation.levels)
    if (limit := evaluation.config.env_params.max_episode_steps) != MAX_EPISODE_STEPS:
        logger.warning(
            "Episodes end after %d steps, not the contest's %d.", limit, MAX_EPISODE_STEPS
        )
    if path.is_file():
        raise UserError(f"--run-dir {path} is a file.")
    folder, trials = ScoreFolder(path), evaluation.trials
    with closing(FolderLock(path)):
        folder.claim(
            evaluation.terms(), provenance.describe(evaluation.config.train_params.seed, games)
        )
        scores = {row.key: row for row in folder.read()}
        waiting = [trial for trial in trials if trial not in scores]
        if done := len(trials) - len(waiting):
            logger.info("Skipping %d finished of %d.", done, len(trials))

        def keep(score: Score) -> None:
            scores[score.key] = score
            folder.write(scores[key] for key in dict.fromkeys([*trials, *scores]) if key in scores)

        failure = _run_trials(evaluation, waiting, folder, jobs, keep, on_progress)
    if isinstance(failure, ChildError):
        raise RunError(f"{failure}\nFinished levels are kept: run the same command to go on.")
    if failure:
        raise failure
    return [scores[trial] for trial in trials]


def _run_trials(
    evaluation: Evaluation,
    waiting: list[tuple[Level, int]],
    folder: ScoreFolder,
    jobs: int,
    keep: Callable[[Score], None],
    on_progress: Callable[[float], None],
) -> Exception | None:
    """Returns the first failure. After it, those that run may be hours in, so they finish."""
    total, budget = len(waiting), evaluation.config.env_params.budget
    running: list[_Job] = []
    failure: Exception | None = None
    with ExitStack() as stack:
        while waiting or running:
            while waiting and len(running) < jobs:
                trial = waiting.pop(0)
                running.append(_Job(evaluation, *trial, folder.trial_dir(*trial)))
                stack.callback(running[-1].close)
            answered = select.select(running, [], [], 0.25)[0]
            for job in [j for j in running if j in answered or time.monotonic() > j.deadline]:
                running.remove(job)
                try:
                    keep(job.finish(job in answered))
                except (ChildError, UserError) as error:
                    failure, waiting = failure or error, []
                    if running:
                        logger.warning(
                            "%s failed. Finishing the levels that have begun.", job.level
                        )
            unfinished = len(waiting) + sum(1 - job.steps / budget for job in running)
            on_progress(1 - unfinished / total)
    return failure
