"""Workers as child processes. A Pyro5 worker runs its tasks in one of these too."""

import logging
import select
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from typing import Any

import numpy as np
import psutil

from sonic_agents.config.workers import PoolParams
from sonic_agents.errors import RunError
from sonic_agents.games.catalog import child_environment
from sonic_agents.machine import imports
from sonic_agents.machine.processes import START_SECONDS, Child, ChildError
from sonic_agents.workers.dispatch import CRASH_HINT, DispatchPool, TaskCrashed
from sonic_agents.workers.pool import MAX_CRASHES, POLL_SECONDS, Stream, checked
from sonic_agents.workers.tasks import MAX_ARRAY_BYTES, Result, Task, execute

logger = logging.getLogger(__name__)

# The shared memory: a count of heartbeats, a task's arrays, then its result's.
_IN, _OUT, _END = 8, 8 + MAX_ARRAY_BYTES, 8 + 2 * MAX_ARRAY_BYTES
_BEAT_SECONDS = 0.2


class LocalWorker:
    """A process that is started on demand, and replaced if it dies, freezes or grows too large.

    With `allowed`, its tasks can load no code outside the package but those `module:name`s.
    """

    def __init__(
        self, silence_seconds: float, memory_mib: int, allowed: Sequence[str] | None = None
    ) -> None:
        self._silence, self._memory_mib, self._allowed = silence_seconds, memory_mib, allowed
        self._child: Child | None = None
        self._key: str | None = None
        self._busy = False

    def start(self, task: Task) -> None:
        if self._child is None:
            factory = f"{__name__}:_Executor"
            self._child = Child(
                factory, {"allowed": self._allowed}, _END, child_environment(), "A worker process"
            )
        key, data = task.payload
        if key != self._key:
            self._child.memory[_IN : _IN + len(data)] = np.frombuffer(data, np.uint8)
        self._key, self._busy, self._heard = key, True, (-1, time.monotonic())
        self._child.send("run", task.name, task.arguments, len(data))

    def wait(self, seconds: float) -> Result | None:
        child = self._child
        if not (child and self._busy):
            return None
        poller = select.poll()
        poller.register(child, select.POLLIN)
        try:
            if not poller.poll(1000 * seconds):
                self._listen(child)
                return None
            values, size, *rest = child.receive(self._silence)
        except ChildError as error:
            self.close()
            raise TaskCrashed(str(error)) from None
        self._busy = False
        result = Result(values, child.memory[_OUT : _OUT + size].tobytes(), *rest)
        if (used := private_mib(child.process.pid)) > self._memory_mib:
            logger.info("A worker process has grown to %d MiB, and is restarted.", used)
            self.close()
        return result

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child, self._key, self._busy = None, None, False

    def _listen(self, child: Child) -> None:
        beats, now = int(child.memory[:_IN].view(np.int64)[0]), time.monotonic()
        if beats != self._heard[0]:
            self._heard = (beats, now)
        elif now - self._heard[1] > (limit := self._silence if beats else START_SECONDS):
            raise ChildError(f"A worker process was frozen for {limit:g} s.")


class LocalPool(DispatchPool):
    def __init__(self, params: PoolParams, size: int) -> None:
        super().__init__(params)
        self._size = size
        for _ in range(size):
            self._spawn(self._work)

    def stream(self, next_task: Callable[[], Task]) -> Stream:
        """The processes take turns, so timing decides neither who runs a task nor its place."""
        with ExitStack() as stack:
            idle = [stack.enter_context(closing(self._new_worker())) for _ in range(self._size)]
            busy: deque[tuple[LocalWorker, Task]] = deque()
            while True:
                for worker in idle:
                    worker.start(task := next_task())
                    busy.append((worker, task))
                worker, task = busy.popleft()
                yield task, self._result_of(worker, task)
                idle = [worker]

    def _result_of(self, worker: LocalWorker, task: Task) -> Result:
        crashes = 0
        while True:
            self.while_waiting()
            try:
                if result := worker.wait(POLL_SECONDS):
                    return checked(result)
            except TaskCrashed as crash:
                if (crashes := crashes + 1) == MAX_CRASHES:
                    raise RunError(f"{crash} So did each before it. {CRASH_HINT}") from None
                logger.warning("%s Its task will run again.", crash)
                worker.start(task)

    def _new_worker(self) -> LocalWorker:
        return LocalWorker(self.params.worker_silence, self.params.worker_memory)

    def _work(self) -> None:
        with closing(self._new_worker()) as worker:
            try:
                self._feed(worker)
            except OSError as error:
                self._turn_away("a local process", f"it cannot start ({error})")


def private_mib(pid: int) -> int:
    """Less what it maps from files, which it shares."""
    with suppress(psutil.Error):
        memory = psutil.Process(pid).memory_info()
        return int(memory.rss - getattr(memory, "shared", 0)) >> 20
    return 0


class _Executor:
    def __init__(self, memory: np.ndarray, allowed: list[str] | None) -> None:
        if allowed is not None:
            imports.restrict(allowed)
        self._memory = memory
        threading.Thread(target=self._beat, daemon=True).start()

    def run(self, name: str, arguments: Mapping[str, Any], size: int) -> list[Any]:
        result = execute(name, arguments, self._memory[_IN : _IN + size].tobytes())
        self._memory[_OUT : _OUT + len(result.data)] = np.frombuffer(result.data, np.uint8)
        return [result.values, len(result.data), result.seconds, result.error]

    def _beat(self) -> None:
        while True:
            self._memory[:_IN].view(np.int64)[0] += 1
            time.sleep(_BEAT_SECONDS)
