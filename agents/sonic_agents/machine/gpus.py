"""Spreading jobs that run at once over a machine's GPUs."""

import logging

import torch

from sonic_agents.machine.device import choose_device

logger = logging.getLogger(__name__)

JOB_BYTES = 2 << 30  # An allowance for CUDA's own context, a network and a minibatch.


def job_devices(name: str, jobs: int) -> list[str]:
    """A device for each job that can run at once, which is at most `jobs`.

    `cuda` and `auto` take the GPUs in turn, each for as many jobs as its free memory holds.
    """
    device = choose_device(name)
    if device.type != "cuda":
        return [device.type] * jobs
    gpus = [device.index] if ":" in name else range(torch.cuda.device_count())
    free = {gpu: torch.cuda.mem_get_info(gpu)[0] for gpu in gpus}
    if not (
        places := [gpu for turn in range(jobs) for gpu in gpus if free[gpu] // JOB_BYTES > turn]
    ):
        places = [max(free, key=free.__getitem__)]  # One small network may still fit.
    if len(places) < jobs:
        logger.warning("The GPUs' free memory holds %d of %d jobs at once.", len(places), jobs)
    return [f"cuda:{gpu}" for gpu in places[:jobs]]
