"""Curves of several groups on one plot: training runs, or evaluations as their agents adapt."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from sonic_agents.reports.references import RANDOM
from sonic_agents.reports.statistics import with_agent_seeds
from sonic_agents.reports.style import Colours, colours_of, draw_references, new_figure

MAX_ROWS_WITH_SEEDS = 8  # With more, the seeds' lines would hide the means.
_HEADROOM = 3
_TRAINING_WINDOWS, _TRIAL_WINDOWS = 20, 8
_STYLES = ("-", "--", ":")


def window_means(ends: np.ndarray, scores: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The mean score of the episodes that ended in each window of steps, up to its edge.

    A window in which none ended takes the episode that was in play, or else the last.
    """
    stops = ends.searchsorted(edges, "right")
    starts = np.minimum([0, *stops[:-1]], len(scores) - 1)
    return np.array([scores[a : max(b, a + 1)].mean() for a, b in zip(starts, stops, strict=True)])


def learning_curves(episodes: pd.DataFrame) -> pd.DataFrame:
    """Score by steps, with a column for each seed. It is empty past a run's last episode."""
    edges = _edges(episodes, _TRAINING_WINDOWS)
    curves = {
        seed: _curve(run, edges).where(edges - edges[0] < run.steps.max())
        for seed, run in episodes.groupby("seed")
    }
    return pd.DataFrame(curves)


def adaptation_curves(episodes: pd.DataFrame) -> pd.DataFrame:
    """Score by steps on a level, as the mean over the levels, with a column for each seed."""
    edges = _edges(episodes, _TRIAL_WINDOWS)
    keys = ["agent_seed", "game", "state", "seed"]
    trials = pd.DataFrame(
        {key: _curve(trial, edges) for key, trial in with_agent_seeds(episodes).groupby(keys)}
    ).T
    curves = trials.groupby(level=[0, 1, 2]).mean()
    # Where no episode of a seed ended on a level, the other seeds' mean stands in.
    level_means = curves.groupby(level=[1, 2]).mean()
    return pd.DataFrame(
        {
            seed: own.droplevel(0).combine_first(level_means).mean()
            for seed, own in curves.groupby(level=0)
        }
    )


def held_out_curves(episodes: pd.DataFrame) -> pd.DataFrame:
    """Score by training steps, as the mean over the levels, with a column for each seed."""
    by_level = episodes.groupby(["steps", "seed", "game", "state"]).score.mean()
    curves = by_level.groupby(["steps", "seed"]).mean().unstack()
    # Seeds may have been scored at slightly different steps.
    return curves.interpolate("index", limit_area="inside")


def plot_together(
    curves: Mapping[str, pd.DataFrame],
    x_label: str,
    colours: Colours | None = None,
    references: Mapping[str, float] | None = None,
) -> Figure:
    """Each group's mean, and a faint line for each of its seeds.

    There is no band, because a point often rests on too few episodes for a 95% interval.
    """
    figure = new_figure(10, max(4, 0.22 * len(curves)))
    axes, lines = figure.subplots(), []
    inks = colours_of(curves, colours)
    for number, (seeds, ink) in enumerate(zip(curves.values(), inks, strict=True)):
        style = _STYLES[inks[:number].count(ink) % len(_STYLES)]  # For a colour that is taken.
        lines += axes.plot(seeds.index, seeds.mean(axis=1), style, color=ink, marker=".")
        if len(curves) <= MAX_ROWS_WITH_SEEDS and seeds.shape[1] > 1:
            axes.plot(seeds.index, seeds, style, color=ink, linewidth=0.7, alpha=0.35, zorder=1.5)
    # A line far above every curve would flatten them all, so the title gives its score instead.
    ceiling = _HEADROOM * max(seeds.max().max() for seeds in curves.values())
    far = {n: s for n, s in (references or {}).items() if s > ceiling and n != RANDOM}
    draw_references(axes, {n: s for n, s in (references or {}).items() if n not in far})
    above = "".join(f"{name}: {score:,.0f}, above this plot" for name, score in far.items())
    axes.set_title(above, loc="right", fontsize="x-small", color="0.35")
    figure.legend(lines, list(curves), loc="outside right upper", fontsize="small", frameon=False)
    axes.set(xlabel=x_label, ylabel="score")
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=min(0, axes.get_ylim()[0]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return figure


def _edges(episodes: pd.DataFrame, windows: int) -> np.ndarray:
    return np.linspace(0, episodes.steps.max(), windows + 1)[1:]


def _curve(episodes: pd.DataFrame, edges: np.ndarray) -> pd.Series:
    ends, scores = episodes.steps.to_numpy(float), episodes.score.to_numpy(float)
    return pd.Series(window_means(ends, scores, edges), edges)
