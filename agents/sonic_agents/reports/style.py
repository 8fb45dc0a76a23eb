"""How every plot looks."""

from typing import Any

from matplotlib.figure import Figure

# For `matplotlib.rc_context`.
STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.alpha": 0.3,
    "text.parse_math": False,  # A folder's name may hold dollar signs.
}


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def colour(number: int) -> str:
    return f"C{number % 10}"
