"""What a trainer is handed: its levels, its logs, its checkpoints and the request to stop."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from sonic_agents import registry
from sonic_agents.agent import Groups
from sonic_agents.config.sections import Config
from sonic_agents.envs.pool import Episode
from sonic_agents.errors import DivergedError, UserError
from sonic_agents.games.catalog import Level
from sonic_agents.games.seed_ranges import range_names
from sonic_agents.runs.checkpoints import Checkpoint, Description, first_not_finite, save_checkpoint
from sonic_agents.runs.dashboards import open_dashboards
from sonic_agents.runs.file_log import FileLog
from sonic_agents.runs.fingerprints import Fingerprint
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.history import recipe_of
from sonic_agents.runs.logs import RESERVED_COLUMNS, Logs
from sonic_agents.runs.stopping import StopRequest

if TYPE_CHECKING:
    from sonic_agents.games.recordings import Recording

logger = logging.getLogger(__name__)


class Run:
    """One training run, new or resumed. Get one from `runs.opening`, and use it in a `with`.

    Attributes:
        resumed: the checkpoint to go on from, with everything in it.
        initial: for a run that has no checkpoint yet, the one that `weights_path` names.
        recordings: the usable ones of the config's `movies`.
        steps: environment steps so far.
        seed: the config's, mixed with the steps, so that a resume plays new episodes.
        on_step: called after each `advance`, for a progress bar.
    """

    def __init__(
        self,
        agent: str,
        config: Config,
        folder: RunFolder,
        levels: Sequence[Level],
        eval_levels: Sequence[Level],
        resumed: Checkpoint | None,
        initial: Checkpoint | None,
        recordings: Sequence["Recording"] = (),
    ) -> None:
        self.agent, self.config, self.folder = agent, config, folder
        self.levels, self.eval_levels = list(levels), list(eval_levels)
        self.resumed, self.initial, self.recordings = resumed, initial, list(recordings)
        self.on_step: Callable[[], None] = lambda: None
        self.stop_request = StopRequest()

        state = resumed.description.run if resumed else {}
        self.steps = resumed.description.steps if resumed else 0
        mixed = np.random.SeedSequence([config.train_params.seed, self.steps])
        self.seed = int(mixed.generate_state(1)[0])
        self.best: tuple[int, float] | None = tuple(state["best"]) if state.get("best") else None
        self._evaluated_at: int = state.get("evaluated_at", 0)
        if eval_levels and not self._evaluated_at:
            self.best = None  # A training score is not one for a held-out score to beat.
        self._earlier_seconds: float = state.get("seconds", 0.0)
        self._started: float | None = None
        self._read_clock()
        self._last_row = (self.steps, self._earlier_seconds)
        parent = resumed or initial
        self._trained_on = list(parent.description.levels if parent else ())
        names = range_names(self.levels)
        self.add_trained_on(names.values())
        self._unsaved: Checkpoint | None = None
        self.saved_steps = self.steps
        self._id, self._recipe = folder.id, recipe_of(folder)
        self._used = Fingerprint()
        log = config.log
        dashboards = open_dashboards(agent, config, self._id, self.steps)
        self.logs = Logs(
            folder.path, state.get("rows", {}), dashboards, log.recent_episodes, self.steps, names
        )
        if resumed:
            self._copy_last(resumed.description)  # The process may have died before it could.

    def __enter__(self) -> "Run":
        self.stop_request.__enter__()
        self._files = FileLog.of_training(self.agent, self.config)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop_request.__exit__()
        self._files.close()
        self.logs.close()
        self.folder.unlock()

    @property
    def seconds(self) -> float:
        """Since the first step, less the time for which the run was stopped."""
        running = 0.0 if self._started is None else time.perf_counter() - self._started
        return self._earlier_seconds + running

    @property
    def steps_left(self) -> int:
        return (
            0 if self._time_spent >= 1 else max(0, self.config.train_params.max_steps - self.steps)
        )

    @property
    def progress(self) -> float:
        """The share of the steps that has been taken, or of `max_seconds` if that is more."""
        return max(self.steps / self.config.train_params.max_steps, self._time_spent)

    @property
    def evaluation_due(self) -> bool:
        """Whether to score on the held-out levels now: once an interval, and at the end."""
        interval = self.config.log.eval_interval
        if not self.eval_levels or self.steps == self._evaluated_at:
            return False
        return not self.steps_left or self.steps // interval > self._evaluated_at // interval

    @property
    def is_at_best(self) -> bool:
        return self.best is not None and self.best[0] == self.steps

    def locate(self) -> Path:
        """The run's folder, for a trainer's own files. It may be renamed while the run goes on."""
        self.logs.follow(self.folder.locate())
        return self.folder.path

    def add_trained_on(self, levels: Iterable[Level]) -> None:
        """Have the checkpoints name these too, for a trainer that goes beyond the run's list."""
        self._trained_on = list(dict.fromkeys([*self._trained_on, *levels]))

    def start_clock(self) -> None:
        self._started = time.perf_counter()

    def advance(self, steps: int, episodes: Sequence[Episode] = ()) -> None:
        """Count steps and log the episodes that they ended. Raises `Stopped` if asked to stop."""
        self.steps += steps
        self._read_clock()
        for episode in episodes:
            self.logs.episode(self.steps, episode)
        self.stop_request.check()
        self.on_step()

    def log_progress(self, values: Mapping[str, float]) -> None:
        for name in values.keys() & RESERVED_COLUMNS:
            raise UserError(
                f"progress.csv has its own column {name}. Log yours under another name."
            )
        self.locate()
        now = (self.steps, self.seconds)
        speed = (now[0] - self._last_row[0]) / max(now[1] - self._last_row[1], 1e-9)
        self.logs.progress(self.steps, {"seconds": now[1], "steps_per_second": speed, **values})
        self._last_row = now

    def log_evaluation(self, episodes: Sequence[Episode]) -> None:
        """Record held-out scores. Then `commit` and `save`, to keep the best weights."""
        self.locate()
        self.logs.evaluation(self.steps, episodes)
        score = fmean(episode.score for episode in episodes)
        self._evaluated_at = self.steps
        self.offer_best(score)
        logger.info("Step %s: %.1f on %s.", f"{self.steps:,}", score, self.config.log.eval_games)

    def offer_best(self, score: float) -> None:
        """If no earlier score was higher, the next commit is the run's best checkpoint."""
        if self.best is None or score > self.best[1]:
            self.best = (self.steps, score)

    def commit(self, groups: Groups) -> None:
        """Mark a point that a resume can go on from. `groups` must be copies, as they are kept.

        Whenever the run then stops, steps that were taken but not yet learnt from do not count.
        """
        if name := first_not_finite(groups):
            if not self.steps:
                raise UserError(
                    f"A checkpoint holds only finite numbers, but {name} starts with others."
                )
            raise DivergedError(f"{name} is not finite after step {self.steps:,}")
        description = Description.model_construct(
            agent=self.agent,
            family=registry.family_of(self.agent),
            steps=self.steps,
            settings=self.config.checkpoint_settings(),
            levels=self._trained_on,
            seed=self.config.train_params.seed,
            run={
                "id": self._id,
                "seconds": self.seconds,
                "rows": self.logs.row_counts(),
                "evaluated_at": self._evaluated_at,
                "best": self.best,
            },
        )
        self._unsaved = Checkpoint(description, groups)

    def save(self) -> None:
        """Write the last commit, unless it is on disk. The logs reach the disk before it."""
        checkpoint, self._unsaved = self._unsaved, None
        if checkpoint:
            self.locate()
            self.logs.sync(self.levels)
            self._record_files()
            checkpoint.description.recipe = self._recipe
            save_checkpoint(self.folder.last, checkpoint)
            self._copy_last(checkpoint.description)

    def _record_files(self) -> None:
        """Add what a user's agent has imported and read to the record of what made the run."""
        if (used := self._files.fingerprint()) != self._used:
            record = used.joined(self.folder.read_fingerprint()).model_dump()
            self.folder.write_provenance(self.folder.read_provenance() | record)
            self._used, self._recipe = used, recipe_of(self.folder)

    def _read_clock(self) -> None:
        """Only along with the steps, so that the run cannot end between two looks at it."""
        self._time_spent: float = self.config.train_params.time_spent(self.seconds)

    def _copy_last(self, last: Description) -> None:
        self.saved_steps = last.steps
        if (best := last.run.get("best")) and best[0] == last.steps:
            self.folder.copy_last(self.folder.best)
        self.folder.keep_last(last.steps, self.config.log.keep_checkpoints)
