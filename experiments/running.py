"""Training and scoring cells, each on one core, with the commands that a user would type."""

import argparse
import os
import shlex
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from experiments.plan import Cell
from sonic_agents.cli import options
from sonic_agents.config.layers import read_stored
from sonic_agents.errors import RunError, UserError
from sonic_agents.evaluation.scores import ScoreFolder
from sonic_agents.games.level_lists import read_levels
from sonic_agents.runs.checkpoints import read_description
from sonic_agents.runs.resolving import resolve

_LOCKS: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def run_cells(cells: Sequence[Cell], jobs: int) -> list[str]:
    """Do what is left of each cell. One that fails stops no other. Returns the failures."""
    sources = {str(cell.source): cell.source for cell in cells if cell.source.row.steps}
    pool = ThreadPoolExecutor(jobs)
    try:
        # Every training is ahead of every test in the queue, so no test waits for a free thread.
        trained = {name: pool.submit(_train, cell) for name, cell in sources.items()}
        tested = [pool.submit(_test, cell, trained.get(str(cell.source))) for cell in cells]
        return list(dict.fromkeys(str(error) for one in tested if (error := one.exception())))
    finally:
        pool.shutdown(cancel_futures=True)


def check_unchanged(cell: Cell) -> None:
    """Refuse a cell that was begun under other terms, so that no table mixes the two."""
    scores, agent = ScoreFolder(cell.scores), cell.row.agent
    is_same = not scores.is_evaluation or (
        {row.key[0] for row in scores.read()} <= set(read_levels(cell.table.test_games))
    )
    if is_same and cell.row.steps and cell.run.is_run:
        options.add_training_arguments(parser := argparse.ArgumentParser())
        wanted = resolve(agent, options.config_sources(parser.parse_args(cell.training())))
        is_same = wanted == resolve(agent, [read_stored(cell.run.config)])
    if not is_same:
        raise UserError(
            f"{cell} was begun with another config. To run it again, delete {cell.scores.parent} "
            "and any rows that play its weights."
        )


def _train(cell: Cell) -> None:
    with _LOCKS[str(cell)]:  # Another row may start from this one.
        if not is_trained(cell):
            _train_now(cell)


def is_trained(cell: Cell) -> bool:
    if not cell.run.last.exists():
        return False
    last = read_description(cell.run.last)
    if cell.table.held_out_episodes:
        return bool(last.run["evaluated_at"] == last.steps > 0)
    return last.steps >= cell.row.steps or 0 < cell.row.seconds <= last.run["seconds"]


def _train_now(cell: Cell) -> None:
    if cell.parent:
        _train(cell.parent)
    if cell.table.solve and "{routes}" in cell.row.train:
        with _LOCKS[str(cell.routes)]:
            _call(
                cell,
                "solve",
                "--games",
                cell.table.solve,
                "--out",
                str(cell.routes),
                "--workers",
                "1",
            )
    folder = cell.run
    resume = ["--resume"] * folder.is_run
    _call(cell, "train", *cell.training(), "--run-dir", str(folder.path), *resume)


def _test(cell: Cell, training: Future[None] | None) -> None:
    if training:
        training.result()
    if cell.budget:
        _call(cell, "evaluate", *cell.testing(), "--jobs", "1")


def _call(cell: Cell, *arguments: str) -> None:
    start = time.perf_counter()
    result = subprocess.run(
        [sys.executable, "-m", "sonic_agents", *arguments],
        # Sums depend on the thread count, so with one the scores do not depend on the cores.
        env={**os.environ, "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode:
        raise RunError(f"{cell}: sonic-agents {shlex.join(arguments)}\n{result.stderr.strip()}")
    print(f"{cell}: {arguments[0]}, {time.perf_counter() - start:.0f} s", file=sys.stderr)
