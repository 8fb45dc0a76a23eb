"""The package's child processes, as forks of a Python that has done their imports already.

Each is still a process of its own and a child of the test's, and runs the code that it was given,
with the folder, variables and descriptors that it was given. It starts ten times as quickly.
"""

import ctypes
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil

IS_POSSIBLE = sys.platform == "linux"
WITHOUT_TORCH = [
    "stable_retro",
    "sonic_agents.envs.pool_worker",
    "sonic_agents.evaluation.trial",
    "sonic_agents.games.hosted",
    "sonic_agents.workers.emulator",
    "sonic_agents.workers.local",
]
WITH_TORCH = [*WITHOUT_TORCH, "torch._dynamo", "sonic_agents.ppo.model"]

_SET_CHILD_SUBREAPER, _GET_CHILD_SUBREAPER = 36, 37  # From Linux's prctl.h.
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
_one_at_a_time = threading.Lock()
_servers = set()


def children():
    """This process's children, less the servers."""
    return [child for child in psutil.Process().children() if child.pid not in _servers]


class ForkServer:
    """`subprocess` stands in for that module, where the package starts a `Child`."""

    def __init__(self, modules):
        self._owner = os.getpid()
        self._requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        # As text, or the package would take its file for one of the user's.
        code = Path(__file__).with_name("fork_server.py").read_text()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-u", "-c", code, str(theirs.fileno()), *modules],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                env={**os.environ, **dict.fromkeys(_ONE_THREAD, "1")},
            )
        _servers.add(self._process.pid)
        popen = type("Popen", (_Process,), {"start": self._start})
        self.subprocess = SimpleNamespace(Popen=popen, DEVNULL=subprocess.DEVNULL)

    def close(self):
        self._requests.close()
        self._process.kill()
        self._process.wait()

    def _start(self, command, **options):
        if os.getpid() != self._owner:  # A fork of the test could not adopt the server's orphans.
            return subprocess.Popen(command, **options)
        code, *arguments = command[command.index("-c") + 1 :]
        request = {
            "code": code,
            "arguments": arguments,
            "folder": str(Path.cwd()),
            "environment": options["env"],
            "descriptors": [1, 2, *options["pass_fds"]],
        }
        reading, writing = os.pipe()
        with _one_at_a_time, _adopting_orphans(), os.fdopen(reading) as answer:
            descriptors = [writing, options["stdout"], 2, *options["pass_fds"]]
            socket.send_fds(self._requests, [json.dumps(request).encode()], descriptors)
            os.close(writing)
            return SimpleNamespace(pid=int(answer.read()))


class _Process:
    """What the package uses of `subprocess.Popen`."""

    def __init__(self, command, **options):
        self._started = self.start(command, **options)
        self.pid, self.returncode = self._started.pid, None

    def poll(self):
        return self.wait(os.WNOHANG)

    def wait(self, options=0):
        if self.returncode is None:
            try:
                pid, status = os.waitpid(self.pid, options)
            except ChildProcessError:  # Other code has waited for it.
                pid, status = self.pid, 0
            if pid:
                self.returncode = os.waitstatus_to_exitcode(status)
        return self.returncode

    def kill(self):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)


@contextmanager
def _adopting_orphans():
    prctl, before = ctypes.CDLL(None).prctl, ctypes.c_int()
    prctl(_GET_CHILD_SUBREAPER, ctypes.byref(before), 0, 0, 0)
    prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        yield
    finally:
        prctl(_SET_CHILD_SUBREAPER, before.value, 0, 0, 0)
