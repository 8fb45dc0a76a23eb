"""torch's threads. An agent need not use torch, so this never imports it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sonic_agents.machine.processes import available_cores


def usable_cores(wanted: int = 0) -> int:
    """`wanted`, or else torch's own thread count, less what this process may not use."""
    torch = sys.modules.get("torch")
    return wanted or min(torch.get_num_threads() if torch else sys.maxsize, available_cores())


@contextmanager
def threads(count: int) -> Iterator[None]:
    if not (torch := sys.modules.get("torch")):
        yield
        return
    before = torch.get_num_threads()
    torch.set_num_threads(max(1, count))
    try:
        yield
    finally:
        torch.set_num_threads(before)
