"""A training run's logs: progress, episodes, scores by level, and held-out scores."""

import math
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from sonic_agents.envs.pool import Episode
from sonic_agents.games.catalog import Level
from sonic_agents.machine.files import keep_copy, write_whole
from sonic_agents.runs.dashboards import HELD_OUT, Dashboard, tag_of
from sonic_agents.runs.saved_tables import Kinds, SavedTable, read_table
from sonic_agents.runs.tables import Table, format_rows, keep_if_resaved

RECENT_EPISODES = 100
RECENT_PER_LEVEL = 10
_EPISODE_COLUMNS = {"steps": int, "game": str, "state": str, "score": float, "length": int}
_PROGRESS_COLUMNS = {
    "steps": int,
    "seconds": float | None,
    "score_mean": float | None,
    "length_mean": float | None,
    "episodes": int,
    "steps_per_second": float | None,
}
RESERVED_COLUMNS = frozenset(_PROGRESS_COLUMNS)
_COLUMNS: dict[str, Kinds] = {
    "episodes": _EPISODE_COLUMNS,
    "progress": _PROGRESS_COLUMNS,
    "eval": _EPISODE_COLUMNS,
}


def read_log(folder: Path, name: str) -> SavedTable:
    """`episodes`, `progress` or `eval`, in the order of its steps. A missing log has no rows."""
    path, kinds = folder / f"{name}.csv", _COLUMNS[name]
    return read_table(path, kinds, "steps") if path.exists() else SavedTable(list(kinds), [])


def check_logs(folder: Path) -> None:
    """Refuse a folder with a log that cannot be read."""
    for name in _COLUMNS:
        read_log(folder, name)


class _LevelScores:
    def __init__(self) -> None:
        self.episodes = 0
        self.best: float | None = None
        self.recent: deque[float] = deque(maxlen=RECENT_PER_LEVEL)

    def add(self, score: float) -> None:
        self.episodes += 1
        self.best = score if self.best is None else max(self.best, score)
        self.recent.append(score)

    def cells(self) -> tuple[Any, ...]:
        return self.episodes, fmean(self.recent) if self.recent else None, self.best


class Logs:
    """Opens the logs in `folder`, cut back to the row counts in `keep`, and to `steps`.

    Levels that share a name in `names` share a row of level_scores.csv, and a dashboard's chart.
    """

    def __init__(
        self,
        folder: Path,
        keep: Mapping[str, int],
        dashboards: Sequence[Dashboard] = (),
        recent: int | None = RECENT_EPISODES,
        steps: float = math.inf,
        names: Mapping[Level, Level] | None = None,
    ) -> None:
        self._folder, self._keep, self._steps = folder, keep, steps
        self._names = names or {}
        self._tables: dict[str, Table] = {}
        self._recent: deque[Episode] = deque(maxlen=recent)
        self._levels: defaultdict[Level, _LevelScores] = defaultdict(_LevelScores)
        for row in self._open("episodes").rows:
            self._remember(Episode(Level(row["game"], row["state"]), row["score"], row["length"]))
        self._episodes = self._tables["episodes"]
        self._open("progress")
        if (folder / "eval.csv").exists():
            self._open("eval")
        self._dashboards = dashboards or ()
        self._played: set[Level] = set()  # Since the last row of progress.

    @property
    def recent_scores(self) -> list[float]:
        return [episode.score for episode in self._recent]

    @property
    def score_mean(self) -> float | None:
        """Of the `recent` last episodes, or of all if that is None."""
        return fmean(self.recent_scores) if self._recent else None

    def episode(self, steps: int, episode: Episode) -> None:
        self._episodes.append(_episode_row(steps, episode))
        self._remember(episode)
        self._played.add(self._name(episode.level))

    def evaluation(self, steps: int, episodes: Sequence[Episode]) -> None:
        if "eval" not in self._tables:
            self._open("eval")
        for episode in episodes:
            self._tables["eval"].append(_episode_row(steps, episode))
        by_level = defaultdict(list)
        for episode in episodes:
            by_level[f"held_out_levels/{episode.level}"].append(episode.score)
        means = {tag: fmean(scores) for tag, scores in by_level.items()}
        self._plot(steps, {HELD_OUT: fmean(episode.score for episode in episodes), **means})

    def progress(self, steps: int, values: Mapping[str, float]) -> None:
        """Add a row. `values` holds the times, and whatever else the agent measures."""
        row = {
            "steps": steps,
            "score_mean": self.score_mean,
            "length_mean": fmean(e.length for e in self._recent) if self._recent else None,
            "episodes": self._episodes.rows,
            **values,
        }
        table = self._tables["progress"]
        if new := [name for name in row if name not in table.columns]:
            table.sync()
            table.close()
            saved = read_log(self._folder, "progress")
            table = self._tables["progress"] = Table(table.path, table.columns + new, saved)
        table.append(row)
        played, self._played = self._played, set()
        if self._dashboards:
            means = {f"levels/{level}": fmean(self._levels[level].recent) for level in played}
            self._plot(steps, row | means)

    def follow(self, folder: Path) -> None:
        """The folder may have been renamed, with the open files in it."""
        if folder == self._folder:
            return
        self._folder = folder
        for table in self._tables.values():
            table.path = folder / table.path.name

    def sync(self, levels: Sequence[Level]) -> None:
        """Put everything on disk."""
        rows = [(*name, *self._levels[name].cells()) for name in self.named(levels)]
        header = ("game", "state", "episodes", "score_mean", "score_best")
        path, start = self._folder / "level_scores.csv", format_rows([header]).encode()
        if path.exists() and not path.read_bytes().startswith(
            start
        ):  # It may hold someone's notes.
            keep_copy(path, "resaved")
        write_whole(path, format_rows([header, *rows]))
        for table in self._tables.values():
            table.sync()

    def unplayed(self, levels: Sequence[Level]) -> set[Level]:
        """Those of `named(levels)` with no finished episode."""
        return {name for name in self.named(levels) if not self._levels[name].episodes}

    def named(self, levels: Sequence[Level]) -> list[Level]:
        """The rows of level_scores.csv that hold `levels`."""
        return list(dict.fromkeys(map(self._name, levels)))

    def row_counts(self) -> dict[str, int]:
        """What to pass as `keep`, to reopen the logs as they are now."""
        return {name: table.rows for name, table in self._tables.items()}

    def close(self) -> None:
        for table in self._tables.values():
            table.close()
        for dashboard in self._dashboards:
            dashboard.close()

    def _open(self, name: str) -> SavedTable:
        """Returns what it kept."""
        path, saved = self._folder / f"{name}.csv", read_log(self._folder, name)
        if path.exists():
            keep_if_resaved(path, saved)
        rows = [row for row in saved.rows[: self._keep.get(name, 0)] if row["steps"] <= self._steps]
        kept = SavedTable(saved.columns, rows)
        self._tables[name] = Table(path, list(_COLUMNS[name]), kept)
        return kept

    def _remember(self, episode: Episode) -> None:
        self._recent.append(episode)
        self._levels[self._name(episode.level)].add(episode.score)

    def _name(self, level: Level) -> Level:
        return self._names.get(level, level)

    def _plot(self, steps: int, values: Mapping[str, float | None]) -> None:
        scalars = {
            tag_of(name): v for name, v in values.items() if v is not None and name != "steps"
        }
        for dashboard in self._dashboards:
            dashboard.add(self._folder, steps, scalars)


def _episode_row(steps: int, episode: Episode) -> dict[str, Any]:
    cells = (steps, *episode.level, episode.score, episode.length)
    return dict(zip(_EPISODE_COLUMNS, cells, strict=True))
