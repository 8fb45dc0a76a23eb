import marshal
import socket
import struct
import subprocess
import zlib
from contextlib import suppress
from pathlib import Path

import psutil
import Pyro5.api
import pytest
from Pyro5 import errors, protocol, serializers

from sonic_agents.config.workers import Address
from sonic_agents.errors import RunError, UserError
from sonic_agents.workers.pyro import names, wire, worker
from sonic_agents.workers.pyro.credentials import Credentials, Refused
from support.fleet import SECRET, Fleet, Relay, echoes, free_port, numbers, pool_of


@pytest.fixture
def guarded(monkeypatch):
    monkeypatch.setenv("SONIC_AGENTS_SECRET", SECRET)
    fleet = Fleet()
    yield fleet
    fleet.close()


def address(process):
    return Address.parse(process.address.removeprefix("pyro://"))


def test_by_default_everything_listens_on_loopback_alone(fleet):
    for process in (fleet.names, fleet.worker()):
        sockets = psutil.Process(process.pid).net_connections("inet")
        assert {(s.laddr.ip, s.type) for s in sockets} == {("127.0.0.1", socket.SOCK_STREAM)}


@pytest.mark.parametrize(
    "arguments",
    ["nameserver --host 0.0.0.0", "worker --host ::", "worker --nat-host gateway.invalid"],
)
def test_any_other_address_needs_a_good_secret(cli, monkeypatch, arguments):
    assert "needs a shared secret" in cli(*arguments.split())[2]
    monkeypatch.setenv("SONIC_AGENTS_SECRET", "hunter2")
    assert "at least 16" in cli(*arguments.split())[2]


def test_a_wrong_or_missing_secret_is_refused_by_name_server_and_worker(guarded, monkeypatch):
    server, good = guarded.name_server(), guarded.worker()
    for secret in ("", "a wrong secret, but long"):
        stranger = guarded.worker(SONIC_AGENTS_SECRET=secret)
        assert (stranger.wait(), "secret differs" in stranger.log.read_text()) == (2, True)
        monkeypatch.setenv("SONIC_AGENTS_SECRET", secret)
        with pytest.raises(UserError, match="secret differs"):
            pool_of(guarded.url)
        with pytest.raises(Refused), wire.connect(address(good), Credentials(secret.encode()), "x"):
            pass
    for process, name in ((server, names.NAME), (good, worker.NAME), (good, "Pyro.Daemon")):
        with pytest.raises(errors.CommunicationError):
            Pyro5.api.Proxy(f"PYRO:{name}@{address(process)}")._pyroBind()

    monkeypatch.delenv("SONIC_AGENTS_SECRET")
    monkeypatch.setenv("SONIC_AGENTS_SECRET_FILE", "secret.txt")
    Path("secret.txt").write_text(f"{SECRET}\r\n", "utf-16")  # As PowerShell saves it.
    with pool_of(guarded.url) as pool:
        assert numbers(pool.run(echoes(1))) == [0]


def test_the_secret_never_crosses_and_a_recorded_proof_is_of_no_use(guarded):
    server = guarded.name_server()
    relay = Relay(guarded.port)
    through = Address("127.0.0.1", relay.port)
    with wire.connect(through, Credentials.from_environment(), names.NAME) as proxy:
        assert proxy.workers() == []
    assert SECRET.encode() not in relay.sent
    with socket.create_connection(address(server), 10) as replay:
        replay.recv(47)
        replay.sendall(relay.sent[:64])
        assert replay.makefile("rb").read() == bytes(32)


def test_a_server_must_prove_the_secret_too():
    ours, theirs = socket.socketpair()
    with ours, theirs, pytest.raises(Refused, match="secret differs"):
        theirs.sendall(b"sonic-agents/1-" + b"n" * 32 + b"p" * 32)
        Credentials(SECRET.encode()).enter(ours)


def test_only_small_uncompressed_plain_json_is_read(fleet):
    def registers(data, serializer=3, flags=0, size=None):
        message = protocol.SendingMessage(protocol.MSG_INVOKE, 0, 1, serializer, data).data
        header = message[:8] + struct.pack("!H", flags) + message[10:12]
        with socket.create_connection(address(fleet.names), 10) as line, suppress(ConnectionError):
            Credentials().enter(line)
            line.sendall(header + struct.pack("!I", size or len(data)) + message[16:])
            line.recv(1)
        with wire.connect(address(fleet.names), Credentials(), names.NAME) as proxy:
            return proxy.workers() != []

    call = (
        b'{"object": "%s", "method": "register", "params": [%%s], "kwargs": {}}'
        % names.NAME.encode()
    )
    good = call % b'"127.0.0.1:1"'
    assert not registers(marshal.dumps((names.NAME, "register", ["127.0.0.1:1"], {})), 2)
    assert not registers(zlib.compress(good), flags=protocol.FLAGS_COMPRESSED)
    assert not registers(good, size=200 << 20)  # At once, without waiting for the rest.
    assert registers(good)
    with pytest.raises(errors.SecurityError):
        serializers.serializers["json"].loads(b'{"__class__": "Pyro5.client.Proxy", "state": []}')


def test_a_worker_takes_no_task_from_one_who_has_not_joined(fleet):
    line = wire.connect(address(fleet.worker()), Credentials(), worker.NAME)
    with line as proxy, pytest.raises(errors.PyroError, match="join first"):
        proxy.start("echo", {}, "key")


def test_tls(guarded, monkeypatch):
    for name in ("ours", "other"):
        command = (
            f"openssl req -x509 -newkey ed25519 -nodes -subj /CN=sonic-agents -keyout {name}.key"
        )
        subprocess.run([*command.split(), "-out", f"{name}.pem"], check=True, capture_output=True)
    monkeypatch.setenv("SONIC_AGENTS_TLS_CERT", "ours.pem")
    monkeypatch.setenv("SONIC_AGENTS_TLS_KEY", "ours.key")
    guarded.name_server()
    relay = Relay(port := free_port())
    guarded.worker("--port", port, "--nat-port", relay.port)
    monkeypatch.delenv("SONIC_AGENTS_TLS_KEY")
    with pool_of(guarded.url) as pool:
        assert numbers(pool.run(echoes(2, size=100_000, word="plain text"))) == [0, 1]
    assert len(relay.sent) > 400_000 and b"plain text" not in relay.sent
    for cert, message in {
        "other.pem": "not trusted",
        "": "only one side",
        "no": "Cannot load",
    }.items():
        monkeypatch.setenv("SONIC_AGENTS_TLS_CERT", cert)
        with pytest.raises((UserError, RunError), match=message):
            pool_of(guarded.url)


def test_a_bad_secret_is_found_before_a_run_folder_is_made(cli, monkeypatch):
    monkeypatch.setenv("SONIC_AGENTS_SECRET", "short")
    code, _, err = cli("train", "maml", "--workers", "pyro://127.0.0.1:1")
    assert (code, "at least 16" in err, Path("runs").exists()) == (2, True, False)
