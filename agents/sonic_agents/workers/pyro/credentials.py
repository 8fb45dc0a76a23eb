"""Who may connect: a shared secret, proved both ways by challenge and response, and TLS.

The exchange comes before any Pyro5 message, so a stranger reaches no parser but this one.
"""

import hmac
import os
import secrets
import socket
import ssl
import time
from dataclasses import dataclass, field
from pathlib import Path

from sonic_agents.errors import UserError
from sonic_agents.machine.files import read_text

SECRET, SECRET_FILE = "SONIC_AGENTS_SECRET", "SONIC_AGENTS_SECRET_FILE"
TLS_CERT, TLS_KEY = "SONIC_AGENTS_TLS_CERT", "SONIC_AGENTS_TLS_KEY"
MIN_SECRET_LENGTH = 16  # An eavesdropper could try every shorter one against a recorded proof.
EXCHANGE_SECONDS = 10.0
_GREETING = b"sonic-agents/1"  # The number is the protocol's version.
_PLAIN, _TLS = b"-", b"+"
_SIZE = 32


class Refused(UserError):
    """The two sides' credentials or protocols differ. The message completes "Not using X: "."""


@dataclass(frozen=True)
class Credentials:
    secret: bytes = field(default=b"", repr=False)
    client_tls: ssl.SSLContext | None = None
    server_tls: ssl.SSLContext | None = None

    @classmethod
    def from_environment(cls, serving: bool = False) -> "Credentials":
        """Never from a flag or a config, which other users and run folders would see."""
        secret, path = os.environ.get(SECRET, "").strip(), os.environ.get(SECRET_FILE)
        if secret and path:
            raise UserError(f"Set {SECRET} or {SECRET_FILE}, not both.")
        if path:
            secret = read_text(Path(path).expanduser(), 4096).strip()
        if (secret or path) and len(secret) < MIN_SECRET_LENGTH:
            raise UserError(
                f"The secret should have at least {MIN_SECRET_LENGTH} characters. "
                "Make one with: openssl rand -hex 32"
            )
        return cls(os.fsencode(secret), *_tls_contexts(serving))

    def admit(self, connection: socket.socket) -> socket.socket:
        """The server's side. It proves nothing until the client has."""
        connection.settimeout(EXCHANGE_SECONDS)
        ours = secrets.token_bytes(_SIZE)
        connection.sendall(_GREETING + (_TLS if self.server_tls else _PLAIN) + ours)
        if self.server_tls:
            connection = self.server_tls.wrap_socket(connection, server_side=True)
        reply = _receive(connection, 2 * _SIZE)
        theirs, proof = reply[:_SIZE], reply[_SIZE:]
        if not hmac.compare_digest(proof, self._proof(b"client", ours + theirs)):
            connection.sendall(bytes(_SIZE))
            raise Refused("its secret is not ours")
        connection.sendall(self._proof(b"server", ours + theirs))
        return connection

    def enter(self, connection: socket.socket) -> socket.socket:
        """The client's side."""
        greeting = _receive(connection, len(_GREETING) + 1 + _SIZE)
        mode, theirs = greeting[-_SIZE - 1 : -_SIZE], greeting[-_SIZE:]
        if not greeting.startswith(_GREETING):
            raise Refused("it is not sonic-agents, or is a version with another protocol")
        if (mode == _TLS) != bool(self.client_tls):
            raise Refused(f"only one side uses TLS: set {TLS_CERT} on both or on neither")
        if self.client_tls:
            try:
                connection = self.client_tls.wrap_socket(connection)
            except ssl.SSLCertVerificationError as error:
                raise Refused(f"its certificate is not trusted ({error.verify_message})") from None
        ours = secrets.token_bytes(_SIZE)
        connection.sendall(ours + self._proof(b"client", theirs + ours))
        proof = _receive(connection, _SIZE)
        if not hmac.compare_digest(proof, self._proof(b"server", theirs + ours)):
            connection.close()
            raise Refused(f"its secret differs: give both sides the same {SECRET}")
        return connection

    def _proof(self, role: bytes, nonces: bytes) -> bytes:
        return hmac.digest(self.secret, _GREETING + role + nonces, "sha256")


def _tls_contexts(serving: bool) -> tuple[ssl.SSLContext | None, ssl.SSLContext | None]:
    cert, key = (os.environ.get(name) for name in (TLS_CERT, TLS_KEY))
    if not cert:
        if key:
            raise UserError(f"{TLS_KEY} is set, so set {TLS_CERT} too.")
        return None, None
    client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # One certificate serves every machine, and is trusted for itself and not for a name.
    client.check_hostname = False
    client.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER) if serving else None
    try:
        client.load_verify_locations(Path(cert).expanduser())
        if server:
            server.load_cert_chain(Path(cert).expanduser(), Path(key or cert).expanduser(), "")
    except OSError as error:
        names = f"{TLS_CERT} ({cert})" + f" and {TLS_KEY} ({key or 'not set'})" * serving
        raise UserError(f"Cannot load {names} as unencrypted PEM: {error.strerror}.") from None
    return client, server


def _receive(connection: socket.socket, size: int) -> bytes:
    data, deadline = b"", time.monotonic() + EXCHANGE_SECONDS
    while len(data) < size:
        if not (chunk := connection.recv(size - len(data))) or time.monotonic() > deadline:
            raise ConnectionError("it hung up")
        data += chunk
    return data
