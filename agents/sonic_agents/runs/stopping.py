"""Turning Ctrl-C and SIGTERM into a request, which a trainer honours at a safe point."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Stopped(KeyboardInterrupt):
    """The run was asked to stop. As with Ctrl-C, an agent's `except Exception` must not hide it."""

    def __init__(self, signal_number: int) -> None:
        super().__init__(signal.Signals(signal_number).name)
        self.exit_code = 128 + signal_number


class StopRequest:
    """While it is entered, a signal is noted and `check` raises. A third signal acts at once."""

    def __init__(self) -> None:
        self._received: list[int] = []
        self._previous: dict[int, Any] = {}

    def __enter__(self) -> "StopRequest":
        if threading.current_thread() is threading.main_thread():
            for number in _SIGNALS:
                if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                    self._previous[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    def check(self) -> None:
        if self._received:
            raise Stopped(self._received[0])

    def _note(self, number: int, _: FrameType | None) -> None:
        # Not the second: `timeout` and `make` deliver one request twice.
        self._received.append(number)
        if len(self._received) > 2:
            raise KeyboardInterrupt


@contextmanager
def stopping_on_sigterm() -> Iterator[None]:
    """Raise `Stopped` at once. A container's first process would otherwise ignore the signal."""

    def stop(number: int, _: FrameType | None) -> None:
        raise Stopped(number)

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
