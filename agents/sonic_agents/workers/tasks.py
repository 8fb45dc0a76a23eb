"""What a task is, and how a worker runs one: a name from a table, plain data, and arrays."""

import time
import traceback
import uuid
from collections.abc import Mapping
from typing import Any, NamedTuple

import safetensors.numpy

from sonic_agents import registry
from sonic_agents.errors import RunError, UserError
from sonic_agents.runs.checkpoints import Arrays, to_bytes

MAX_ARRAY_BYTES = 128 << 20

# Each is `function(arguments, arrays) -> (values, arrays)`, and depends on nothing else.
TASKS = {
    "echo": "sonic_agents.workers.tasks:echo",
    "adapt": "sonic_agents.meta.task:adapt",
    "genome": "sonic_agents.evolution.task:play_genome",
    "q_episode": "sonic_agents.evolution.cerl.task:play_q_network",
    "shaped_ppo": "sonic_agents.evolution.rewards.task:train_and_score",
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
        if name not in TASKS:
            raise UserError(f"There is no task called {name[:80]!r}.")
        function, arrays = registry.load(TASKS[name]), safetensors.numpy.load(data)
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


def _pack(arrays: Arrays) -> bytes:
    if len(data := to_bytes(arrays)) > MAX_ARRAY_BYTES:
        raise UserError(
            f"A task's arrays take {len(data) >> 20:,} MiB, over the limit of "
            f"{MAX_ARRAY_BYTES >> 20}. Use a smaller network or smaller frames."
        )
    return data
