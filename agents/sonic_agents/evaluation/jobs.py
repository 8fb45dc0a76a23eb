"""A trial's process, as the evaluator sees it."""

import logging
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from sonic_agents.config.sections import Config
from sonic_agents.contest.contestant import ENDED_EARLY
from sonic_agents.contest.watchdog import end_descendants
from sonic_agents.games.catalog import Level, child_environment
from sonic_agents.machine.processes import START_SECONDS, Child

logger = logging.getLogger(__name__)


class Job:
    """`config` has the trial's own seed and device. It can be given to `select`."""

    def __init__(
        self, agent: str, config: Config, level: Level, seconds: float, folder: Path
    ) -> None:
        self.level, self.seed = level, config.train_params.seed
        self.device = config.train_params.device
        arguments: dict[str, Any] = {"agent": agent, "config": config.model_dump(mode="json")}
        self._child = Child(
            "sonic_agents.evaluation.trial:Trial",
            arguments,
            8,
            child_environment(),
            name=f"The process of {agent} on {level} with seed {self.seed}",
        )
        self._child.send("run", level, seconds, str(folder))
        # The referee is in that process, so it cannot stop an agent that no longer steps.
        self._deadline = time.monotonic() + seconds + START_SECONDS
        self.fileno = self._child.fileno

    @property
    def steps(self) -> int:
        return int(self._child.memory.view(np.int64)[0])

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def end_if_exited(self) -> None:
        """A process that the agent forked holds the pipe open, which would hide the exit."""
        self._child.end_group_if_exited()

    def finish(self, has_answered: bool) -> None:
        with closing(self):
            if not has_answered:
                logger.warning("The agent was stuck on %s when the time ran out.", self.level)
            elif (ending := self._child.receive()) in ENDED_EARLY:
                logger.warning("%s: %s", self.level, ending)

    def close(self) -> None:
        if self._child.process.returncode is None:
            end_descendants(self._child.process.pid)  # Some may have left its process group.
        self._child.close()
