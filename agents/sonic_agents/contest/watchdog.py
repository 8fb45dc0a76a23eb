"""Keeping watch on an agent's code, which may hang, or leave processes behind."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

logger = logging.getLogger(__name__)

SILENCE_SECONDS = 60.0
_LOOKS = 20  # In that time.


@contextmanager
def warning_of_silence(who: str, steps: Callable[[], int] = lambda: 0) -> Iterator[None]:
    """Say once where this thread is, if `steps` stands still. It may only be thinking."""
    finished, thread = threading.Event(), threading.get_ident()

    def watch() -> None:
        last, still = steps(), 0
        while still < _LOOKS:
            if finished.wait(SILENCE_SECONDS / _LOOKS):
                return
            now = steps()
            last, still = now, still + 1 if now == last else 0
        frame = sys._current_frames()[thread]
        logger.warning(
            "%s has taken no step for %g s. It is at %s, line %d. Ctrl-C stops it.",
            *(who, SILENCE_SECONDS, frame.f_code.co_filename, frame.f_lineno),
        )

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


@contextmanager
def ending_new_processes() -> Iterator[None]:
    """End the processes that were started inside this block, and that are still running."""
    import psutil  # Our own agents start none, so their images do without it.

    before = frozenset(psutil.Process().children(recursive=True))
    try:
        yield
    finally:
        end_descendants(os.getpid(), before)


def end_descendants(pid: int, but: frozenset[object] = frozenset()) -> None:
    import psutil

    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            if process not in but:
                with suppress(psutil.Error):
                    process.kill()
