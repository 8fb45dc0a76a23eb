"""Training's progress on stderr: a bar in a terminal, and a line now and then in a file."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from sonic_agents.runs.run import Run

_BAR_SECONDS, _LINE_SECONDS = 0.25, 15.0


@contextmanager
def show_progress(run: Run) -> Iterator[None]:
    console = Console(stderr=True)
    total, first_steps, first_seconds = run.config.train_params.max_steps, run.steps, run.seconds

    def status() -> str:
        speed = (run.steps - first_steps) / max(run.seconds - first_seconds, 1e-9)
        left = timedelta(seconds=round(min(run.steps_left / speed, 1e10))) if speed else "?"
        score = "-" if run.logs.score_mean is None else f"{run.logs.score_mean:,.0f}"
        return f"{run.steps:,}/{total:,} steps  {speed:,.0f} steps/s  score {score}  {left} left"

    bar = Progress(
        BarColumn(bar_width=None),
        TextColumn("{task.description}"),
        console=console,
        auto_refresh=False,
        transient=True,
    )
    task = bar.add_task(status(), total=total, completed=run.steps)
    interval = _BAR_SECONDS if console.is_terminal else _LINE_SECONDS
    shown = time.monotonic()

    def update() -> None:
        nonlocal shown
        if time.monotonic() - shown < interval:
            return
        shown = time.monotonic()
        if console.is_terminal:
            bar.update(task, completed=run.steps, description=status(), refresh=True)
        else:
            print(status(), file=sys.stderr, flush=True)

    run.on_step = update
    with bar if console.is_terminal else nullcontext():
        yield
    print(status(), file=sys.stderr)
