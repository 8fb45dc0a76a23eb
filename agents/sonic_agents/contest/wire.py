"""gym-remote's transport: JSON messages, each ended by a form feed, on a Unix stream socket."""

import json
import os
import reprlib
import select
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from pathlib import Path
from typing import Any

from sonic_agents.errors import RunError, UserError

MAX_MESSAGE_BYTES = 64 << 10
MESSAGE_SECONDS = 30.0  # To finish a message that has begun, or to take one in.
WAIT_SECONDS = 600.0  # For the other side to start.
_MAX_ADDRESS_BYTES = 100


class Ending(IntEnum):
    """The `exception` of a `close` or `exception` message."""

    ERROR = 0
    STEPS_SPENT = 1
    TIME_SPENT = 2
    CLIENT_LEFT = 3
    SERVER_LEFT = 4
    RESET = 5


class ProtocolError(RunError):
    """The peer died, fell silent or broke the protocol."""


class SilenceError(ProtocolError):
    """No whole message came in time."""


class Connection:
    """One end of the socket. `peer` names the other in errors.

    A step runs through here with caches that the emulator has just emptied, where every call costs
    tens of microseconds. So the socket does not block, and is waited on only when it must be.
    """

    def __init__(self, stream: socket.socket, peer: str) -> None:
        self.stream, self.peer = stream, peer
        self._buffer = b""
        stream.setblocking(False)

    def send(self, kind: str, content: dict[str, Any]) -> None:
        self.write(json.dumps({"type": kind, "content": content}))

    def write(self, message: str) -> None:
        """A peer that has gone shows in `receive`, which first reads whatever it left."""
        data = f"{message}\f".encode()
        while data:
            try:
                data = data[self.stream.send(data) :]
            except BlockingIOError:
                if not select.select([], [self.stream], [], MESSAGE_SECONDS)[1]:
                    raise ProtocolError(f"The {self.peer} has stopped reading.") from None
            except OSError:
                return

    def has_data(self, within: float = 0.0) -> bool:
        """Whether anything has come, or comes `within` some seconds, which are spent awake."""
        deadline = time.monotonic() + within
        while not (self._buffer or self._read()):
            if time.monotonic() >= deadline:
                return False
            os.sched_yield()  # The peer may be waiting for this core.
        return True

    def receive(self, timeout: float = MESSAGE_SECONDS) -> tuple[str, dict[str, Any]]:
        """The next message's type and content."""
        deadline = time.monotonic() + timeout
        while b"\f" not in self._buffer:
            if len(self._buffer) > MAX_MESSAGE_BYTES:
                raise ProtocolError(f"The {self.peer} sent a message of over 64 KiB.")
            if not select.select([self.stream], [], [], max(0, deadline - time.monotonic()))[0]:
                raise SilenceError(f"The {self.peer} sent no whole message in {timeout:g} s.")
            self._read()
        text, _, self._buffer = self._buffer.partition(b"\f")
        try:
            message = json.loads(text.decode())
            if isinstance(message["type"], str) and isinstance(message["content"], dict):
                return message["type"], message["content"]
        except (ValueError, KeyError, TypeError, RecursionError):
            pass
        raise self.refusal("something that is not a gym-remote message", text)

    def refusal(self, what: str, value: Any) -> ProtocolError:
        return ProtocolError(f"The {self.peer} sent {what}: {reprlib.repr(value)}.")

    def close(self, ending: Ending, reason: str | None = None) -> None:
        """Say why, and hang up. A second call does nothing."""
        if self.stream.fileno() >= 0:
            message = {"type": "close", "content": {"reason": reason, "exception": int(ending)}}
            with suppress(OSError):
                self.stream.send(json.dumps(message).encode() + b"\f")
            self.stream.close()

    def _read(self) -> bool:
        try:
            data = self.stream.recv(4096)
        except BlockingIOError:
            return False
        except OSError:
            data = b""
        if not data:
            raise ProtocolError(f"The {self.peer} went away without closing: it may have crashed.")
        self._buffer += data
        return True


@contextmanager
def address_in(folder: Path) -> Iterator[str]:
    """The socket's address. It is limited to about 100 bytes, which a deep folder can exceed."""
    path = str(folder / "sock")
    if len(os.fsencode(path)) <= _MAX_ADDRESS_BYTES:
        yield path
        return
    if not Path("/proc/self/fd").is_dir():
        raise UserError(f"{path} is too long for a socket. Use a shorter --socket-dir.")
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{descriptor}/sock"
    finally:
        os.close(descriptor)
