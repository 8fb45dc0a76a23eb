"""Workers on a Ray cluster: plain Ray tasks, which Ray places and retries."""

import itertools
import logging
import os
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sonic_agents.config.workers import Address, PoolParams
from sonic_agents.errors import RunError
from sonic_agents.workers.local import private_mib
from sonic_agents.workers.needs import Needs, shortfall
from sonic_agents.workers.pool import MAX_CRASHES, POLL_SECONDS, Pool, Stream, checked
from sonic_agents.workers.tasks import Result, Task, execute

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

import ray

_CLIENT_PORT = 10001
_NODE_LABEL = "ray.io/node-id"
_SURVEY_SECONDS = 2.0
_has_worked: list[bool] = []

_Running = dict[Any, tuple[int, set[str]]]  # By reference: a task's index and its choice of nodes.


def _execute(
    name: str, arguments: Mapping[str, Any], data: bytes, memory_mib: int, folders: list[str]
) -> Result:
    """`folders` has the learner's working folder, if the user has named a module in it."""
    sys.path += [folder for folder in folders if folder not in sys.path]
    if _has_worked and private_mib(os.getpid()) > memory_mib:
        os._exit(0)  # Ray gives the task to a new process.
    _has_worked[:] = [True]
    return execute(name, arguments, data)


def _connect(address: str) -> None:
    """Ray puts the folder in which it connects first on every worker's sys.path."""
    here = Path.cwd()
    os.chdir(sysconfig.get_path("stdlib"))
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    finally:
        os.chdir(here)


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except (ray.exceptions.RayError, ConnectionError) as error:
        raise RunError(f"Ray could not run a task: {error}") from None


class RayPool(Pool):
    """Tasks go only to nodes that have been checked. Nodes may come and go."""

    def __init__(self, params: PoolParams, place: str, needs: Needs) -> None:
        super().__init__(params)
        self._needs, self._surveyed = needs, 0.0
        self._checks: dict[str, Any] = {}
        self._admitted: set[str] = set()
        self._cpus: dict[str, int] = {}
        self._owns_session = not ray.is_initialized()
        address = place if place == "auto" else f"ray://{Address.parse(place, _CLIENT_PORT)}"
        try:
            if self._owns_session:
                _connect(address)
        except (ConnectionError, ValueError, RuntimeError, ImportError) as error:
            raise RunError(f"Cannot join the Ray cluster at {place}: {error}") from None
        self._shortfall, self._execute = ray.remote(shortfall), ray.remote(_execute)

    def run(self, tasks: Sequence[Task]) -> list[Result]:
        unfinished, results = dict(enumerate(tasks)), dict[int, Result]()
        running: _Running = {}
        with _explaining():
            stored = {key: ray.put(data) for key, data in dict(t.payload for t in tasks).items()}
            while unfinished:
                results |= self._next_results(unfinished, running, stored, len(unfinished))
                unfinished = {i: task for i, task in unfinished.items() if i not in results}
        return [results[index] for index in range(len(tasks))]

    def stream(self, next_task: Callable[[], Task]) -> Stream:
        unfinished, indices = dict[int, Task](), itertools.count()
        running: _Running = {}
        with _explaining():
            while True:
                while len(unfinished) < max(1, sum(self._cpus[node] for node in self._admitted)):
                    unfinished[next(indices)] = next_task()
                for index, result in self._next_results(unfinished, running, {}, 1).items():
                    yield unfinished.pop(index), result

    def close(self) -> None:
        if self._owns_session:
            ray.shutdown()

    def _next_results(
        self, tasks: Mapping[int, Task], running: _Running, stored: Mapping[str, Any], most: int
    ) -> dict[int, Result]:
        """Start the tasks that are not running, and wait briefly for `most` to end.

        `stored` has any payloads that are in Ray's store already, by key.
        """
        self._survey()
        self._keep_waiting(bool(self._admitted))
        # Ray would hold for ever a task whose nodes have all gone.
        for reference in [r for r, (_, nodes) in running.items() if not nodes & self._admitted]:
            ray.cancel(reference)
            del running[reference]
        if not self._admitted:
            time.sleep(POLL_SECONDS)
            return {}
        for index in sorted(tasks.keys() - {index for index, _ in running.values()}):
            data = stored.get(*tasks[index].payload)
            running[self._submit(tasks[index], data)] = index, {*self._admitted}
        results = {}
        for reference in ray.wait([*running], num_returns=most, timeout=POLL_SECONDS)[0]:
            index, _ = running.pop(reference)
            with suppress(ray.exceptions.TaskUnschedulableError):  # Its node has just gone.
                results[index] = checked(ray.get(reference))
        return results

    def _submit(self, task: Task, data: Any) -> Any:
        nodes = {_NODE_LABEL: f"in({','.join(sorted(self._admitted))})"}
        remote = self._execute.options(
            num_cpus=1, max_retries=2 * MAX_CRASHES, label_selector=nodes
        )
        folders = [str(Path.cwd())] if {"", str(Path.cwd())} & {*sys.path} else []
        return remote.remote(task.name, task.arguments, data, self.params.worker_memory, folders)

    def _survey(self) -> None:
        """Check each new node that has CPUs, and forget those that have died."""
        if self._admitted and time.monotonic() - self._surveyed < _SURVEY_SECONDS:
            return
        first, self._surveyed = not self._checks, time.monotonic()
        nodes = {n["NodeID"]: n for n in ray.nodes() if n["Alive"] and n["Resources"].get("CPU")}
        self._cpus = {node: int(found["Resources"]["CPU"]) for node, found in nodes.items()}
        for node in nodes.keys() - self._checks.keys():
            remote = self._shortfall.options(num_cpus=0, label_selector={_NODE_LABEL: node})
            self._checks[node] = remote.remote(self._needs)
        self._admitted &= nodes.keys()
        for node in nodes.keys() - self._admitted:
            try:
                reason = ray.get(self._checks[node], timeout=self.params.worker_silence * first)
            except ray.exceptions.GetTimeoutError:
                continue
            except ray.exceptions.RayError as error:
                reason = f"it cannot run sonic-agents ({str(error).strip().splitlines()[-1]})"
            if reason:
                self._turn_away(
                    f"Ray node {node[:8]} at {nodes[node]['NodeManagerAddress']}", reason
                )
            else:
                self._admitted.add(node)
