"""Real name servers and workers on loopback, a relay to stand for the network, and a namespace."""

import itertools
import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from sonic_agents.config.workers import PoolParams
from sonic_agents.workers.back_ends import open_pool
from sonic_agents.workers.tasks import Payload, Task
from support.runs import COMMAND, wait_for

SECRET = "correct horse battery staple"


def echoes(count, seconds=0.0, size=4, **more):
    payload = Payload.of({"w": np.arange(size, dtype=np.float32)})
    return [Task("echo", {"n": n, "seconds": seconds, **more}, payload) for n in range(count)]


def pool_of(workers, games=("Dasher-Genesis",), **params):
    return open_pool(PoolParams(workers=workers, **{"worker_wait": 30, **params}), games, 99)


def numbers(results):
    return [result.values["n"] for result in results]


class Fleet:
    def __init__(self):
        self.processes, self.port = [], free_port()

    def launch(self, *arguments, command=COMMAND, **variables):
        """A process whose `address` is its first line of output, and whose `log` is a file."""
        log = Path(f"log-{len(self.processes)}.txt")
        with log.open("w") as file:
            process = subprocess.Popen(
                [*command, *map(str, arguments)],
                stdout=subprocess.PIPE,
                stderr=file,
                text=True,
                env={**os.environ, **variables},
            )
        self.processes.append(process)
        process.log, process.address = log, process.stdout.readline().strip()
        return process

    def name_server(self):
        """A second one takes the first's port."""
        process = self.launch("nameserver", "--port", self.port)
        self.url = process.address
        return process

    def worker(self, *arguments, **options):
        process = self.launch("worker", "--ns-port", self.port, *arguments, **options)
        wait_for(lambda: "Registered" in process.log.read_text() or process.poll() is not None)
        return process

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
            process.stdout.close()


def has_begun(process):
    """Whether a worker has been given a task."""
    return bool(psutil.Process(process.pid).children())


# A process's id picks its hundred ports. They lie below those that the system hands out (from
# 32768), where any connection could take one before the server that it was meant for has started.
_FIRST_PORT = 10000 + os.getpid() % 200 * 100
_PORTS = itertools.cycle(range(_FIRST_PORT, _FIRST_PORT + 100, 2))


def free_port():
    """A port to give to a server that has yet to start. The next one is free too."""
    for port in itertools.islice(_PORTS, 50):
        with suppress(OSError), ExitStack() as servers:
            for number in (port, port + 1):
                servers.enter_context(socket.create_server(("127.0.0.1", number)))
            return port
    raise OSError(f"no port is free from {_FIRST_PORT} to {_FIRST_PORT + 99}")


class Relay:
    """Forwards a port, keeps what clients send, and while `cut` drops everything in silence."""

    def __init__(self, target_port):
        self.sent, self.cut, self._target = bytearray(), False, target_port
        self._server = socket.create_server(("127.0.0.1", 0))
        self.port = self._server.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._server.accept()
                far = socket.create_connection(("127.0.0.1", self._target))
                for ends in ((near, far, self.sent), (far, near, bytearray())):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink, kept):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if not self.cut:
                    kept.extend(data)
                    sink.sendall(data)
            if not self.cut:
                sink.shutdown(socket.SHUT_RDWR)


_LOOPBACK_UP = (
    "import fcntl, os, socket, struct, sys;"
    "fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 0x49));"
    "os.execvp(sys.argv[1], sys.argv[1:])"
)


def isolated():
    """A command prefix for programs that listen on every address: a network of loopback alone."""
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    prefix = ["unshare", "--net", *user, sys.executable, "-c", _LOOPBACK_UP]
    with suppress(OSError):
        if subprocess.run([*prefix, "true"], capture_output=True).returncode == 0:
            return prefix
    pytest.skip("needs a network namespace")


def torchrun(*arguments):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    place = ("--master-addr", "127.0.0.1", "--master-port", "29500")
    return subprocess.Popen(
        [*isolated(), *launcher, *place, *map(str, arguments)],
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
