"""How every plot looks."""

from collections.abc import Iterable, Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sonic_agents.reports.references import RANDOM

Colours = Mapping[str, str]  # By a row's label.

# For `matplotlib.rc_context`.
STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.alpha": 0.3,
    "text.parse_math": False,  # A folder's name may hold dollar signs.
    "pdf.fonttype": 42,  # TrueType. Many conferences refuse the default, Type 3.
    "svg.fonttype": "none",  # Text stays text, which can be edited.
}
# Matplotlib's ten, and then ten more that are dark enough for a thin line.
_COLOURS = (
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd"),
    *("#8c564b", "#e377c2", "#7f7f7f", "#bcbd22", "#17becf"),
    *("#000075", "#ffc000", "#005a32", "#800000", "#f000f0"),
    *("#000000", "#00e090", "#fa9a8a", "#5a00c8", "#9db8f0"),
)


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def colours_of(names: Iterable[str], chosen: Colours | None) -> list[str]:
    return [chosen[name] if chosen else colour(number) for number, name in enumerate(names)]


def draw_references(axes: Axes, lines: Mapping[str, float], vertical: bool = False) -> None:
    """Grey lines, each with its name beside it. Random play's is dotted."""
    for name, score in lines.items():
        style = ":" if name == RANDOM else "--"
        text: dict[str, Any] = {"color": "0.35", "fontsize": "x-small", "va": "bottom"}
        if vertical:
            axes.axvline(score, color="0.35", linestyle=style, linewidth=1)
            side = "left" if name == RANDOM else "right"
            axes.text(score, 1, name, transform=axes.get_xaxis_transform(), ha=side, **text)
        else:
            axes.axhline(score, color="0.35", linestyle=style, linewidth=1)
            axes.text(1, score, name, transform=axes.get_yaxis_transform(), ha="right", **text)
