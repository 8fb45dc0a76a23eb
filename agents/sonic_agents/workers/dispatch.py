"""A pool in which a thread for each worker takes tasks from one queue."""

import json
import logging
import queue
import threading
from collections.abc import Callable, Sequence
from concurrent import futures
from dataclasses import dataclass, field
from typing import Any, Protocol

from sonic_agents.config.workers import PoolParams
from sonic_agents.errors import RunError
from sonic_agents.workers.pool import MAX_CRASHES, POLL_SECONDS, Pool, Stream, checked
from sonic_agents.workers.tasks import Result, Task

logger = logging.getLogger(__name__)

CRASH_HINT = "Check the free memory, and the ROMs with: sonic-agents doctor"


class TaskCrashed(Exception):
    """The task's process died or froze. Its worker can take another."""


class Worker(Protocol):
    def start(self, task: Task) -> None: ...

    def wait(self, seconds: float) -> Result | None:
        """The result, if it comes in that time. Returning at all shows that the worker lives."""


@dataclass
class _Job:
    task: Task
    result: futures.Future[Result] = field(default_factory=futures.Future)
    crashed_on: list[Worker] = field(default_factory=list)


class DispatchPool(Pool):
    """A job is always in the queue or with exactly one thread, so its result counts once."""

    def __init__(self, params: PoolParams) -> None:
        super().__init__(params)
        self._closed = threading.Event()
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._workers: set[Worker] = set()
        self._threads: list[threading.Thread] = []

    def run(self, tasks: Sequence[Task]) -> list[Result]:
        json.dumps([task.arguments for task in tasks])  # Or it would fail in a thread, unseen.
        jobs = [_Job(task) for task in tasks]
        for job in jobs:
            self._jobs.put(job)
        pending = {job.result for job in jobs}
        try:
            while pending:
                self._keep_waiting(bool(self._workers))
                done, pending = futures.wait(pending, POLL_SECONDS)
                for result in done:
                    checked(result.result())
        finally:
            for result in pending:
                result.cancel()
        return [job.result.result() for job in jobs]

    def stream(self, next_task: Callable[[], Task]) -> Stream:
        running: dict[futures.Future[Result], Task] = {}  # Oldest first.
        try:
            while True:
                self._keep_waiting(bool(self._workers))
                while len(running) < max(1, len(self._workers)):
                    job = _Job(next_task())
                    json.dumps(job.task.arguments)
                    running[job.result] = job.task
                    self._jobs.put(job)
                futures.wait(running, POLL_SECONDS, futures.FIRST_COMPLETED)
                if result := next(filter(futures.Future.done, running), None):
                    yield running.pop(result), checked(result.result())
        finally:
            for result in running:
                result.cancel()

    def close(self) -> None:
        self._closed.set()
        for _ in self._threads:
            self._jobs.put(None)
        for thread in self._threads:
            thread.join(4 * POLL_SECONDS)

    def _spawn(self, function: Callable[..., None], *arguments: Any) -> threading.Thread:
        thread = threading.Thread(target=function, args=arguments, daemon=True)
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()
        return thread

    def _feed(self, worker: Worker) -> None:
        """Give the worker jobs until the pool closes, or until it raises."""
        self._workers.add(worker)
        try:
            while not self._closed.is_set():
                try:
                    job = self._jobs.get(timeout=POLL_SECONDS)
                except queue.Empty:
                    worker.wait(0)
                    continue
                if not job or job.result.done():
                    continue
                if worker in job.crashed_on and self._workers.copy().difference(job.crashed_on):
                    # It may be this worker that is at fault, so one that has not tried goes next.
                    self._jobs.put(job)
                    worker.wait(0)
                    self._closed.wait(POLL_SECONDS)
                else:
                    self._attempt(worker, job)
        finally:
            self._workers.discard(worker)

    def _attempt(self, worker: Worker, job: _Job) -> None:
        try:
            worker.start(job.task)
            while (result := worker.wait(POLL_SECONDS)) is None:
                if self._closed.is_set():
                    return
            if job.result.set_running_or_notify_cancel():
                job.result.set_result(result)
        except TaskCrashed as crash:
            job.crashed_on.append(worker)
            if len(job.crashed_on) < MAX_CRASHES:
                logger.warning("%s Its task will run again.", crash)
            elif job.result.set_running_or_notify_cancel():
                job.result.set_exception(RunError(f"{crash} So did each before it. {CRASH_HINT}"))
        finally:
            if not job.result.done():
                self._jobs.put(job)
