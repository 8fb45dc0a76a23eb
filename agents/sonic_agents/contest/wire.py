"""gym-remote's transport: JSON messages, each ended by a form feed, on a Unix stream socket."""

import json
import os
import reprlib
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


class Connection:
    """One end of the socket. `peer` names the other in errors."""

    def __init__(self, stream: socket.socket, peer: str) -> None:
        self.stream, self.peer = stream, peer
        self._buffer = b""
        self._timeout: float | None = None

    @property
    def has_data(self) -> bool:
        return bool(self._buffer)

    def send(self, kind: str, content: dict[str, Any]) -> None:
        """A peer that has gone shows in `receive`, which first reads whatever it left."""
        try:
            self._set_timeout(MESSAGE_SECONDS)
            self.stream.sendall(json.dumps({"type": kind, "content": content}).encode() + b"\f")
        except TimeoutError:
            raise ProtocolError(f"The {self.peer} has stopped reading.") from None
        except OSError:
            pass

    def receive(self, timeout: float = MESSAGE_SECONDS) -> tuple[str, dict[str, Any]]:
        """The next message's type and content."""
        deadline, left = time.monotonic() + timeout, timeout
        while b"\f" not in self._buffer:
            if len(self._buffer) > MAX_MESSAGE_BYTES:
                raise ProtocolError(f"The {self.peer} sent a message of over 64 KiB.")
            try:
                if left <= 0:
                    raise TimeoutError
                self._set_timeout(left)
                data = self.stream.recv(MAX_MESSAGE_BYTES)
            except TimeoutError:
                raise ProtocolError(
                    f"The {self.peer} sent no whole message in {timeout:g} s."
                ) from None
            except OSError:
                data = b""
            if not data:
                raise ProtocolError(
                    f"The {self.peer} went away without closing: it may have crashed."
                )
            self._buffer += data
            left = deadline - time.monotonic()
        text, _, self._buffer = self._buffer.partition(b"\f")
        try:
            message = json.loads(text)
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
                self.stream.setblocking(False)
                self.stream.send(json.dumps(message).encode() + b"\f")
            self.stream.close()

    def _set_timeout(self, seconds: float) -> None:
        if seconds != self._timeout:  # It is a system call, and this runs on every step.
            self.stream.settimeout(seconds)
            self._timeout = seconds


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
