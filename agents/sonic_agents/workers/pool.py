"""The pool interface."""

import logging
import time
from collections.abc import Callable, Generator, Sequence

from sonic_agents.config.workers import PoolParams
from sonic_agents.errors import RunError
from sonic_agents.workers.tasks import Result, Task

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.25
MAX_CRASHES = 4  # Of the processes that one task is given to.

Stream = Generator[tuple[Task, Result], None, None]


class Pool:
    """Runs tasks. Use it in a `with`.

    Attributes:
        while_waiting: called several times a second, and may raise to end the wait.
    """

    def __init__(self, params: PoolParams) -> None:
        self.params = params
        self.while_waiting: Callable[[], None] = lambda: None
        self._refusals: dict[str, str] = {}
        self._empty_since: float | None = None

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(self, tasks: Sequence[Task]) -> list[Result]:
        """One result for each task, in order. A task that raises is a `RunError`."""
        raise NotImplementedError

    def stream(self, next_task: Callable[[], Task]) -> Stream:
        """Keep every worker busy, and yield each result as it arrives. Close it to stop.

        `next_task` is called when a worker is free, so a task can use all the results so far.
        """
        while True:
            task = next_task()
            yield task, self.run([task])[0]

    def close(self) -> None:
        raise NotImplementedError

    def _turn_away(self, worker: str, reason: str) -> None:
        if self._refusals.get(worker) != reason:
            logger.warning("Not using %s: %s.", worker, reason)
        self._refusals[worker] = reason

    def _keep_waiting(self, has_workers: bool) -> None:
        """Raise if asked to stop, or if there has been no worker for too long."""
        self.while_waiting()
        if has_workers:
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
        elif time.monotonic() - self._empty_since > self.params.worker_wait:
            reasons = [f"\n  {name}: {reason}." for name, reason in self._refusals.copy().items()]
            raise RunError(
                f"There has been no worker at {self.params.workers} for "
                f"{self.params.worker_wait:g} s (train_params.worker_wait).{''.join(reasons[:20])}"
            )


def checked(result: Result) -> Result:
    if result.error is not None:
        raise RunError(f"A task failed: {result.error}")
    return result
