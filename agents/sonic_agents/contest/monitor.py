"""A referee's results: monitor.csv, with a row for each episode, and log.csv."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sonic_agents.contest.referee import Finished, Referee
from sonic_agents.runs.tables import Table, read_rows

_LOG_STEPS = 1000


@contextmanager
def monitoring(
    referee: Referee,
    folder: Path,
    on_step: Callable[[], None] = lambda: None,
    on_episode: Callable[[Finished], None] = lambda _: None,
) -> Iterator[None]:
    """Write each row as it happens, so that whatever ends the run loses no finished episode."""
    with (
        closing(Table(folder / "monitor.csv", ("r", "l", "t"))) as monitor,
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
        yield


def read_scores(folder: Path) -> list[float]:
    """The score of each finished episode."""
    path = folder / "monitor.csv"
    return [float(row["r"]) for row in read_rows(path)] if path.exists() else []
