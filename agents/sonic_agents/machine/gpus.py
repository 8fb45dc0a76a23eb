"""Spreading jobs, workers and ranks that run at once over a machine's GPUs."""

import logging
import socket
from functools import cache

import torch

from sonic_agents.machine.device import choose_device

logger = logging.getLogger(__name__)

JOB_BYTES = 2 << 30  # An allowance for CUDA's own context, a network and a minibatch.
_claims: list[socket.socket] = []


def job_devices(name: str, jobs: int) -> list[str]:
    """A device for each job that can run at once, which is at most `jobs`.

    `cuda` and `auto` take the GPUs in turn, each for as many jobs as its free memory holds.
    """
    device = choose_device(name)
    if device.type != "cuda":
        return [device.type] * jobs
    gpus = _gpus(name)
    free = {gpu: _free_bytes(gpu) for gpu in gpus}
    if not (
        places := [gpu for turn in range(jobs) for gpu in gpus if free[gpu] // JOB_BYTES > turn]
    ):
        places = [max(free, key=free.__getitem__)]  # One small network may still fit.
    if len(places) < jobs:
        logger.warning("The GPUs' free memory holds %d of %d jobs at once.", len(places), jobs)
    return [f"cuda:{gpu}" for gpu in places[:jobs]]


@cache
def worker_device(name: str) -> str:
    """The device for this worker process: the next place that `job_devices` would fill, or the CPU.

    The workers on a machine start separately, and need not share a learner. So each claims its
    place before it looks at that GPU's free memory, since looking opens a context there.
    """
    if choose_device(name).type != "cuda":
        return "cpu"
    cards = {gpu: torch.cuda.get_device_properties(gpu) for gpu in _gpus(name)}
    turns = {gpu: max(1, card.total_memory // JOB_BYTES) for gpu, card in cards.items()}
    places = sorted((turn, gpu) for gpu in turns for turn in range(turns[gpu]))
    for turn, gpu in places:
        if turn < turns[gpu] and _claim(f"sonic-agents/{cards[gpu].uuid}/{turn}"):
            if _free_bytes(gpu) // JOB_BYTES > turn:
                torch.cuda.set_device(gpu)
                return f"cuda:{gpu}"
            turns[gpu] = turn
    logger.warning("The GPUs' free memory holds no more workers, so this one uses the CPU.")
    return "cpu"


def rank_device(name: str, rank: int) -> tuple[str, str | None]:
    """The device for the rank of this number on its machine, and if it is a GPU, that card's id.

    Ranks take the GPUs in turn, so they share them where there are too few.
    """
    if choose_device(name).type != "cuda":
        return "cpu", None
    gpus = _gpus(name)
    torch.cuda.set_device(gpu := gpus[rank % len(gpus)])
    return f"cuda:{gpu}", str(torch.cuda.get_device_properties(gpu).uuid)


def _claim(place: str) -> bool:
    """Hold a name in Linux's abstract socket namespace, which is freed when this process ends."""
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0{place}")
    except OSError:
        claim.close()
        return False
    _claims.append(claim)
    return True


def _gpus(name: str) -> list[int]:
    return [torch.device(name).index] if ":" in name else [*range(torch.cuda.device_count())]


def _free_bytes(gpu: int) -> int:
    try:
        return torch.cuda.mem_get_info(gpu)[0]
    except RuntimeError:  # It has no room even for a context, or another program has it alone.
        return 0
