"""The maps that an agent made of its levels."""

import logging
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sonic_agents.errors import UserError
from sonic_agents.evaluation.maps import MAP_FILE, MapDrawing, read_map
from sonic_agents.evaluation.scores import ScoreFolder
from sonic_agents.reports.groups import Group
from sonic_agents.reports.style import new_figure

logger = logging.getLogger(__name__)

MAX_MAPS = 12


def read_maps(group: Group) -> dict[str, MapDrawing]:
    """By title: the first seed's map of each of the group's first levels."""
    maps: dict[str, MapDrawing] = {}
    levels = set()
    for folder in map(ScoreFolder, group.folders):
        for row in folder.read():
            if row.key[0] in levels or len(maps) == MAX_MAPS:
                continue
            try:
                if (path := folder.trial_file(*row.key, MAP_FILE)).is_file():
                    levels.add(row.key[0])
                    maps[f"{row.key[0]}, seed {row.seed}, {row.steps:,} steps"] = read_map(path)
            except UserError as error:
                logger.warning("No map of %s: %s", row.key[0], error)
    return maps


def plot_maps(maps: Mapping[str, MapDrawing], colour: str = "C0") -> Figure:
    figure = new_figure(10, 0.6 + 1.9 * len(maps))
    panels = figure.subplots(len(maps), squeeze=False)[:, 0]
    for axes, (title, drawing) in zip(panels, maps.items(), strict=True):
        _draw(axes, drawing, colour)
        axes.set_title(title, loc="left", fontsize="medium")
        axes.set_ylabel("height")
    panels[-1].set_xlabel("pixels from the start")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure


def _draw(axes: Axes, drawing: MapDrawing, colour: str) -> None:
    x, y, count = np.reshape(drawing.visits, (-1, 3)).T
    axes.scatter(x, -y, 4 + 4 * np.log1p(count), "0.6", linewidths=0, label="where it has been")
    x, y = np.reshape(drawing.route, (-1, 2)).T
    axes.plot(x, -y, ".-", color=colour, markersize=3, linewidth=1.2, label="its best route")
    x, y, count = np.reshape(drawing.deaths, (-1, 3)).T
    axes.scatter(
        x, -y, 14 + 14 * np.sqrt(count), "black", marker="x", label="where it died", zorder=3
    )
