"""A page as a list of blocks, which page.html lays out, and the files that go beside it."""

import base64
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from sonic_agents.reports.videos import Video

FORMATS = ("png", "svg", "pdf")
_FORMULA_STARTS = ("=", "+", "-", "@")


class Line(NamedTuple):
    """One line of a table. With a colour, it begins with a square of that colour."""

    cells: Sequence[str]
    colour: str = ""


class Document:
    def __init__(self, formats: Sequence[str] = ()) -> None:
        self.blocks: list[dict[str, Any]] = []
        self.files: dict[str, bytes] = {}
        self._formats = list(dict.fromkeys(["png", *formats]))
        self._uses: Counter[tuple[str, str]] = Counter()

    def heading(self, text: str, depth: int = 3) -> None:
        self._add("heading", text=text, depth=depth)

    def text(self, *sentences: str, is_note: bool = True) -> None:
        if text := " ".join(filter(None, sentences)):
            self._add("text", text=text, is_note=is_note)

    def table(
        self, name: str, header: Sequence[str], lines: Iterable[Line], folded_under: str = ""
    ) -> None:
        name = self._unused("table", name)
        self._add("table", name=name, header=header, lines=list(lines), folded_under=folded_under)

    def plot(
        self, name: str, figure: Figure, description: str, numbers: pd.DataFrame | None = None
    ) -> None:
        name = self._unused("plot", name)
        for kind in self._formats:
            figure.savefig(content := io.BytesIO(), format=kind)
            self.files[f"{name}.{kind}"] = content.getvalue()
        if numbers is not None:
            # Not `scores.csv` or `levels.csv`: the folders that a report goes into have their own.
            text = numbers.map(_as_text).to_csv(index=False, float_format="%.9g")
            self.files[f"{name}_data.csv"] = text.encode(errors="replace")
        source = _data_url("image/png", self.files[f"{name}.png"])
        self._add("plot", description=description, source=source)

    def videos(self, clips: Sequence[Video]) -> None:
        if clips:
            self.heading("Videos")
            self.text("Each stops after a minute.")
            self._add("videos", clips=[(text, _data_url("video/mp4", mp4)) for text, mp4 in clips])

    def _add(self, kind: str, **fields: Any) -> None:
        self.blocks.append({"kind": kind, **fields})

    def _unused(self, kind: str, name: str) -> str:
        self._uses[kind, name] += 1
        return name if self._uses[kind, name] == 1 else f"{name}_{self._uses[kind, name]}"


def _as_text(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running a label as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
