"""One picture of why `integrate` believes what it does, for a person to check."""

import io
from dataclasses import dataclass, field

import matplotlib
import numpy as np

from sonic_agents.games.button_trials import jump_pads
from sonic_agents.games.rig import Rig, State
from sonic_agents.integrate.endings import Ending
from sonic_agents.integrate.formulas import Formula, value_of
from sonic_agents.integrate.survey import CLIP_FRAMES, Place, Survey
from sonic_agents.reports.style import STYLE, new_figure

_PANEL_INCHES = 4.2, 3.2


@dataclass
class Plot:
    title: str
    unit: str
    lines: dict[str, np.ndarray]  # (points, 2) of frame and value.
    mark: int | None = None  # A frame to point out.


@dataclass
class Evidence:
    """Pictures by their titles, above the plots."""

    pictures: dict[str, np.ndarray] = field(default_factory=dict)
    plots: list[Plot] = field(default_factory=list)

    def note_picture(self, title: str, rig: Rig, state: State) -> None:
        self.pictures[title] = rig.first_picture(state)

    def note_walk(self, rig: Rig, survey: Survey, x: Formula, y: Formula, jump: str | None) -> None:
        places: list[Place] = [survey.farthest]
        while places[0].parent:
            places.insert(0, places[0].parent)
        xs = []
        for place in places:
            rig.load(place.state)
            xs.append(value_of(x, rig))
        self.note_picture(f"The start, x = {xs[0]:,.0f}", rig, places[0].state)
        frames = CLIP_FRAMES * np.arange(len(places))
        lines = {"x in RAM": xs, "the picture's scroll, roughly": [p.scrolled for p in places]}
        points = {name: np.column_stack([frames, values]) for name, values in lines.items()}
        self.plots.append(Plot("A walk to the right", "pixels", points))
        if y and jump:
            rig.load(places[0].state)
            rig.run([0] * CLIP_FRAMES)  # He may begin in the air.
            arc = [(frame, value_of(y, rig)) for frame in rig.each_frame(jump_pads(rig, jump))]
            self.plots.append(Plot(f"A press of {jump}", "y", {"y in RAM": np.array(arc)}))

    def note_death(self, rig: Rig, death: Ending, row: int) -> None:
        rig.load(death.state)
        rig.run(death.outcome.pads[: max(1, row)])
        self.pictures["A death, as its episode ends"] = rig.picture()
        xs = death.outcome.places[:, 0]
        lines = {"x in RAM": np.column_stack([np.arange(len(xs)), xs])}
        self.plots.append(Plot("That death, and what follows", "x", lines, row))

    def png(self) -> bytes:
        columns, rows = max(len(self.pictures), len(self.plots)), 1 + bool(self.plots)
        with matplotlib.rc_context(STYLE):
            figure = new_figure(_PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * rows)
            for number, (title, picture) in enumerate(self.pictures.items(), 1):
                axes = figure.add_subplot(rows, columns, number, title=title)
                axes.imshow(picture, interpolation="nearest")
                axes.set_axis_off()
            for number, plot in enumerate(self.plots, columns + 1):
                axes = figure.add_subplot(rows, columns, number, title=plot.title)
                for name, points in plot.lines.items():
                    axes.plot(*points.T, label=name)
                if plot.mark is not None:
                    axes.axvline(plot.mark, color="black", linestyle=":", label="the episode ends")
                axes.set(xlabel="frame", ylabel=plot.unit)
                axes.legend()
            figure.savefig(png := io.BytesIO(), format="png")
        return png.getvalue()
