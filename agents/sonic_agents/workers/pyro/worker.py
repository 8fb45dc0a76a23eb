"""A Pyro5 worker. It serves one learner at a time, and runs that learner's tasks in a child.

No call lasts longer than a moment: the learner starts a task, then asks for the result again and
again. Those calls are the heartbeat, so a long task is never silence.
"""

import logging
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import Pyro5.api
from Pyro5.errors import SecurityError

from sonic_agents.config.workers import Address, PoolParams
from sonic_agents.errors import UserError
from sonic_agents.workers.dispatch import TaskCrashed
from sonic_agents.workers.local import LocalWorker
from sonic_agents.workers.needs import Needs, shortfall
from sonic_agents.workers.pyro import names, wire
from sonic_agents.workers.pyro.credentials import Credentials, Refused
from sonic_agents.workers.tasks import MAX_ARRAY_BYTES, Payload, Task

logger = logging.getLogger(__name__)

NAME = "sonic_agents.worker"
_LEAST_PATIENCE = 30.0  # With the child, whose heart stops while it loads a library.


class WorkerService:
    """`allowed` is the user's own code that a learner's tasks may load."""

    def __init__(self, allowed: Sequence[str] = ()) -> None:
        self._allowed, self._lock = list(allowed), threading.Lock()
        self._learner: Any = None
        self._process = LocalWorker(_LEAST_PATIENCE, 0, self._allowed)
        self._payload: Payload | None = None

    @Pyro5.api.expose
    def join(self, needs: Needs, settings: Mapping[str, Any]) -> str | None:
        """Take the caller as the learner, or say why not."""
        params = PoolParams(**settings)
        with self._lock:
            reason = shortfall(needs) or (self._learner and "it is working for another learner")
            if not reason:
                self._learner = wire.caller()
                self._learner.settimeout(params.worker_silence)  # So a lost one frees the worker.
                patience = max(params.worker_silence, _LEAST_PATIENCE)
                self._process = LocalWorker(patience, params.worker_memory, self._allowed)
                logger.info("A learner has joined.")
            return reason

    @Pyro5.api.expose
    def start(self, name: str, arguments: Mapping[str, Any], key: str) -> None:
        """The payload comes with the first task that has its `key`."""
        self._require_learner()
        if (data := wire.bytes_of_call()) is not None:
            self._payload = Payload(key, data) if len(data) <= MAX_ARRAY_BYTES else None
        if self._payload is None or self._payload.key != key:
            raise ValueError("the task's arrays are missing or too large")
        self._process.start(Task(name, arguments, self._payload))

    @Pyro5.api.expose
    def wait(self, seconds: float) -> dict[str, Any] | None:
        self._require_learner()
        try:
            result = self._process.wait(min(max(seconds, 0), 1))
        except TaskCrashed as crash:
            logger.warning("%s", crash)
            return {"crash": str(crash)}
        if result is None:
            return None
        wire.reply_with(result.data)
        return {"values": result.values, "seconds": result.seconds, "error": result.error}

    def leave(self, connection: Any) -> None:
        """End a departed learner's task, whose result must reach nobody."""
        with self._lock:
            if connection is self._learner:
                self._process.close()
                self._learner = self._payload = None
                logger.info("The learner has left.")

    def _require_learner(self) -> None:
        if wire.caller() is not self._learner:
            raise SecurityError("join first")


def keep_registered(public: Address, name_server: Address, credentials: Credentials) -> NoReturn:
    """Outlast any absence of the name server. Being refused from the start is a `UserError`."""
    has_registered, said = False, ""
    while True:
        try:
            with wire.connect(name_server, credentials, names.NAME) as proxy:
                host = public.host
                if host in ("", "0.0.0.0", "::"):  # Then where the name server sees it from.
                    host = proxy._pyroLocalSocket[0]
                proxy.register(str(address := Address(host, public.port)))
            has_registered, level = True, logging.INFO
            news = f"Registered as {address} with the name server at {name_server}."
        except (Refused, *wire.LINE_ERRORS) as error:
            news = f"Cannot use the name server at {name_server}: {wire.describe(error)}."
            if isinstance(error, Refused) and not has_registered:
                raise UserError(news) from None
            news, level = f"{news} Trying again.", logging.WARNING
        if news != said:
            logger.log(level, "%s", said := news)
        time.sleep(names.RENEW_SECONDS)
