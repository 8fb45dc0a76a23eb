"""The learner's side: find workers at the name server, and feed each from a thread."""

import logging
import threading
from collections.abc import Callable, Sequence
from typing import Any

from sonic_agents.config.workers import Address, PoolParams
from sonic_agents.errors import UserError
from sonic_agents.workers.dispatch import DispatchPool, TaskCrashed
from sonic_agents.workers.needs import Needs
from sonic_agents.workers.pool import POLL_SECONDS, Stream
from sonic_agents.workers.pyro import names, wire, worker
from sonic_agents.workers.pyro.credentials import Credentials, Refused
from sonic_agents.workers.tasks import Result, Task

logger = logging.getLogger(__name__)

_SEARCH_SECONDS = 1.0


class _RemoteWorker:
    def __init__(self, proxy: Any, name: str) -> None:
        self._proxy, self._name = proxy, name
        self._key: str | None = None

    def start(self, task: Task) -> None:
        key, data = task.payload
        with wire.sending(None if key == self._key else data):
            self._proxy.start(task.name, task.arguments, key)
        self._key = key

    def wait(self, seconds: float) -> Result | None:
        reply = self._proxy.wait(seconds)
        if reply and "crash" in reply:
            raise TaskCrashed(f"On {self._name}: {reply['crash']}")
        if reply is None:
            return None
        error = reply["error"] and f"on {self._name}: {reply['error']}"
        return Result(reply["values"], wire.bytes_of_reply(), reply["seconds"], error)


class PyroPool(DispatchPool):
    """A worker is lost when its line closes or falls silent, and may join again."""

    def __init__(self, params: PoolParams, name_server: Address, needs: Needs) -> None:
        super().__init__(params)
        self._name_server, self._needs = name_server, needs
        self._credentials = Credentials.from_environment()
        self._lines: dict[str, threading.Thread] = {}
        self._answered: set[str] = set()
        self._has_started = False
        try:
            self._search()
        except Refused as error:
            raise UserError(f"Cannot use the name server at {name_server}: {error}.") from None
        self._spawn(self._keep_searching)

    def run(self, tasks: Sequence[Task]) -> list[Result]:
        self._await_first_workers()
        return super().run(tasks)

    def stream(self, next_task: Callable[[], Task]) -> Stream:
        self._await_first_workers()
        yield from super().stream(next_task)

    def _await_first_workers(self) -> None:
        """Each that was there at the start is admitted or turned away before the first task."""
        first = set() if self._has_started else set(self._lines)
        while first - self._answered:
            self.while_waiting()
            self._closed.wait(POLL_SECONDS / 10)
        if not self._has_started and not self._workers:
            logger.info("Waiting up to %g s for a worker.", self.params.worker_wait)
        self._has_started = True

    def _keep_searching(self) -> None:
        while not self._closed.wait(_SEARCH_SECONDS):
            try:
                self._search()
            except Refused as error:
                self._turn_away(f"the name server at {self._name_server}", str(error))

    def _search(self) -> None:
        title = f"the name server at {self._name_server}"
        try:
            with wire.connect(self._name_server, self._credentials, names.NAME) as proxy:
                addresses = proxy.workers()
            self._refusals.pop(title, None)
        except wire.LINE_ERRORS as error:
            self._turn_away(title, f"it does not answer ({wire.describe(error)})")
            addresses = list(self._lines)
        for address in addresses:
            if address not in self._lines or not self._lines[address].is_alive():
                self._lines[address] = self._spawn(self._work, address)

    def _work(self, address: str) -> None:
        name, params, joined = f"the worker at {address}", self.params, False
        settings = {"worker_silence": params.worker_silence, "worker_memory": params.worker_memory}
        line = wire.connect(
            Address.parse(address), self._credentials, worker.NAME, params.worker_silence
        )
        try:
            with line as proxy:
                if reason := proxy.join(self._needs, settings):
                    raise Refused(reason)
                joined = True
                self._refusals.pop(name, None)
                logger.info("Using %s.", name)
                # Before it counts as answered, or the pool would seem to have no worker.
                self._workers.add(remote := _RemoteWorker(proxy, name))
                self._answered.add(address)
                self._feed(remote)
        except Refused as error:
            self._turn_away(name, str(error))
        except wire.LINE_ERRORS as error:
            if not joined:
                self._turn_away(name, f"it does not answer ({wire.describe(error)})")
                return
            logger.warning(
                "Lost %s: %s. Any task of its will run again.", name, wire.describe(error)
            )
            if len(self._workers) == 0:
                logger.warning("No worker is left. Waiting up to %g s.", params.worker_wait)
        finally:
            self._answered.add(address)
