"""Plots that rank groups, and that show each level: its scores, and where its episodes end."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from sonic_agents.games.catalog import Level
from sonic_agents.games.rules import FULL_WIDTH_REWARD
from sonic_agents.reports.intervals import Summary
from sonic_agents.reports.references import Lines
from sonic_agents.reports.statistics import level_scores, seed_scores
from sonic_agents.reports.style import Colours, colours_of, draw_references, new_figure

MAX_PANELS = 6  # With more levels, one figure shows them all.
_MAX_NAMED_LEVELS, _MAX_NUMBERED_LEVELS = 60, 14
_BINS = 30

Tables = Mapping[str, pd.DataFrame]  # Each group's episodes.


def level_labels(tables: Tables) -> dict[Level, str]:
    """A state's name, with its game's if there are several."""
    pairs = pd.concat(tables.values())[["game", "state"]].drop_duplicates()
    levels = sorted(Level(*pair) for pair in pairs.itertuples(index=False))
    return {level: level.state if pairs.game.nunique() == 1 else str(level) for level in levels}


def plot_summaries(
    summaries: Mapping[str, Summary],
    colours: Colours | None = None,
    references: Lines | None = None,
) -> Figure:
    """A bar from 0 for each figure, and a whisker for its interval if it has one."""
    figure = new_figure(10, 1.15 + 0.28 * len(summaries))
    panels = figure.subplots(1, 2, sharey=True, sharex=True)
    inks = colours_of(summaries, colours)
    for row, summary in enumerate(summaries.values()):
        for axes, (value, low, high) in zip(panels, summary, strict=True):
            axes.barh(row, value, 0.7, color=inks[row])
            if low is not None and high is not None:
                axes.plot([low, high], [row, row], "|-", color="black", linewidth=1.2)
    for axes, title in zip(panels, ("mean score", "interquartile mean score"), strict=True):
        axes.set_xlabel(title)
        axes.grid(False, axis="y")
    draw_references(panels[0], references or {}, vertical=True)
    _name_rows(panels[0], list(summaries))
    return figure


def plot_level_scores(
    tables: Tables,
    colours: Colours | None = None,
    references: Callable[[Collection[Level]], Lines] = lambda _: {},
) -> Figure:
    """A bar for the mean over seeds and a dot for each seed, or for many levels a heat map."""
    labels, inks = level_labels(tables), colours_of(tables, colours)
    if len(labels) > MAX_PANELS:
        return _plot_heat_map(tables, inks)
    figure = new_figure(10, 1)
    panels = _panels(figure, list(tables), list(labels.values()), share_x=True)
    for axes, level in zip(panels, labels, strict=True):
        for row, episodes in _on_levels(tables, [level]):
            seeds = seed_scores(episodes)
            axes.barh(row, seeds.mean(), 0.7, color=inks[row])
            if len(seeds) > 1:
                axes.plot(seeds, [row] * len(seeds), ".", color="black", markersize=4)
        draw_references(axes, references([level]), vertical=True)
        axes.xaxis.set_major_locator(MaxNLocator(4))
    return figure


def ending_shares(scores: np.ndarray, low: float, high: float) -> np.ndarray:
    """The share of the scores in each of equal bins, and last of those from `high` up."""
    bins = np.clip((scores - low) / (high - low) * _BINS, 0, _BINS).astype(int)
    return np.bincount(bins, minlength=_BINS + 1) / len(scores)


def endings(tables: Tables) -> pd.DataFrame:
    """The numbers of `plot_endings`: the share of a row's episodes in each bin of scores."""
    labels, parts = level_labels(tables), []
    panels = {label: [level] for level, label in labels.items()}
    if len(labels) > MAX_PANELS:
        panels = {f"all {len(labels)} levels": list(labels)}
    for title, levels in panels.items():
        played = dict(_on_levels(tables, levels))
        low, high = 0.0, float(FULL_WIDTH_REWARD)
        if not all(episodes.has_goal.all() for episodes in played.values()):
            scores = pd.concat(played.values()).score
            low, high = scores.min(), max(scores.max(), scores.min() + 1)
        for row, episodes in played.items():
            columns = {
                "row": list(tables)[row],
                "level": title,
                "from_score": np.linspace(low, high, _BINS + 1),
                "share": ending_shares(episodes.score.to_numpy(float), low, high),
            }
            parts.append(pd.DataFrame(columns))
    return pd.concat(parts)


def plot_endings(tables: Tables, colours: Colours | None = None) -> Figure:
    """The contest pays for distance, so an episode's score says where it ended."""
    figure, names, inks = new_figure(10, 1), list(tables), colours_of(tables, colours)
    by_title = dict(list(endings(tables).groupby("level", sort=False)))
    is_distance = all(episodes.has_goal.all() for episodes in tables.values())
    panels = _panels(figure, names, list(by_title), share_x=False)
    for axes, numbers in zip(panels, by_title.values(), strict=True):
        low, high = numbers.from_score.min(), numbers.from_score.max()
        width = (high - low) / _BINS
        for name, own in numbers.groupby("row"):
            row, edges = names.index(name), [*own.from_score, high + width]
            heights = row + 0.45 - 0.9 * own.share / own.share.max()  # The y axis points down.
            axes.stairs(heights, edges, baseline=row + 0.45, fill=True, color=inks[row])
        axes.set_xlim(low, high + 1.5 * width)
        if is_distance:
            axes.axvline(high, color="grey", linewidth=0.8, linestyle=":")
            axes.xaxis.set_ticks(np.linspace(low, high, 5))
            axes.xaxis.set_major_formatter(PercentFormatter(high, 0))
        else:
            axes.set_xlabel("score")
    return figure


def _plot_heat_map(tables: Tables, inks: Sequence[str]) -> Figure:
    labels = level_labels(tables)
    scores = pd.DataFrame({name: level_scores(table) for name, table in tables.items()})
    scores = scores.loc[scores.mean(axis=1).sort_values(ascending=False).index]
    figure = new_figure(10, 2.2 + 0.28 * len(tables))
    axes = figure.subplots()
    # Given the cells' centres instead, Matplotlib draws a lone row with no height.
    edges = (np.arange(count + 1) - 0.5 for count in scores.shape)
    cells = axes.pcolormesh(*edges, scores.T, cmap="Greys")
    cells.set_clim(min(0, scores.min().min()), None)
    figure.colorbar(cells, label="mean score", aspect=6 + len(tables))
    if len(scores) <= _MAX_NUMBERED_LEVELS:
        for (x, y), score in np.ndenumerate(scores.to_numpy(float)):
            ink = "white" if score > np.dot(cells.get_clim(), (0.45, 0.55)) else "black"
            text = "" if np.isnan(score) else f"{score:,.0f}"
            axes.text(x, y, text, color=ink, ha="center", va="center", fontsize="x-small")
    if len(scores) <= _MAX_NAMED_LEVELS:
        names = [labels[Level(*pair)] for pair in scores.index]
        axes.set_xticks(range(len(names)), names, rotation=90, fontsize="x-small")
    axes.set_xlabel("levels, from the highest score to the lowest")
    axes.grid(False)
    _name_rows(axes, list(tables))
    beside = axes.get_yaxis_transform()
    xs, ys = [-0.012] * len(inks), range(len(inks))
    axes.scatter(xs, ys, 40, inks, marker="s", transform=beside, clip_on=False)
    axes.tick_params("y", length=0, pad=16)
    return figure


def _on_levels(tables: Tables, levels: Collection[Level]) -> Iterator[tuple[int, pd.DataFrame]]:
    """The number of each row that has played any of these levels, and its episodes there."""
    for row, table in enumerate(tables.values()):
        episodes = table[pd.MultiIndex.from_frame(table[["game", "state"]]).isin(levels)]
        if len(episodes):
            yield row, episodes


def _panels(
    figure: Figure, names: Sequence[str], titles: Sequence[str], share_x: bool
) -> list[Axes]:
    columns = min(3, len(titles))
    rows = math.ceil(len(titles) / columns)
    figure.set_figheight(0.3 + rows * (0.8 + 0.22 * len(names)))
    panels = figure.subplots(rows, columns, sharex=share_x, sharey=True, squeeze=False).ravel()
    _name_rows(panels[0], names)
    for axes in panels[len(titles) :]:
        axes.set_visible(False)
    for axes, title in zip(panels, titles, strict=False):
        axes.set_title(title, fontsize="medium", pad=14)
        axes.tick_params(labelsize="small", labelbottom=True)
        axes.grid(False, axis="y")
    return list(panels[: len(titles)])


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
