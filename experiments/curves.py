"""A table's curves: the score by steps of training, and by steps of the test."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
import pandas as pd

from experiments.data import read_part, write_part
from experiments.plan import Cell
from experiments.running import is_trained
from sonic_agents.machine.files import write_whole
from sonic_agents.reports import comparison
from sonic_agents.reports.folders import training_episodes
from sonic_agents.reports.statistics import level_scores
from sonic_agents.reports.style import STYLE, colour

KINDS = {"row": str, "seed": int, "steps": int, "score": float}


def write_curves(data: Path, stem: Path, cells: Sequence[Cell], episodes: pd.DataFrame) -> None:
    """`episodes` are the test's. In the figure of training, a row that has none is a level line."""
    rows, tested = cells[0].table.rows, dict(list(episodes.groupby("row", sort=False)))
    colours = {name: colour(number) for number, name in enumerate(rows)}
    points = _update_points(data, f"{stem.name}_training", cells)
    training = {name: side_by_side(part) for name, part in points.groupby("row", sort=False)}
    lines = {name: level_scores(tested[name]).mean() for name in tested if not rows[name].steps}
    testing = {name: comparison.adaptation_curves(part) for name, part in tested.items()}

    def plot(
        name: str, curves: Mapping[str, pd.DataFrame], x_label: str, lines: Mapping[str, float]
    ) -> None:
        if curves:
            with matplotlib.rc_context(STYLE):
                figure = comparison.plot_together(curves, x_label, colours, lines)
                figure.savefig(content := io.BytesIO(), format="png")
            write_whole(stem.with_name(f"{stem.name}_{name}.png"), content.getvalue())

    plot("training", training, "training steps", lines)
    plot("test", testing, "steps of the test", {})


def side_by_side(points: pd.DataFrame) -> pd.DataFrame:
    """Score by steps, with a column for each seed.

    Seeds end a few steps apart, so their points are matched by their order and not by their steps.
    """
    windows = points.assign(window=points.groupby("seed").cumcount())
    scores = windows.pivot(index="window", columns="seed", values="score")
    return scores.set_axis(windows.groupby("window").steps.mean())


def _update_points(path: Path, name: str, cells: Sequence[Cell]) -> pd.DataFrame:
    """A cell that has not trained here keeps what `path` had."""
    points = read_part(path, name, KINDS).to_dict("records")
    rows = []
    for cell in {str(cell): cell for cell in cells if cell.row.steps}.values():
        if is_trained(cell) and len(episodes := training_episodes(cell.run.path)):
            curve = comparison.learning_curves(episodes).iloc[:, 0].dropna().round(1)
            rows += [(cell.name, cell.seed, round(steps), score) for steps, score in curve.items()]
        else:
            kept = (point for point in points if (point["row"], point["seed"]) == cell[1:3])
            rows += [(cell.name, cell.seed, p["steps"], p["score"]) for p in kept]
    table = pd.DataFrame(rows, columns=list(KINDS))
    write_part(path, name, table)
    return table
