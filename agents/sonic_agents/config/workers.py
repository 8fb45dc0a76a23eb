"""The config keys of an agent that trains on workers."""

import re
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from sonic_agents.config.values import Count, Positive, Section
from sonic_agents.machine.processes import available_cores

NAME_SERVER_PORT = 9090
MAX_LOCAL_WORKERS = 256
MEMORY_MIB = 4096


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @classmethod
    def parse(cls, text: str, default_port: int = NAME_SERVER_PORT) -> "Address":
        match = re.fullmatch(r"(?:([\w.-]+)|\[([\w:.%]+)\])(?::(\d{1,5}))?/?", text, re.ASCII)
        if not match or not 0 < int(match[3] or default_port) < 65536:
            raise ValueError("should name a host and a port, as in 10.0.0.1:9090 or [::1]:9090")
        return cls(match[1] or match[2], int(match[3] or default_port))


def _workers(value: Any) -> str:
    text = str(value).strip()
    scheme, _, place = text.partition("://")
    if scheme.lower() in ("pyro", "ray"):
        Address.parse(place)
        return f"{scheme.lower()}://{place}"
    if text != "auto" and not (text.isdecimal() and 0 < int(text) <= MAX_LOCAL_WORKERS):
        raise ValueError(
            f"should be auto, a number from 1 to {MAX_LOCAL_WORKERS}, pyro://HOST:PORT, "
            "ray://HOST:PORT or ray://auto"
        )
    return text


Workers = Annotated[str, BeforeValidator(_workers)]


class PoolParams(Section):
    """None of these changes a result, except A3C's, which depends on the pool."""

    workers: Workers = "auto"
    """The pool, as `--workers` gives it: `auto`, a number, `pyro://HOST:PORT` or
    `ray://HOST:PORT`."""
    worker_wait: Annotated[Positive, Field(le=1e9)] = 300.0
    """The seconds to wait with no worker, before saving and stopping."""
    worker_silence: Annotated[Positive, Field(ge=1, le=3600)] = 30.0
    """The seconds without a heartbeat after which a worker counts as lost."""
    worker_memory: Count = MEMORY_MIB
    """The MiB past which a worker's process is restarted."""

    def local_workers(self, most: int) -> int:
        """The processes that this machine runs, for `most` tasks at a time."""
        workers = self.workers or "auto"
        return (
            0
            if "://" in workers
            else min(most, available_cores() if workers == "auto" else int(workers))
        )
