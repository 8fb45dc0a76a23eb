"""`report`'s one HTML page, which needs no other file and no network."""

import base64
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from string import Template

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from sonic_agents.files import write_whole
from sonic_agents.reports import comparison, levels, maps, videos
from sonic_agents.reports.folders import Group, read_groups
from sonic_agents.reports.inspector import inspect
from sonic_agents.reports.statistics import Summary, level_scores, summarize
from sonic_agents.reports.style import STYLE

_HERE = Path(__file__).parent
_LAST_SHARE = 0.25  # Of a training run's steps: the episodes that say what it has learnt.
_BANDS = "A line is the mean over seeds, and its band runs from the worst seed to the best."


class _Page:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self.pictures: dict[str, bytes] = {}

    def heading(self, text: str, note: str = "", tag: str = "h3") -> None:
        self.parts.append(f"<{tag}>{escape(text)}</{tag}>")
        if note:
            self.parts.append(f'<p class="note">{escape(note)}</p>')

    def plot(self, name: str, figure: Figure, description: str) -> None:
        figure.savefig(png := io.BytesIO(), format="png")
        self.pictures[f"{name}.png"] = png.getvalue()
        source = _data_url("image/png", png.getvalue())
        self.parts.append(f'<img alt="{escape(description)}" src="{source}">')

    def table(self, name: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        def line(tag: str, cells: Sequence[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        body = line("th", header) + "".join(line("td", cells) for cells in rows)
        self.parts.append(f'<div class="wide"><table id="{name}">{body}</table></div>')

    def videos(self, clips: Sequence[videos.Video]) -> None:
        if clips:
            self.heading("Videos", "Each stops after a minute.")
            figures = "".join(
                f'<figure><video controls muted loop src="{_data_url("video/mp4", mp4)}"></video>'
                f"<figcaption>{escape(caption)}</figcaption></figure>"
                for caption, mp4 in clips
            )
            self.parts.append(f'<div class="videos">{figures}</div>')


def write_report(
    folders: Sequence[Path], out: Path, video_count: int = 1, allowed: Sequence[str] = ()
) -> list[Path]:
    """Write report.html, and each of its plots as a PNG, into `out`. Returns their paths.

    Each group of seeds has up to `video_count` videos. `allowed` is the user's own code that
    filming them may import.
    """
    runs, evaluations = read_groups(folders)
    page = _Page()
    with matplotlib.rc_context(STYLE):
        if evaluations:
            _add_evaluations(page, evaluations, video_count)
        if runs:
            _add_training(page, runs, video_count, allowed)
    inspected = [
        {"name": group.name, **data} for group in runs if (data := inspect(group.folders[0]))
    ]
    names = list(dict.fromkeys(group.name for group in (*evaluations, *runs)))
    html = Template((_HERE / "page.html").read_text("utf-8")).substitute(
        title=escape(", ".join(names[:4]) + f" and {len(names) - 4} more" * (len(names) > 4)),
        plots="\n".join(page.parts),
        data=json.dumps(inspected, separators=(",", ":")).replace("<", "\\u003c"),
        script=(_HERE / "inspector.js").read_text("utf-8"),
    )
    files = {"report.html": html.encode(errors="replace"), **page.pictures}
    for name, content in files.items():
        write_whole(out / name, content)
    return [out / name for name in files]


def _add_evaluations(page: _Page, groups: Sequence[Group], video_count: int) -> None:
    if not (tables := _begin(page, "Evaluation", groups)):
        return
    tables = _add_scores(page, "", tables)
    page.heading("Adaptation", f"The mean over levels, as the budget is spent. {_BANDS}")
    curves = {name: comparison.adaptation_curves(table) for name, table in tables.items()}
    page.plot("adaptation", comparison.plot_together(curves, "steps on the level"), "Adaptation")
    for number, group in enumerate(groups, 1):
        if drawings := maps.read_maps(group):
            note = f"As the agent measured them, for up to {maps.MAX_MAPS} levels."
            page.heading(f"Maps: {group.name}", note)
            page.plot(f"maps_{number}", maps.plot_maps(drawings), "The agent's map of each level")
    page.videos([clip for group in groups for clip in videos.best_episodes(group, video_count)])


def _add_training(
    page: _Page, groups: Sequence[Group], video_count: int, allowed: Sequence[str]
) -> None:
    if not (tables := _begin(page, "Training", groups)):
        return
    page.heading("Learning", f"{_BANDS} What follows is of the last quarter of each run's steps.")
    curves = {name: comparison.learning_curves(table) for name, table in tables.items()}
    page.plot("learning", comparison.plot_together(curves, "steps"), "Score by steps")
    _add_scores(page, "training_", {name: _last_part(table) for name, table in tables.items()})
    page.videos(
        [clip for group in groups for clip in videos.last_checkpoint(group, video_count, allowed)]
    )


def _begin(page: _Page, title: str, groups: Sequence[Group]) -> dict[str, pd.DataFrame]:
    """Head a part of the page, and return the episodes of the groups that have any."""
    tables = {group.name: group.episodes for group in groups if len(group.episodes)}
    games = sorted({game for table in tables.values() for game in table.game})
    notes = [f"Scores on {', '.join(games)}."] * bool(games)
    notes += [f"{g.name} has no finished episode." for g in groups if g.name not in tables]
    page.heading(title, " ".join(notes), "h2")
    return tables


def _add_scores(page: _Page, prefix: str, tables: levels.Tables) -> dict[str, pd.DataFrame]:
    """Add the ranking and the levels. Returns the tables, best first."""
    found = {name: summarize(table) for name, table in tables.items()}
    summaries = dict(sorted(found.items(), key=lambda item: -item[1].mean.value))
    ranked = {name: tables[name] for name in summaries}
    _add_ranking(page, prefix, summaries, ranked)

    labels = levels.level_labels(ranked)
    cut = f" The plots show the first {levels.MAX_PANELS}." * (len(labels) > levels.MAX_PANELS)
    page.heading("Levels", f"A bar is the mean over seeds, and a dot is one seed.{cut}")
    page.plot(f"{prefix}levels", levels.plot_level_scores(ranked), "The score on each level")
    means = [level_scores(table).to_dict() for table in ranked.values()]
    rows = (
        [label, *(f"{mean[level]:,.0f}" if level in mean else "" for mean in means)]
        for level, label in labels.items()
    )
    page.parts.append("<details><summary>As a table</summary>")
    page.table(f"{prefix}levels", ["Level", *ranked], rows)
    page.parts.append("</details>")

    page.heading(
        "Where episodes end",
        "By the share of the level's width. A peak is an obstacle, and past the dotted line the "
        "level was finished. Each row has its own scale. A game that does not pay for distance "
        "shows scores.",
    )
    page.plot(f"{prefix}endings", levels.plot_endings(ranked), "Where episodes end")
    return ranked


def _add_ranking(
    page: _Page, prefix: str, summaries: Mapping[str, Summary], tables: levels.Tables
) -> None:
    played = {name: frozenset(level_scores(table).index) for name, table in tables.items()}
    page.heading(
        "Scores",
        "With 95% intervals, from a bootstrap over the seeds and their episodes. With one "
        "seed, an interval leaves out how much training varies with its seed."
        + " The rows are not all on the same levels."
        * (len(set(played.values())) > 1),
    )
    rows = (
        [
            name,
            *map(str, summaries[name]),
            *(f"{n:,}" for n in (table.seed.nunique(), len(played[name]), len(table))),
        ]
        for name, table in tables.items()
    )
    header = ["", "Mean", "Interquartile mean", "Seeds", "Levels", "Episodes"]
    page.table(f"{prefix}scores", header, rows)
    page.plot(f"{prefix}scores", levels.plot_summaries(summaries), "Scores with their intervals")


def _last_part(episodes: pd.DataFrame) -> pd.DataFrame:
    ends = episodes.groupby("seed").steps.transform("max")
    return episodes[episodes.steps >= (1 - _LAST_SHARE) * ends]


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
