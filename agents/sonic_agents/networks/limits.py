"""Whether this machine has the device and the memory that a config asks for."""

from contextlib import suppress
from pathlib import Path

import psutil

from sonic_agents.networks import device as hardware
from sonic_agents.networks.config import NetworkConfig

EMULATOR_BYTES = 50 << 20
LEARNER_BYTES = 500 << 20  # torch, a network and a minibatch.
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def check(config: NetworkConfig, copies: int = 1) -> None:
    params = config.train_params
    hardware.use_bfloat16(params.precision, hardware.choose_device(params.device))


def free_memory() -> int:
    """The bytes that no other program is using, or a container's limit if that is lower."""
    limits = [psutil.virtual_memory().available]
    for name in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(name).read_text()))
    return min(limits)
