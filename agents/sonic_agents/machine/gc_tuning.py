"""Python's garbage collector, in the processes that are this package's own."""

import atexit
import gc

_ALLOCATIONS = 10_000  # Between two collections. Python's default is 700, or 2,000 from 3.13.


def collect_less_often() -> None:
    """Save about a second in a process that imports torch.

    That import makes so many objects that the collector runs hundreds of times during it, and
    goes through them all again at exit. A library must not call this in its user's process.
    """
    gc.set_threshold(_ALLOCATIONS)
    atexit.register(gc.freeze)
