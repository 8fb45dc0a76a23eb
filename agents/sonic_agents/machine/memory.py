"""The one check of whether an agent fits in memory, in a container and in parallel jobs too."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from sonic_agents.errors import UserError

EMULATOR_BYTES = 50 << 20
WORKER_BYTES = 250 << 20  # torch, a network and an emulator.
LEARNER_BYTES = 500 << 20  # torch, a network and a minibatch.
CUDA_BYTES = 1 << 30  # Of the main memory, for CUDA's libraries, in each process that uses a GPU.


class MemoryNeeds(NamedTuple):
    """What one copy of an agent needs, beside its own process."""

    emulators: int = 0
    workers: int = 0  # Local ones.
    buffer_bytes: int = 0
    buffer_key: str = ""  # The key of `train_params` that `buffer_bytes` is in proportion to.
    workers_use_device: bool = False  # The workers do, in place of the agent's own process.
    on_gpu: bool = False  # The package sets this, from the config's device.


def free_memory(top: Path = Path("/")) -> int:
    """The bytes that no other program is using, within the limits of a container or a job.

    `top` is the folder that holds `proc` and `sys`.
    """
    ours = psutil.Process().memory_info()
    private = int(ours.rss - getattr(ours, "shared", 0))  # The needs include this process.
    return min([int(psutil.virtual_memory().available), *_room_in_cgroups(top)]) + private


def most_copies(needs: MemoryNeeds) -> int:
    return free_memory() // (_fixed_bytes(needs) + needs.buffer_bytes)


def check_memory(needs: MemoryNeeds, params: object, copies: int = 1) -> None:
    """Refuse `copies` that cannot fit, and say what would. `params` is the `train_params`."""
    free, needed = free_memory(), _fixed_bytes(needs) + needs.buffer_bytes
    if needed * copies <= free:
        return
    room, advice, what = free // copies - _fixed_bytes(needs), [], "This agent"
    if needs.buffer_bytes:
        size = getattr(params, needs.buffer_key)
        what = f"With train_params.{needs.buffer_key} at {size:,}, this agent"
        if (fits := size * room // needs.buffer_bytes) > 0:
            round_number = fits - fits % 10 ** max(0, len(str(fits)) - 2)
            advice.append(f"set train_params.{needs.buffer_key} to {round_number} or less")
    advice += ["lower train_params.n_envs"] * (needs.emulators > 1)
    advice += ["lower --workers"] * (needs.workers > 1) + ["lower --jobs"] * (copies > 1)
    advice += ["use --device cpu"] * needs.on_gpu
    ways = ", or ".join(advice or ["free some memory"])
    raise UserError(
        f"{what} needs {needed / 2**30:,.1f} GiB{f' in each of {copies} jobs' * (copies > 1)}, and "
        f"this machine has {free / 2**30:,.1f} free in all. {ways[0].upper()}{ways[1:]}."
    )


def _fixed_bytes(needs: MemoryNeeds) -> int:
    cuda = needs.on_gpu * (needs.workers if needs.workers_use_device else 1) * CUDA_BYTES
    return LEARNER_BYTES + needs.emulators * EMULATOR_BYTES + needs.workers * WORKER_BYTES + cuda


def _room_in_cgroups(top: Path) -> Iterator[int]:
    """For this process's cgroup and each one above it: its limit, less what cannot be evicted."""
    cgroups, ours = top / "sys/fs/cgroup", top / "proc/self/cgroup"
    for line in ours.read_text().splitlines() if ours.exists() else ():
        _, controllers, name = line.split(":", 2)
        if not controllers:  # Version 2.
            root, limit, used = cgroups, "memory.max", "anon"
        elif "memory" in controllers.split(","):
            root, limit, used = cgroups / "memory", "memory.limit_in_bytes", "total_rss"
        else:
            continue
        own = Path(name.lstrip("/"))
        for folder in (root / part for part in (own, *own.parents)):
            with suppress(OSError, ValueError):  # It has no limit, or cannot be seen from here.
                lines = (folder / "memory.stat").read_text().splitlines()
                taken = dict(map(str.split, lines)).get(used, 0)
                yield int((folder / limit).read_text()) - int(taken)
