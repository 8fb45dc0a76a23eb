"""The global random numbers of Python, NumPy and, if it has been imported, torch."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np


def seed_globals(seed: int) -> None:
    """So that an agent which draws from them is repeatable with no work of its own."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


@contextmanager
def keeping_random_state() -> Iterator[None]:
    """What is drawn or seeded inside this block changes no draw after it."""
    states, torch = (random.getstate(), np.random.get_state()), sys.modules.get("torch")
    gpus = [*range(torch.cuda.device_count())] if torch and torch.cuda.is_initialized() else []
    try:
        with torch.random.fork_rng(gpus) if torch else nullcontext():
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
