"""Many children that are forks of one, which has done the slow part of starting for them all.

Forks share their memory until they write to it. So eight emulators start as quickly as one, and
push less of each other out of the CPU's caches, which makes their steps about a tenth quicker.
The trainer itself is never forked: it has torch's threads, and perhaps an emulator of its own.
"""

import ctypes
import gc
import os
import pkgutil
import signal
import socket
import sys
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sonic_agents.machine.processes import (
    EMULATOR,
    Child,
    ChildError,
    answer_calls,
    map_memory,
)

_SET_PARENT_DEATH_SIGNAL = 1  # From Linux's prctl.h.


class Forker:
    """Makes children that each hold `factory(**arguments)(memory)`.

    The first call runs once, before the forks, and the second in each child.
    """

    def __init__(
        self,
        factory: str,
        arguments: Mapping[str, Any],
        memory_bytes: int,
        environment: Mapping[str, str],
    ) -> None:
        self._recipe = {"factory": factory, "arguments": arguments}
        self._memory_bytes, self._environment = memory_bytes, environment
        self._original: _Original | None = None

    def child(self) -> Child:
        if sys.platform != "linux":  # On macOS, the system's own libraries do not survive a fork.
            return Child(f"{__name__}:_build", self._recipe, self._memory_bytes, self._environment)
        if self._original:
            try:
                return _Fork(self._original, self._memory_bytes)
            except ChildError:  # It has died, and its forks with it.
                self.close()
        self._original = _Original(self._recipe, self._environment)
        return _Fork(self._original, self._memory_bytes)

    def close(self) -> None:
        """Ends the forks too."""
        if self._original:
            self._original.close()
            self._original = None


class _Original(Child):
    def __init__(self, recipe: Mapping[str, Any], environment: Mapping[str, str]) -> None:
        self._socket, theirs = socket.socketpair()  # Only a socket can carry descriptors.
        weakref.finalize(self, self._socket.close)
        with theirs:
            arguments = {**recipe, "descriptor": theirs.fileno()}
            super().__init__(
                f"{__name__}:_ForkServer", arguments, 1, environment, inherited=[theirs.fileno()]
            )

    def fork(self, descriptors: Sequence[int]) -> "_ForkedProcess":
        try:
            socket.send_fds(self._socket, [b"."], descriptors)
        except OSError:
            self.receive()  # It has died, which this reports.
        return _ForkedProcess(self, self.call("fork"))


class _Fork(Child):
    def __init__(self, original: _Original, memory_bytes: int) -> None:
        self._connect(original.fork, memory_bytes, EMULATOR)


class _ForkedProcess:
    """Only its own parent can wait for a process, so the original does."""

    def __init__(self, original: _Original, pid: int) -> None:
        self.pid, self.returncode, self._original = pid, -int(signal.SIGKILL), original

    def kill(self) -> None:
        try:
            self.returncode = self._original.call("end", self.pid)
        except ChildError:  # A fork is killed when its original ends.
            return

    def wait(self) -> int:
        return self.returncode


class _ForkServer:
    def __init__(
        self, _: np.ndarray, factory: str, arguments: dict[str, Any], descriptor: int
    ) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._finish = pkgutil.resolve_name(factory)(**arguments)
        gc.freeze()  # Else each fork's collector would write to every object, and so copy it.

    def fork(self) -> int:
        calls, answers, memory = descriptors = socket.recv_fds(self._socket, 1, 3)[1]
        original = os.getpid()
        if not (pid := os.fork()):
            try:
                ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, int(signal.SIGKILL))
                if os.getppid() == original:
                    answer_calls(calls, answers, self._finish(map_memory(memory)))
            finally:
                os._exit(1)
        for descriptor in descriptors:
            os.close(descriptor)
        return pid

    def end(self, pid: int) -> int:
        os.kill(pid, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _build(memory: np.ndarray, factory: str, arguments: dict[str, Any]) -> Any:
    return pkgutil.resolve_name(factory)(**arguments)(memory)
