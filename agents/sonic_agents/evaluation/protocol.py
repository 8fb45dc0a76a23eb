"""The contest's protocol on a list of levels, in parallel."""

import logging
import math
import select
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sonic_agents.config.sections import Config
from sonic_agents.contest.monitor import read_scores
from sonic_agents.errors import RunError, UserError
from sonic_agents.evaluation.jobs import Job
from sonic_agents.evaluation.scores import (
    CHOSEN_ON,
    CUT_SHORT,
    DIFFERS,
    TRAINED_ON,
    USED_FILES,
    Score,
    ScoreFolder,
    game_flags,
    mean_of,
)
from sonic_agents.games.catalog import Level
from sonic_agents.games.importing import require_levels
from sonic_agents.games.rules import MAX_EPISODE_STEPS
from sonic_agents.games.seed_ranges import covered
from sonic_agents.machine.files import FolderLock
from sonic_agents.machine.processes import ChildError
from sonic_agents.runs import fingerprints, history, provenance
from sonic_agents.runs.checkpoints import read_description

logger = logging.getLogger(__name__)

MAX_TRIALS = 10_000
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
        return {"checkpoints": fingerprints.of_checkpoints(self.config)}

    def made_by(self, levels: Sequence[Level]) -> fingerprints.Digests:
        return fingerprints.of_inputs(self.agent, self.config, levels)


def check_size(levels: Collection[Level], seeds: int) -> None:
    if (trials := len(set(levels)) * seeds) > MAX_TRIALS:
        raise UserError(
            f"{len(set(levels)):,} levels with {seeds} seed{'s' * (seeds > 1)} are {trials:,} "
            f"trials, over the limit of {MAX_TRIALS:,}. Give a shorter list."
        )


def trained_on(config: Config, levels: Iterable[Level]) -> set[Level]:
    """Those of `levels` that any of the config's checkpoints has trained on."""
    names: list[Level] = []
    for path in config.train_params.checkpoints:
        with suppress(UserError):  # A user's own `play` may take files of any kind.
            names += read_description(path).levels
    return covered(names, levels)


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
    games = require_levels(evaluation.levels)
    if (limit := evaluation.config.env_params.max_episode_steps) != MAX_EPISODE_STEPS:
        logger.warning(
            "Episodes end after %d steps, not the contest's %d.", limit, MAX_EPISODE_STEPS
        )
    params = evaluation.config.train_params
    devices = list(evaluation.devices[:jobs]) or [params.device] * jobs
    record = provenance.describe(params.seed, games) | {"devices": devices}
    trainings = filter(None, map(history.of_checkpoint, params.checkpoints))
    record["trainings"] = [training.model_dump(mode="json") for training in trainings]
    record |= {"terms": evaluation.terms(), "made_by": evaluation.made_by(evaluation.levels)}
    seen = trained_on(evaluation.config, evaluation.levels)
    chosen = {level for path in params.checkpoints for level in history.chosen_on(path)}
    tuned = covered(chosen, evaluation.levels) - seen
    flags = {
        str(level): [TRAINED_ON] * (level in seen)
        + [CHOSEN_ON] * (level in tuned)
        + game_flags(record, level.game)
        for level in evaluation.levels
    }
    record["flags"] = {name: found for name, found in flags.items() if found}
    with closing(ScoreFolder(path).lock()) as lock:
        ScoreFolder(path).claim(record, evaluation.trials)
        trials = _Trials(evaluation, lock)
        failure = trials.run(devices, on_progress)
        on_folder(lock.locate())
    if isinstance(failure, ChildError):
        raise RunError(f"{failure}\nThe scores so far are kept: run the same command to go on.")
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
            logger.info("Skipping %d of %d, which have a score.", done, len(evaluation.trials))
        if count := len(self._waiting):
            steps = f"{count * evaluation.config.env_params.budget:,}"
            logger.info(
                "Playing %s trial%s: %s steps in all.", f"{count:,}", "s" * (count > 1), steps
            )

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
        folder.check(evaluation.checkpoint_terms(), evaluation.made_by([level]))
        config = evaluation.config.changed("train_params", seed=seed, device=device)
        return Job(
            evaluation.agent, config, level, evaluation.seconds, folder.trial_dir(level, seed)
        )

    def _keep(self, job: Job) -> None:
        folder = self._folder
        trial_dir = folder.trial_dir(job.level, job.seed)
        if (path := trial_dir / USED_FILES).exists():
            used = fingerprints.Fingerprint.model_validate_json(path.read_bytes())
            path.unlink()
            folder.add_files(used)
        if job.steps < self._evaluation.config.env_params.budget:
            folder.add_flag(job.level, CUT_SHORT)
        if folder.read_difference(job.level, job.seed):
            folder.add_flag(job.level, DIFFERS)
        episodes = read_scores(trial_dir) if job.steps else []
        score = Score(*job.level, job.seed, len(episodes), job.steps, mean_of(episodes).value)
        self.scores[score.key] = score
        order = dict.fromkeys([*self._evaluation.trials, *self.scores])
        folder.write(self.scores[key] for key in order if key in self.scores)
