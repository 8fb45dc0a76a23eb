"""Plots that rank groups, and that show each level: its scores, and where its episodes end."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from sonic_agents.games.catalog import CONTEST_GAMES, Level
from sonic_agents.games.rules import FULL_WIDTH_REWARD
from sonic_agents.reports.statistics import Summary, trial_scores
from sonic_agents.reports.style import colour, new_figure

MAX_PANELS = 60
_BINS = 30
_PAYS_FOR_DISTANCE = (*CONTEST_GAMES, "Dasher-Genesis")

Tables = Mapping[str, pd.DataFrame]  # Each group's episodes.


def level_labels(tables: Tables) -> dict[Level, str]:
    """A state's name, with its game's if there are several."""
    pairs = pd.concat(tables.values())[["game", "state"]].drop_duplicates()
    levels = sorted(Level(*pair) for pair in pairs.itertuples(index=False))
    return {level: level.state if pairs.game.nunique() == 1 else str(level) for level in levels}


def plot_summaries(summaries: Mapping[str, Summary]) -> Figure:
    figure = new_figure(9, 1.0 + 0.28 * len(summaries))
    panels = figure.subplots(1, 2, sharey=True, sharex=True)
    for row, summary in enumerate(summaries.values()):
        for axes, (value, low, high) in zip(panels, summary, strict=True):
            axes.barh(row, high - low, 0.6, low, color=colour(row), alpha=0.55)
            axes.vlines(value, row - 0.3, row + 0.3, color="black")
    for axes, title in zip(panels, ("Mean", "Interquartile mean"), strict=True):
        axes.use_sticky_edges = False
        axes.set(title=title, xlabel="score")
    _name_rows(panels[0], list(summaries))
    return figure


def plot_level_scores(tables: Tables) -> Figure:
    """A bar for the mean over seeds, and a dot for each seed."""
    figure = new_figure(10, 1)
    for axes, _, groups in _panels(figure, tables):
        for row, episodes in groups.items():
            seeds = trial_scores(episodes)
            axes.barh(row, seeds.mean(), 0.7, color=colour(row), alpha=0.7)
            if len(seeds) > 1:
                axes.plot(seeds, [row] * len(seeds), ".", color="black", markersize=4)
    return figure


def ending_shares(scores: np.ndarray, low: float, high: float) -> np.ndarray:
    """The share of the scores in each of equal bins, and last of those from `high` up."""
    bins = np.clip((scores - low) / (high - low) * _BINS, 0, _BINS).astype(int)
    return np.bincount(bins, minlength=_BINS + 1) / len(scores)


def plot_endings(tables: Tables) -> Figure:
    """The contest pays for distance, so an episode's score says where it ended."""
    figure = new_figure(10, 1)
    for axes, level, groups in _panels(figure, tables, share_x=False):
        low, high, axis = 0.0, float(FULL_WIDTH_REWARD), axes.xaxis
        if level.game.startswith(tuple(name.partition("-")[0] for name in _PAYS_FOR_DISTANCE)):
            axis.set_ticks(np.linspace(low, high, 5))
            axis.set_major_formatter(PercentFormatter(high, 0))
        else:
            scores = pd.concat(groups.values()).score
            low, high = scores.min(), max(scores.max(), scores.min() + 1)
            axes.set_xlabel("score")
        width = (high - low) / _BINS
        for row, episodes in groups.items():
            shares = ending_shares(episodes.score.to_numpy(float), low, high)
            edges = low + width * np.arange(_BINS + 2)
            heights = row + 0.45 - 0.9 * shares / shares.max()  # The y axis points down.
            axes.stairs(heights, edges, baseline=row + 0.45, fill=True, color=colour(row))
        axes.axvline(high, color="grey", linewidth=0.8, linestyle=":")
        axes.set_xlim(low, high + 1.5 * width)
    return figure


def _panels(
    figure: Figure, tables: Tables, share_x: bool = True
) -> Iterator[tuple[Axes, Level, dict[int, pd.DataFrame]]]:
    """A panel for each level, with the episodes there of each group that has any, by row."""
    labels = dict(list(level_labels(tables).items())[:MAX_PANELS])
    columns = min(3, len(labels))
    rows = math.ceil(len(labels) / columns)
    figure.set_figheight(0.3 + rows * (0.65 + 0.2 * len(tables)))
    panels = figure.subplots(rows, columns, sharex=share_x, sharey=True, squeeze=False).ravel()
    _name_rows(panels[0], list(tables))
    by_level = [dict(list(table.groupby(["game", "state"]))) for table in tables.values()]
    for axes in panels[len(labels) :]:
        axes.set_visible(False)
    for axes, (level, label) in zip(panels, labels.items(), strict=False):
        axes.set_title(label, fontsize="medium")
        axes.tick_params(labelsize="small", labelbottom=True)
        axes.grid(False, axis="y")
        yield axes, level, {row: one[level] for row, one in enumerate(by_level) if level in one}


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
