"""Training on the pool. tests/workers/ray_scenario.py trains it on Ray."""

import itertools
import threading
from collections import deque
from pathlib import Path
from statistics import fmean

import pytest

from sonic_agents.config.workers import PoolParams
from sonic_agents.runs.run import Run
from sonic_agents.workers import local
from sonic_agents.workers.tasks import Result
from support.fleet import has_begun
from support.inline import InlinePool
from support.runs import A3C, rows, wait_for
from support.warm import children

pytestmark = pytest.mark.usefixtures("one_thread")


def column(run, log, name):
    return [float(row[name]) for row in rows(Path(run, f"{log}.csv"))]


class Lagging(InlinePool):
    """As three workers of equal speed would be."""

    def stream(self, next_task):
        tasks = deque(next_task() for _ in range(2))
        while True:
            tasks.append(next_task())
            yield tasks[0], self.run([tasks.popleft()])[0]


def test_it_learns_from_stale_gradients_and_logs_how_stale(cli, monkeypatch):
    monkeypatch.setattr(local, "LocalPool", lambda params, size: Lagging(params))
    scores = []
    for seed in range(3):
        code, _, err = cli(*A3C, "--steps", 360, "--seed", seed, "--run-dir", seed)
        assert code == 0, err
        scores += column(str(seed), "episodes", "score")[-10:]
    assert fmean(scores) > 70  # Always RIGHT earns 89, and random play about 10.
    assert column("0", "progress", "staleness")[:3] == [(0 + 1 + 2 + 2) / 4, 2, 2]
    assert set(column("0", "progress", "max_staleness")) == {2}
    # Three rollouts of four steps make one episode, which outlasts each of their tasks.
    assert column("0", "episodes", "length") == [12] * 30
    assert column("0", "progress", "steps")[:2] == [16, 32]


def test_local_workers_repeat_a_run_whichever_is_the_quicker(monkeypatch):
    """Each worker keeps an episode of its own, so it matters who runs a task, and in what order."""

    class Worker:
        def __init__(self, *_):
            self._delay, self._task, self._played = None, None, 0

        def start(self, task):
            if self._delay is None:
                self._delay = next(delays)
            self._task, self._polls = task, self._delay

        def wait(self, seconds):
            if self._task is None:
                return None
            self._polls -= 1
            if self._polls >= 0:
                return None
            self._played += 1
            return Result({"played": self._played}, b"", 0)

        def close(self):
            pass

    monkeypatch.setattr(local, "LocalWorker", Worker)
    for speeds in ([0, 5, 2], [7, 0, 0]):
        delays, numbers = iter(speeds), itertools.count()
        with local.LocalPool(PoolParams(), 3) as pool:
            stream = pool.stream(numbers.__next__)
            order = [(n, result.values["played"]) for n, result in itertools.islice(stream, 7)]
        assert order == [(n, 1 + n // 3) for n in range(7)]


def lose_one(victims):
    def watch():
        wait_for(
            lambda: Path("run/progress.csv").exists() and len(rows(Path("run/progress.csv"))) > 3
        )
        wait_for(lambda: any(column("run", "progress", "max_staleness")))
        victims()[0].kill()

    (thread := threading.Thread(target=watch)).start()
    return thread


@pytest.mark.parametrize("kind", ["local", pytest.param("pyro", marks=pytest.mark.slow)])
@pytest.mark.torch_in_children
def test_two_workers_overlap_and_it_outlasts_the_loss_of_one(cli, request, monkeypatch, kind):
    if kind == "pyro":
        fleet = request.getfixturevalue("fleet")
        workers, place = [fleet.worker(), fleet.worker()], fleet.url
        watcher = lose_one(lambda: list(filter(has_begun, workers)))
    else:
        watcher, place = lose_one(children), 2
    advance = Run.advance

    def slowly(*arguments):  # Or the first worker might finish before the second has started.
        watcher.join(0.2)
        advance(*arguments)

    monkeypatch.setattr(Run, "advance", slowly)
    code, _, err = cli(*A3C, "--steps", 800, "--workers", place, "--run-dir", "run")
    watcher.join()
    assert (code, "will run again" in err) == (0, True), err
    assert ("will not repeat" in err) == (kind == "pyro")
    assert column("run", "progress", "steps")[-1] == 800
    assert set(column("run", "episodes", "length")) == {12}
