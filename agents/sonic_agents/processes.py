"""An object that lives in a child process: calls travel as JSON lines, pixels in shared memory.

An empty line is the call `step()`, or the answer None, so that the commonest call needs no JSON.
`multiprocessing` would import the user's main module, and with it torch, in every child.
A child watches its parent, so it cannot outlive one that was killed.
"""

import importlib
import json
import math
import mmap
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from sonic_agents.errors import RunError, UserError

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
# In a process group of its own, so that Ctrl-C goes to the parent, which saves first. Not in a
# session of its own, where Linux's automatic scheduling groups would undo `nice`.
_BOOT = (
    "import os; os.setpgid(0, 0); import json, sys; sys.path[:] = json.loads(sys.argv[1]);"
    "from sonic_agents.processes import _serve; _serve(*map(int, sys.argv[2:]))"
)
START_SECONDS = 120.0


class ChildError(RunError):
    """The child died, froze or raised."""


class Child:
    """Runs `factory(memory, **arguments)` in a new process, and calls the result's methods.

    Args:
        factory: `module:name`. Its first argument is the child's view of `memory`.
        arguments: the factory's other arguments, as plain data.
        memory_bytes: the size of `memory`, the byte array that both processes see.
        environment: variables to add to the child's environment.
        name: what errors call it.
    """

    def __init__(
        self,
        factory: str,
        arguments: Mapping[str, Any],
        memory_bytes: int,
        environment: Mapping[str, str],
        name: str = "An emulator process",
    ) -> None:
        self._name = name
        self._socket, theirs = socket.socketpair()
        self._replies = self._socket.makefile("rb")
        with theirs, _nameless_file() as shared:
            shared.truncate(memory_bytes)
            self.memory = _map(shared.fileno())
            descriptors = (theirs.fileno(), shared.fileno())
            self.process = subprocess.Popen(
                [sys.executable, "-u", "-c", _BOOT, json.dumps([str(entry) for entry in sys.path])]
                + [str(number) for number in (*descriptors, os.getpid())],
                pass_fds=descriptors,
                stdin=subprocess.DEVNULL,
                stdout=2,  # Whatever it prints is no result.
                env={**os.environ, **_ONE_THREAD, **environment},
            )
        self.close = weakref.finalize(
            self, _stop, os.getpid(), self.process, self._socket, self._replies
        )
        self.send(factory, arguments)

    def fileno(self) -> int:
        """Readable when an answer has come, or the child has died."""
        return self._socket.fileno()

    def send(self, method: str, *arguments: Any) -> None:
        """Start a call. A dead child shows in `receive`."""
        with suppress(OSError):
            self._socket.sendall(json.dumps([method, arguments]).encode() + b"\n")

    def send_step(self) -> None:
        """The same as `send("step")`, but quicker."""
        try:
            self._socket.send(b"\n")
        except OSError:
            return

    def receive(self, timeout: float = START_SECONDS) -> Any:
        """The result of the oldest unanswered call."""
        try:
            if timeout != self._socket.timeout:  # Setting it is a system call.
                self._socket.settimeout(timeout)
            line = self._replies.readline()
        except TimeoutError:
            self.close()
            raise ChildError(f"{self._name} gave no answer for {timeout:g} s.") from None
        except OSError:
            line = b""
        if line == b"\n":
            return None
        if not line.endswith(b"\n"):
            self.close()
            raise ChildError(f"{self._name} {_ending(self.process.returncode)}.")
        status, result = json.loads(line)
        if status == "refused":
            raise UserError(result)
        if status == "failed":
            raise ChildError(f"{self._name} failed:\n{result}")
        return result

    def call(self, method: str, *arguments: Any) -> Any:
        self.send(method, *arguments)
        return self.receive()


def available_cores() -> int:
    """The CPUs that this process may use, under a CPU mask or a container's quota."""
    limits = [os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        limits.append(math.ceil(int(quota) / int(period)))
    return min(limits)


def yield_to_parent() -> None:
    """Waking this child will not interrupt its parent, which has others to wake first."""
    if hasattr(os, "SCHED_BATCH"):
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _nameless_file() -> Any:
    if hasattr(os, "memfd_create"):  # Unlike /dev/shm, it has no 64 MB cap in a container.
        return os.fdopen(os.memfd_create("sonic-agents"), "r+b")
    return tempfile.TemporaryFile()


def _map(descriptor: int) -> np.ndarray:
    return np.frombuffer(mmap.mmap(descriptor, 0), np.uint8)


def _stop(owner: int, process: "subprocess.Popen[bytes]", *connections: Any) -> None:
    if os.getpid() == owner:  # A forked copy of the parent must leave the child alone.
        process.kill()
        process.wait()
    for connection in connections:
        connection.close()


def _ending(code: int) -> str:
    return f"was ended by a signal ({signal.strsignal(-code)})" if code < 0 else f"exited ({code})"


def exit_unless(is_wanted: Callable[[], bool]) -> None:
    """Have this process exit once it is not wanted, whatever it is doing then."""

    def watch() -> None:
        while is_wanted():
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _serve(socket_descriptor: int, memory_descriptor: int, parent: int) -> None:
    exit_unless(lambda: os.getppid() == parent)
    connection = socket.socket(fileno=socket_descriptor)
    target = None
    with suppress(ConnectionError):
        for line in connection.makefile("rb"):
            if not line.endswith(b"\n"):
                return
            call: Any = ("step", ()) if line == b"\n" else json.loads(line)
            method, arguments = call
            try:
                if target is None:
                    module, _, name = method.partition(":")
                    factory = getattr(importlib.import_module(module), name)
                    target = factory(_map(memory_descriptor), **arguments[0])
                    continue
                reply = ["ok", getattr(target, method)(*arguments)]
            except UserError as error:
                reply = ["refused", str(error)]
            except Exception:
                reply = ["failed", traceback.format_exc()]
            connection.sendall(
                b"\n" if reply == ["ok", None] else json.dumps(reply).encode() + b"\n"
            )
