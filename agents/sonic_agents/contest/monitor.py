"""A referee's results: monitor.csv, with a row for each episode, and log.csv."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sonic_agents.contest.referee import Finished, Referee
from sonic_agents.machine.files import FolderLock
from sonic_agents.runs.saved_tables import Row, read_table
from sonic_agents.runs.tables import Table

MONITOR_FILE = "monitor.csv"
_LOG_STEPS = 1000


@contextmanager
def monitoring(
    referee: Referee,
    folder: Path,
    on_step: Callable[[], None] = lambda: None,
    on_episode: Callable[[Finished], None] = lambda _: None,
    lock: FolderLock | None = None,
) -> Iterator[None]:
    """Write each row as it happens, so that whatever ends the run loses no finished episode.

    With the folder's `lock`, the files are found at the end even if the folder has been renamed.
    """
    with (
        closing(Table(folder / MONITOR_FILE, ("r", "l", "t"))) as monitor,
        closing(Table(folder / "log.csv", ("l", "t"))) as log,
    ):

        def log_episode(episode: Finished) -> None:
            monitor.append({"r": episode.score, "l": episode.length, "t": episode.seconds})
            on_episode(episode)

        def log_step() -> None:
            if referee.steps % _LOG_STEPS == 0:
                log.append({"l": referee.steps, "t": referee.seconds})
            on_step()

        referee.on_episode, referee.on_step = log_episode, log_step
        try:
            yield
        finally:
            for table in (monitor, log):
                table.path = (lock.locate(quietly=True) if lock else folder) / table.path.name
                table.sync()


def read_monitor(folder: Path) -> list[Row]:
    """Each finished episode's score `r`, length `l` and seconds `t`, in the order of play."""
    return read_table(folder / MONITOR_FILE, {"r": float, "l": int, "t": float}, "t").rows


def read_scores(folder: Path) -> list[float]:
    """The score of each finished episode."""
    return [row["r"] for row in read_monitor(folder)] if (folder / MONITOR_FILE).exists() else []
