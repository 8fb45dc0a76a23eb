"""`report`'s one HTML page, which needs no other file and no network."""

import base64
import io
import json
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from string import Template

from sonic_agents.errors import UserError
from sonic_agents.files import write_whole
from sonic_agents.reports import comparison
from sonic_agents.reports.inspector import inspect
from sonic_agents.runs.folder import RunFolder

_HERE = Path(__file__).parent


def write_report(folders: Sequence[Path], out: Path) -> list[Path]:
    """Write report.html, and each of its plots as a PNG, into `out`. Returns their paths."""
    runs, evaluations = _sort(folders)
    plots = {
        "learning": ({n: comparison.learning_curve(p) for n, p in runs.items()}, "steps"),
        "adaptation": (
            {n: comparison.adaptation_curve(p) for n, p in evaluations.items()},
            "steps on the level",
        ),
    }
    sections, files = [], {}
    for name, (curves, x_label) in plots.items():
        if curves:
            comparison.plot_together(curves, x_label).savefig(png := io.BytesIO(), format="png")
            files[f"{name}.png"] = png.getvalue()
            source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
            sections.append(f'<h2>{name.title()}</h2><img alt="Score by {x_label}" src="{source}">')
    inspected = [{"name": name, **data} for name, path in runs.items() if (data := inspect(path))]
    page = Template((_HERE / "page.html").read_text("utf-8")).substitute(
        title=escape(", ".join([*runs, *evaluations])),
        plots="\n".join(sections),
        data=json.dumps(inspected, separators=(",", ":")).replace("<", "\\u003c"),
        script=(_HERE / "inspector.js").read_text("utf-8"),
    )
    files = {"report.html": page.encode(errors="replace"), **files}
    for name, content in files.items():
        write_whole(out / name, content)
    return [out / name for name in files]


def _sort(folders: Sequence[Path]) -> tuple[Mapping[str, Path], Mapping[str, Path]]:
    """Training folders and evaluation folders, by the shortest names that tell them apart."""
    paths = list(dict.fromkeys(folder.resolve() for folder in folders))
    names, runs, evaluations = [path.name for path in paths], {}, {}
    for path in paths:
        name = path.name if names.count(path.name) == 1 else str(path)
        if RunFolder(path).is_run:
            RunFolder(path).read_provenance()  # It refuses a later format.
            runs[name] = path
        elif (path / "evaluation.json").is_file():
            evaluations[name] = path
        else:
            raise UserError(f"{path} is neither a training folder nor an evaluation folder.")
    return runs, evaluations
