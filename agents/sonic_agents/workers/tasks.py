"""What a task is, and how a worker runs one: a name from a table, plain data, and arrays."""

import time
import traceback
import uuid
from collections.abc import Mapping
from typing import Any, NamedTuple

import safetensors.numpy

from sonic_agents import registry
from sonic_agents.agent import Arrays
from sonic_agents.errors import RunError, UserError
from sonic_agents.machine import imports
from sonic_agents.runs.checkpoints import to_bytes

MAX_ARRAY_BYTES = 128 << 20

# Each is `function(arguments, arrays) -> (values, arrays)`, and depends on nothing else.
# An agent's own tasks are in its spec.
TASKS = {
    "echo": "sonic_agents.workers.tasks:echo",
    "episode": "sonic_agents.loops.on_workers:play_for_learner",
}


class Payload(NamedTuple):
    """Arrays as safetensors bytes. A worker is sent one once, however many tasks share it."""

    key: str
    data: bytes

    @classmethod
    def of(cls, arrays: Arrays) -> "Payload":
        return cls(uuid.uuid4().hex, _pack(arrays))


class Task(NamedTuple):
    name: str
    arguments: Mapping[str, Any]
    payload: Payload


class Result(NamedTuple):
    values: dict[str, Any]
    data: bytes
    seconds: float  # Inside the task.
    error: str | None = None

    @property
    def arrays(self) -> Arrays:
        return safetensors.numpy.load(self.data)


def execute(name: str, arguments: Mapping[str, Any], data: bytes) -> Result:
    """A failure comes back as data, since an exception cannot cross every wire."""
    try:
        function, arrays = _find_task(name, arguments), safetensors.numpy.load(data)
        start = time.perf_counter()
        values, arrays = function(arguments, arrays)
        seconds = time.perf_counter() - start
        return Result(values, _pack(arrays), seconds)
    except (UserError, RunError) as error:
        return Result({}, b"", 0.0, str(error))
    except Exception:
        return Result({}, b"", 0.0, traceback.format_exc())


def echo(arguments: Mapping[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Wait for `seconds`, and give back what came. It times and tests a pool."""
    time.sleep(arguments.get("seconds", 0))
    return dict(arguments), arrays if arguments.get("arrays", True) else {}


def _find_task(name: str, arguments: Mapping[str, Any]) -> Any:
    is_agents = name not in TASKS and "agent" in arguments
    tasks = registry.find_agent(arguments["agent"]).tasks if is_agents else TASKS
    if name not in tasks:
        raise UserError(f"There is no task called {name[:80]!r}.")
    return imports.load(tasks[name]) if isinstance(tasks[name], str) else tasks[name]


def _pack(arrays: Arrays) -> bytes:
    if len(data := to_bytes(arrays)) > MAX_ARRAY_BYTES:
        raise UserError(
            f"A task's arrays take {len(data) >> 20:,} MiB, over the limit of "
            f"{MAX_ARRAY_BYTES >> 20}. Use a smaller network or smaller frames."
        )
    return data
