"""The contest's protocol on a list of levels, in parallel."""

import hashlib
import inspect
import logging
import math
import select
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sonic_agents import imports, registry
from sonic_agents.config.sections import Config
from sonic_agents.contest import fingerprints
from sonic_agents.contest.jobs import Job
from sonic_agents.contest.monitor import read_scores
from sonic_agents.contest.scores import Score, ScoreFolder, mean_of
from sonic_agents.errors import RunError, UserError
from sonic_agents.files import FolderLock
from sonic_agents.games.catalog import Level
from sonic_agents.games.importing import require_roms
from sonic_agents.games.rules import MAX_EPISODE_STEPS
from sonic_agents.processes import ChildError
from sonic_agents.runs import history, provenance

logger = logging.getLogger(__name__)

# These say where to look or how fast to go, and do not change what a score means.
_INCIDENTAL_KEYS = ("seed", "device", "weights_path", "game_states", "socket_dir", "max_steps")


@dataclass(frozen=True)
class Evaluation:
    """Each level is played once for each of `seeds` seeds, counted up from the config's.

    Attributes:
        devices: for an agent with a network, the device of each job that may run at once.
    """

    agent: str
    config: Config
    levels: Sequence[Level]
    seeds: int = 1
    seconds: float = math.inf
    devices: Sequence[str] = ()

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
            **self.checkpoint_terms(),
            # A GPU adds up in another order, and so plays other episodes. Which GPU it is does not.
            **({"device": self.devices[0].partition(":")[0]} if self.devices else {}),
            "seconds": self.seconds if self.seconds < math.inf else None,
            **{
                f"{section}.{key}": value
                for section, keys in sections.items()
                for key, value in keys.items()
                if key not in _INCIDENTAL_KEYS
            },
        }

    def checkpoint_terms(self) -> dict[str, Any]:
        return {"checkpoints": [_digest(path) for path in self.config.train_params.checkpoints]}

    def made_by(self, levels: Sequence[Level]) -> fingerprints.Digests:
        """The files behind a score. The agent's own modules join them as it imports those."""
        return fingerprints.of_levels(levels) | fingerprints.of_package()


def _own_source(agent: str) -> str | None:
    """The digest of a user's module, so that scores from before an edit never pass as new."""
    if agent in registry.SPECS:
        return None
    found = imports.load(agent)
    module = inspect.getmodule(found) if callable(found) else sys.modules[imports.module_of(agent)]
    path = getattr(module, "__file__", None)
    return _digest(Path(path)) if path else None


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else str(path)


def evaluate(
    evaluation: Evaluation,
    path: Path,
    jobs: int = 1,
    on_progress: Callable[[float], None] = lambda _: None,
    on_folder: Callable[[Path], None] = lambda _: None,
) -> list[Score]:
    """Run the trials that `path` does not hold yet, and return the scores of all.

    `on_progress` is given the share of those trials that is done. `on_folder` is given the
    folder's path at the end, which is another if it has been renamed.
    """
    games = require_roms(level.game for level in evaluation.levels)
    if (limit := evaluation.config.env_params.max_episode_steps) != MAX_EPISODE_STEPS:
        logger.warning(
            "Episodes end after %d steps, not the contest's %d.", limit, MAX_EPISODE_STEPS
        )
    if path.is_file():
        raise UserError(f"--run-dir {path} is a file.")
    params = evaluation.config.train_params
    devices = list(evaluation.devices[:jobs]) or [params.device] * jobs
    record = provenance.describe(params.seed, games) | {"devices": devices}
    trainings = filter(None, map(history.of_checkpoint, params.checkpoints))
    record["trainings"] = [training.model_dump(mode="json") for training in trainings]
    terms, made_by = evaluation.terms(), evaluation.made_by(evaluation.levels)
    with closing(FolderLock(path)) as lock:
        ScoreFolder(path).claim(terms, record, made_by)
        trials = _Trials(evaluation, lock)
        failure = trials.run(devices, on_progress)
        on_folder(lock.locate())
    if isinstance(failure, ChildError):
        raise RunError(f"{failure}\nFinished levels are kept: run the same command to go on.")
    if failure:
        raise failure
    return [trials.scores[trial] for trial in evaluation.trials]


class _Trials:
    """The trials of one evaluation, in a folder that has been claimed for it."""

    def __init__(self, evaluation: Evaluation, lock: FolderLock) -> None:
        self._evaluation, self._lock = evaluation, lock
        self.scores = {row.key: row for row in self._folder.read()}
        self._waiting = [trial for trial in evaluation.trials if trial not in self.scores]
        if done := len(evaluation.trials) - len(self._waiting):
            logger.info("Skipping %d finished of %d.", done, len(evaluation.trials))

    @property
    def _folder(self) -> ScoreFolder:
        return ScoreFolder(self._lock.locate())

    def run(self, devices: list[str], on_progress: Callable[[float], None]) -> Exception | None:
        """Returns the first failure. After it, those that run may be hours in, so they finish."""
        waiting, budget = self._waiting, self._evaluation.config.env_params.budget
        total, free = len(waiting), list(devices)
        running: list[Job] = []
        failure: Exception | None = None
        with ExitStack() as stack:
            while waiting or running:
                level = None
                try:
                    while waiting and free:
                        level, seed = waiting.pop(0)
                        running.append(self._start(level, seed, free.pop(0)))
                        stack.callback(running[-1].close)
                    for job in running:
                        job.end_if_exited()
                    answered = select.select(running, [], [], 0.25)[0]
                    for job in [job for job in running if job in answered or job.is_late]:
                        level = job.level
                        running.remove(job)
                        free.append(job.device)
                        job.finish(job in answered)
                        self._keep(job)
                except (ChildError, UserError) as error:
                    failure, waiting = failure or error, []
                    if running:
                        logger.warning("%s failed. Finishing the levels that have begun.", level)
                unfinished = len(waiting) + sum(1 - job.steps / budget for job in running)
                on_progress(1 - unfinished / total)
        return failure

    def _start(self, level: Level, seed: int, device: str) -> Job:
        evaluation, folder = self._evaluation, self._folder
        # Each trial reads its files afresh, and they may have been edited since the last one.
        roms = provenance.describe_roms(require_roms([level.game]))
        folder.check(evaluation.checkpoint_terms(), roms, evaluation.made_by([level]))
        config = evaluation.config.changed("train_params", seed=seed, device=device)
        return Job(
            evaluation.agent, config, level, evaluation.seconds, folder.trial_dir(level, seed)
        )

    def _keep(self, job: Job) -> None:
        folder = self._folder
        trial_dir = folder.trial_dir(job.level, job.seed)
        if modules := fingerprints.take_modules(trial_dir):
            folder.add_modules(modules)
        episodes = read_scores(trial_dir) if job.steps else []
        score = Score(*job.level, job.seed, len(episodes), job.steps, mean_of(episodes).value)
        self.scores[score.key] = score
        order = dict.fromkeys([*self._evaluation.trials, *self.scores])
        folder.write(self.scores[key] for key in order if key in self.scores)
