"""An object that lives in a child process: calls travel as JSON lines, pixels in shared memory.

An empty line is the call `step()`, or the answer None, so that the commonest call needs no JSON.
`multiprocessing` would import the user's main module, and with it torch, in every child.
A child watches its parent, so it cannot outlive one that was killed.
"""

import json
import math
import mmap
import os
import pkgutil
import secrets
import select
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from sonic_agents.errors import RunError, UserError
from sonic_agents.machine.gc_tuning import collect_less_often

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
# `python -c` puts the working folder first on sys.path. -P prevents that from Python 3.11. For
# 3.10, the code replaces sys.path before it imports anything.
_PYTHON = (sys.executable, *["-P"] * (sys.version_info >= (3, 11)))
# In a process group of its own, so that Ctrl-C goes to the parent, which saves first. Not in a
# session of its own, where Linux's automatic scheduling groups would undo `nice`.
_BOOT = (
    "import os; os.setpgid(0, 0);"
    "from sonic_agents.machine.processes import _serve; _serve(*map(int, sys.argv[1:]))"
)
START_SECONDS = 120.0
EMULATOR = "An emulator process"
_ECHO = b"#"  # A line that starts so is sent back as it is.
_PIPE_BYTES = 1 << 16


class ChildError(RunError):
    """The child died, froze or raised."""


class Process(Protocol):
    """The part of `subprocess.Popen` that a `Child` needs."""

    pid: int
    returncode: Any

    def kill(self) -> None: ...

    def wait(self) -> int: ...


class Child:
    """Runs `factory(memory, **arguments)` in a new process, and calls the result's methods.

    Args:
        factory: `module:name`. Its first argument is the child's view of `memory`.
        arguments: the factory's other arguments, as plain data.
        memory_bytes: the size of `memory`, the byte array that both processes see.
        environment: variables to add to the child's environment.
        name: what errors call it.
        inherited: open file descriptors that it gets too.
    """

    def __init__(
        self,
        factory: str,
        arguments: Mapping[str, Any],
        memory_bytes: int,
        environment: Mapping[str, str],
        name: str = EMULATOR,
        inherited: Sequence[int] = (),
    ) -> None:
        def start(descriptors: Sequence[int]) -> Process:
            return subprocess.Popen(
                [*_python_command(_BOOT, "-u"), *map(str, (*descriptors, os.getpid()))],
                pass_fds=(*descriptors, *inherited),
                stdin=subprocess.DEVNULL,
                stdout=2,  # Whatever it prints is no result.
                env={**os.environ, **_ONE_THREAD, **environment},
            )

        self._connect(start, memory_bytes, name)
        self.send(factory, arguments)

    def _connect(
        self, start: Callable[[Sequence[int]], Process], memory_bytes: int, name: str
    ) -> None:
        """`start` is given the child's descriptors: for calls, for answers, and of the memory."""
        self._name, self._unread, self._is_calling = name, b"", False
        self._owner = os.getpid()
        (their_calls, self._calls), (self._answers, their_answers) = _pipe(), _pipe()
        with their_calls, their_answers, _nameless_file() as shared:
            shared.truncate(memory_bytes)
            self.memory = map_memory(shared.fileno())
            self.process = start([file.fileno() for file in (their_calls, their_answers, shared)])
        self._poll = select.poll()
        self._poll.register(self._answers, select.POLLIN)
        self.close = weakref.finalize(
            self, _stop, os.getpid(), self.process, self._calls, self._answers
        )

    def fileno(self) -> int:
        """Readable when an answer has come, or the child has died."""
        return self._answers.fileno()

    def send(self, method: str, *arguments: Any) -> None:
        """Start a call. A dead child shows in `receive`."""
        self._write(json.dumps([method, arguments]).encode() + b"\n")

    def send_step(self) -> None:
        """The same as `send("step")`, but quicker."""
        self._write(b"\n")

    def receive(self, timeout: float = START_SECONDS) -> Any:
        """The result of the oldest unanswered call."""
        if not (line := self._read_line(timeout)):
            return None
        status, result = json.loads(line)
        if status == "refused":
            raise UserError(result)
        if status == "stopped":
            raise ChildError(result)
        if status == "failed":
            raise ChildError(f"{self._name} failed:\n{result}")
        return result

    def call(self, method: str, *arguments: Any) -> Any:
        if self._is_calling:
            self.drop_answers()
        self._is_calling = True
        self.send(method, *arguments)
        result = self.receive()
        self._is_calling = False
        return result

    def drop_answers(self) -> None:
        """Wait for any calls that were cut short, as by Ctrl-C, and forget their results."""
        token = secrets.token_hex(8).encode()
        self._write(_ECHO + token + b"\n")
        while not self._read_line(START_SECONDS).endswith(token):
            pass

    def end_group_if_exited(self) -> None:
        """If the child has exited, end the processes that it has left behind."""
        if isinstance(self.process, subprocess.Popen) and self.process.poll() is not None:
            _end_group(self.process.pid)

    def _read_line(self, timeout: float) -> bytes:
        while b"\n" not in self._unread:
            if not self._answers.closed and not self._poll.poll(timeout * 1000):
                self.close()
                raise ChildError(f"{self._name} gave no answer for {timeout:g} s.")
            if self._answers.closed or not (part := self._answers.read(_PIPE_BYTES)):
                self.close()
                raise ChildError(f"{self._name} {_ending(self.process.returncode)}.")
            self._unread += part
        line, _, self._unread = self._unread.partition(b"\n")
        return line

    def _write(self, data: bytes) -> None:
        if os.getpid() != self._owner:
            raise UserError(
                "This environment was made before a fork, and its emulator answers only the "
                "process that made it. Make each environment in the process that uses it."
            )
        try:
            while data:
                data = data[self._calls.write(data) :]
        except (OSError, ValueError):  # The child has died, or has been closed.
            return


def module_command(module: str) -> list[str]:
    """The command `python -m module`, except that it imports only from where this process does."""
    return _python_command(f"import runpy; runpy.run_module({module!r}, None, '__main__', True)")


def _python_command(code: str, *options: str) -> list[str]:
    path = [str(entry) for entry in sys.path]
    return [*_PYTHON, *options, "-c", f"import sys; sys.path[:] = {path!a}; {code}"]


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


def _pipe() -> tuple[FileIO, FileIO]:
    """Two pipes wake a process more quickly than a pair of sockets does."""
    reading, writing = os.pipe()
    return FileIO(reading), FileIO(writing, "w")


def map_memory(descriptor: int) -> np.ndarray:
    return np.frombuffer(mmap.mmap(descriptor, 0), np.uint8)


def _stop(owner: int, process: Process, *connections: Any) -> None:
    if os.getpid() == owner:  # A forked copy of the parent must leave the child alone.
        if isinstance(process, subprocess.Popen):
            _end_group(process.pid)
        process.kill()
        process.wait()
    for connection in connections:
        connection.close()


def _end_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # It is empty, or does not exist yet.
        os.killpg(leader, signal.SIGKILL)


def _ending(code: int) -> str:
    return f"was ended by a signal ({signal.strsignal(-code)})" if code < 0 else f"exited ({code})"


def exit_unless(is_wanted: Callable[[], bool], with_group: bool = False) -> None:
    """Have this process exit once it is not wanted, whatever it is doing then."""

    def watch() -> None:
        while is_wanted():
            time.sleep(0.5)
        if with_group:
            _end_group(os.getpid())
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def answer_calls(calls: int, answers: int, target: Any = None, memory: int = -1) -> None:
    """A child's whole life, on these descriptors. With no `target`, the first call makes it."""
    with suppress(BrokenPipeError), os.fdopen(answers, "wb") as replies:
        for line in os.fdopen(calls, "rb"):
            if not line.endswith(b"\n"):
                return
            if line.startswith(_ECHO):
                os.write(answers, line)
                continue
            call: Any = ("step", ()) if line == b"\n" else json.loads(line)
            method, arguments = call
            try:
                if target is None:
                    target = pkgutil.resolve_name(method)(map_memory(memory), **arguments[0])
                    continue
                reply = ["ok", getattr(target, method)(*arguments)]
            except UserError as error:
                reply = ["refused", str(error)]
            except RunError as error:
                reply = ["stopped", str(error)]
            except Exception:
                reply = ["failed", traceback.format_exc()]
            replies.write(b"\n" if reply == ["ok", None] else json.dumps(reply).encode() + b"\n")
            replies.flush()


def _serve(calls: int, answers: int, memory: int, parent: int) -> None:
    exit_unless(lambda: os.getppid() == parent, with_group=True)
    collect_less_often()
    for descriptor in (calls, answers):
        os.set_inheritable(descriptor, False)
    answer_calls(calls, answers, memory=memory)
    _end_group(os.getpid())  # The parent has gone.
