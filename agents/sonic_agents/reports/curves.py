"""A run's learning curve."""

from pathlib import Path

import pandas as pd
from matplotlib.ticker import EngFormatter

from sonic_agents.machine.files import replacing
from sonic_agents.reports.style import new_figure
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.history import not_held_out
from sonic_agents.runs.logs import read_log

_MAX_DOTS = 5000


def plot_curve(run_dir: Path) -> Path:
    """Draw the run's episodes, their running mean and any held-out scores, as curve.png."""
    episodes = pd.DataFrame(read_log(run_dir, "episodes").rows)
    figure = new_figure(7, 3.6)
    axes = figure.subplots()
    if episodes.empty:
        axes.text(0.5, 0.5, "No episode has ended yet", ha="center", transform=axes.transAxes)
    else:
        dots = episodes.iloc[:: len(episodes) // _MAX_DOTS + 1]
        axes.scatter(dots.steps, dots.score, s=8, alpha=0.25, linewidths=0, label="episode")
        window = min(100, max(1, len(episodes) // 8))
        mean = episodes.score.rolling(window, min_periods=min(window, 5)).mean()
        axes.plot(episodes.steps, mean, color="navy", label=f"mean of up to {window}")
        games = episodes.game.unique()
        title = ", ".join(games) if len(games) < 3 else f"{len(games)} games"
        axes.set_title(title, parse_math=False)
        if held_out := read_log(run_dir, "eval").rows:
            scores = pd.DataFrame(held_out).groupby("steps").score.mean()
            seen = len(not_held_out(RunFolder(run_dir)))
            label = f"frozen policy ({seen} trained on)" if seen else "held-out levels"
            axes.plot(scores.index, scores, "o-", color="darkorange", label=label)
        axes.legend(loc="upper left", fontsize="small")
    axes.set(xlabel="steps", ylabel="score")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.3)
    path = run_dir / "curve.png"
    with replacing(path) as partial:
        figure.savefig(partial, format="png")
    return path
