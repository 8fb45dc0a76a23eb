"""Progress on stderr: a bar in a terminal, and a line now and then in a file."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from sonic_agents.runs.run import Run

_BAR_SECONDS, _LINE_SECONDS = 0.25, 15.0


class ProgressDisplay:
    def __init__(self, quiet: bool) -> None:
        self._quiet, self._bar = quiet, None
        self._started = self._shown = time.monotonic()
        if not quiet and (console := Console(stderr=True)).is_terminal:
            columns = (BarColumn(bar_width=None), TextColumn("{task.description}"))
            self._bar = Progress(*columns, console=console, auto_refresh=False, transient=True)
            self._task = self._bar.add_task("starting", total=1)

    def __enter__(self) -> "ProgressDisplay":
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def update(self, share: float, status: Callable[[], str]) -> None:
        """Cheap enough for every step: `status` is called only when it will be shown."""
        interval = _BAR_SECONDS if self._bar else _LINE_SECONDS
        if self._quiet or time.monotonic() - self._shown < interval:
            return
        self._shown = time.monotonic()
        if self._bar:
            self._bar.update(self._task, completed=share, description=status(), refresh=True)
        else:
            print(status(), file=sys.stderr, flush=True)


def time_left(seconds: float | None) -> str:
    return f"{'?' if seconds is None else timedelta(seconds=round(min(seconds, 1e10)))} left"


@contextmanager
def show_training(run: Run, quiet: bool) -> Iterator[None]:
    total, first_steps, first_seconds = run.config.train_params.max_steps, run.steps, run.seconds
    first_share = run.progress

    def status() -> str:
        speed = (run.steps - first_steps) / max(run.seconds - first_seconds, 1e-9)
        pace = (run.progress - first_share) / max(run.seconds - first_seconds, 1e-9)
        left = time_left(max(0.0, 1 - run.progress) / pace if pace else None)
        score = "-" if run.logs.score_mean is None else f"{run.logs.score_mean:,.0f}"
        return f"{run.steps:,}/{total:,} steps  {speed:,.0f} steps/s  score {score}  {left}"

    with ProgressDisplay(quiet) as display:
        run.on_step = lambda: display.update(run.progress, status)
        yield
    if not quiet:
        print(status(), file=sys.stderr)
