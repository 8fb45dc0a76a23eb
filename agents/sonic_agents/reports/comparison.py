"""Curves of several folders on one plot: training runs, or evaluations as their agents adapt."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from sonic_agents.contest.scores import ScoreFolder
from sonic_agents.errors import UserError
from sonic_agents.runs.tables import read_rows

_TRAINING_WINDOWS, _TRIAL_WINDOWS = 25, 8


def window_means(ends: np.ndarray, scores: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The mean score of the episodes that ended in each window of steps, up to its edge.

    A window in which none ended takes the episode that was in play, or else the last.
    """
    stops = ends.searchsorted(edges, "right")
    starts = np.minimum([0, *stops[:-1]], len(scores) - 1)
    return np.array([scores[a : max(b, a + 1)].mean() for a, b in zip(starts, stops, strict=True)])


def learning_curve(run_dir: Path) -> pd.Series:
    """Score by steps."""
    ends, scores = _columns(run_dir / "episodes.csv", "steps", "score")
    if not len(ends):
        return pd.Series(dtype=float)
    edges = np.linspace(0, ends[-1], _TRAINING_WINDOWS + 1)[1:]
    return pd.Series(window_means(ends, scores, edges), edges)


def adaptation_curve(path: Path) -> pd.Series:
    """Score by steps on a level, as the mean over the levels and seeds that have finished."""
    folder = ScoreFolder(path)
    if not (rows := [row for row in folder.read() if row.episodes]):
        return pd.Series(dtype=float)
    edges, trials = np.linspace(0, max(row.steps for row in rows), _TRIAL_WINDOWS + 1)[1:], []
    for row in rows:
        lengths, scores = _columns(folder.trial_dir(*row.key) / "monitor.csv", "l", "r")
        if len(scores):
            ends = (lengths + 1).cumsum()  # A reset costs a step.
            trials.append(window_means(ends, scores, edges))
    return pd.Series(np.mean(trials, axis=0), edges) if trials else pd.Series(dtype=float)


def plot_together(curves: Mapping[str, pd.Series], x_label: str) -> Figure:
    figure = Figure(figsize=(8, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    styles = ("-", "--", ":")
    lines = [
        axes.plot(curve.index, curve, styles[number // 10 % 3], marker=".")[0]
        for number, curve in enumerate(curves.values())
    ]
    legend = figure.legend(lines, list(curves), loc="outside right upper", fontsize="small")
    for text in legend.get_texts():
        text.set_parse_math(False)
    axes.set(xlabel=x_label, ylabel="score")
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.3)
    return figure


def _columns(path: Path, *names: str) -> list[np.ndarray]:
    try:
        rows = list(read_rows(path))
        return [np.array([float(row[name]) for row in rows]) for name in names]
    except (KeyError, ValueError, TypeError):
        raise UserError(f"{path} has been altered, and cannot be read.") from None
