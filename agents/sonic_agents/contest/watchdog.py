"""Keeping watch on an agent's code, which may hang, or leave processes behind."""

import ctypes
import logging
import os
import sys
import sysconfig
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil

logger = logging.getLogger(__name__)

SILENCE_SECONDS = 60.0
_LOOKS = 20  # In that time.
_LIBRARIES = (*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), "<frozen")
_SET_CHILD_SUBREAPER = 36  # From Linux's prctl.h.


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
        stack = traceback.extract_stack(sys._current_frames()[thread])
        own = [frame for frame in stack if not frame.filename.startswith(_LIBRARIES)]
        frame = (own or stack)[-1]
        logger.warning(
            "%s has taken no step for %g s. It is at %s, line %d. Ctrl-C stops it.",
            *(who, SILENCE_SECONDS, frame.filename, frame.lineno),
        )

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


@contextmanager
def ending_new_processes() -> Iterator[None]:
    """End the processes that were started inside this block, and that are still running."""
    before = frozenset(psutil.Process().children(recursive=True))
    _adopt_orphans(True)
    try:
        yield
    finally:
        end_descendants(os.getpid(), before)
        psutil.wait_procs(set(psutil.Process().children(recursive=True)) - before, timeout=5)
        _adopt_orphans(False)


def _adopt_orphans(wanted: bool) -> None:
    """On Linux, a process whose parent has ended then stays among this one's descendants."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, int(wanted), 0, 0, 0)


def end_descendants(pid: int, but: frozenset[object] = frozenset()) -> None:
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            if process not in but:
                with suppress(psutil.Error):
                    process.kill()
