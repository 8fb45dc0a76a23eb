"""Pyro5, cut down to plain JSON and raw bytes between peers that have proved the secret.

Importing this changes Pyro5's settings for the whole process.
"""

import ipaddress
import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import Pyro5.api
from Pyro5 import errors, protocol, serializers
from Pyro5.callcontext import current_context

from sonic_agents.config.workers import Address
from sonic_agents.errors import UserError
from sonic_agents.workers.pyro.credentials import EXCHANGE_SECONDS, SECRET, Credentials, Refused
from sonic_agents.workers.tasks import MAX_ARRAY_BYTES

logger = logging.getLogger(__name__)

LINE_ERRORS = (OSError, errors.PyroError, UnicodeError)  # The last is a malformed host name.
_BYTES = "ARRS"  # The annotation that holds arrays.


class _PlainJson(serializers.JsonSerializer):
    """Builds no object that a message names. Any exception becomes a `PyroError`."""

    @classmethod
    def dict_to_class(cls, data: dict[str, Any]) -> Exception:
        if data.get("__exception__"):
            return errors.PyroError(f"{data['__class__']}: {data.get('args')}")
        raise errors.SecurityError("a message may hold only plain data")


class _Uncompressed(protocol.ReceivingMessage):
    """Pyro5 checks a message's size before it inflates it."""

    def __init__(self, header: bytes, payload: bytes | None = None) -> None:
        super().__init__(header)
        if self.flags & protocol.FLAGS_COMPRESSED:
            raise errors.ProtocolError("compressed messages are refused")
        if payload is not None:
            self.add_payload(payload)


def _restrict() -> None:
    config, plain = Pyro5.api.config, _PlainJson()
    config.reset(use_environment=False)
    config.SERIALIZER, config.ITER_STREAMING, config.SOCK_NODELAY = "json", False, True
    config.MAX_MESSAGE_SIZE = MAX_ARRAY_BYTES + (8 << 20)
    config.THREADPOOL_SIZE = 256
    for table, key in ((serializers.serializers, "json"), (serializers.serializers_by_id, 3)):
        table.clear()
        table[key] = plain
    protocol.ReceivingMessage = _Uncompressed


_restrict()


class Server(Pyro5.api.Daemon):
    """Serves one object, as `name`.

    Args:
        public_host: where others are told to find it, if that is not `address`.
        on_disconnect: is given a client's connection once that has closed.
    """

    def __init__(
        self,
        address: Address,
        credentials: Credentials,
        name: str,
        served: object,
        public_host: str | None = None,
        on_disconnect: Callable[[Any], None] = lambda _: None,
    ) -> None:
        for host in (address.host, public_host or address.host):
            if not (credentials.secret or is_loopback(host)):
                raise UserError(
                    f"Other machines can reach {host or 'every address'}, so it needs a shared "
                    f"secret. Set {SECRET} to the same value everywhere, such as one from: "
                    "openssl rand -hex 32"
                )
        try:
            super().__init__(*address)
        except (OSError, UnicodeError) as error:
            raise UserError(f"Cannot listen on {address}: {describe(error)}.") from None
        self._credentials = credentials
        self.clientDisconnect = on_disconnect
        self.address = Address(address.host, self.sock.getsockname()[1])
        self.register(served, name)

    def start(self) -> None:
        """Serve from a thread, because Pyro5's loop would swallow Ctrl-C."""
        threading.Thread(target=self.requestLoop, daemon=True).start()

    def validateHandshake(self, conn: Any, data: Any) -> None:
        # Reached only if Pyro5 stops calling `_handshake`, and then nobody should get in.
        raise errors.SecurityError("the secret has not been proved")

    def _handshake(self, conn: Any, denied_reason: str | None = None) -> bool:
        if denied_reason:
            return False
        try:
            peer = conn.sock.getpeername()[0]
            conn.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            conn.sock = self._credentials.admit(conn.sock)
        except Refused as error:
            logger.warning("Refused a connection from %s: %s.", peer, error)
            return False
        except OSError:
            return False
        return True


@contextmanager
def connect(
    address: Address, credentials: Credentials, name: str, timeout: float = EXCHANGE_SECONDS
) -> Iterator[Any]:
    """A proxy for this thread alone. A call fails once the line has been silent for `timeout`."""
    with socket.create_connection(address, min(timeout, EXCHANGE_SECONDS)) as plain:
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with closing(credentials.enter(plain)) as connection:
            connection.settimeout(timeout)
            yield Pyro5.api.Proxy(name, connected_socket=connection)


@contextmanager
def sending(data: bytes | None) -> Iterator[None]:
    """Attach bytes to the call that is made inside."""
    current_context.annotations = {} if data is None else {_BYTES: data}
    try:
        yield
    finally:
        current_context.annotations = {}


def bytes_of_call() -> bytes | None:
    data = current_context.annotations.get(_BYTES)
    return None if data is None else bytes(data)


def reply_with(data: bytes) -> None:
    current_context.response_annotations = {_BYTES: data}


def bytes_of_reply() -> bytes:
    return bytes(current_context.response_annotations.get(_BYTES, b""))


def caller() -> Any:
    """The connection of the call that this thread is serving."""
    return current_context.client


def is_loopback(host: str) -> bool:
    try:
        found = socket.getaddrinfo(host, None) if host == "localhost" else [[[host]]]
        return all(ipaddress.ip_address(entry[-1][0]).is_loopback for entry in found)
    except (OSError, ValueError):
        return False


def describe(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).rstrip(".")
