"""The name server: the addresses of the workers that have been heard from lately.

Pyro5's own keeps dead entries, and broadcasts.
"""

import threading
import time

import Pyro5.api

from sonic_agents.config.workers import Address

NAME = "sonic_agents.names"
RENEW_SECONDS = 2.0  # Workers register this often, so a restarted name server soon knows them.
LEASE_SECONDS = 30.0


@Pyro5.api.expose
class NameServer:
    def __init__(self) -> None:
        self._heard: dict[str, float] = {}
        self._lock = threading.Lock()

    def register(self, address: str) -> None:
        with self._lock:
            self._heard[str(Address.parse(address))] = time.monotonic()

    def workers(self) -> list[str]:
        with self._lock:
            since = time.monotonic() - LEASE_SECONDS
            self._heard = {address: at for address, at in self._heard.items() if at > since}
            return sorted(self._heard)
