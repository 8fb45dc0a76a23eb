"""`report`'s one HTML page, which needs no other file and no network."""

from collections.abc import Sequence
from pathlib import Path

import jinja2
import matplotlib

from sonic_agents.machine.outputs import SharedFolder
from sonic_agents.registry import title_of
from sonic_agents.reports import imagination, videos
from sonic_agents.reports.document import Document
from sonic_agents.reports.groups import read_groups
from sonic_agents.reports.inspector import inspect
from sonic_agents.reports.rows import Row, make_rows
from sonic_agents.reports.sections import Sections, by_conditions
from sonic_agents.reports.style import STYLE

_MAX_TITLED = 4
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    trim_blocks=True,
    undefined=jinja2.StrictUndefined,
)


def write_report(
    folders: Sequence[Path],
    out: Path,
    video_count: int = 1,
    allowed: Sequence[str] = (),
    *,
    labels: Sequence[str] = (),
    formats: Sequence[str] = (),
) -> list[Path]:
    """Write report.html into `out`, with each figure as a PNG and a CSV. Returns their paths.

    Args:
        video_count: the most videos for each row.
        allowed: the user's own code that filming may import.
        labels: one for each of `folders`, in place of its agent's name.
        formats: further formats for the figures: `svg`, `pdf` or both.
    """
    runs, evaluations = make_rows(*read_groups(folders, labels))
    with SharedFolder(out, "report") as folder:
        files = _files(runs, evaluations, Document(formats), video_count, allowed)
        paths = [folder.write(name, content) for name, content in files.items()]
        folder.remove_stale()
    return paths


def _files(
    runs: Sequence[Row],
    evaluations: Sequence[Row],
    page: Document,
    video_count: int,
    allowed: Sequence[str],
) -> dict[str, bytes]:
    sections = Sections(page, [*evaluations, *runs])
    if unplayed := [row.label for row in (*evaluations, *runs) if row.episodes.empty]:
        page.text(*(f"No episode of {label} has ended." for label in unplayed), is_note=False)
    evaluated, trained = by_conditions(evaluations), by_conditions(runs)
    if max(len(evaluated), len(trained)) > 1:
        page.text("Rows with other levels, budgets or rules have sections of their own.")
    with matplotlib.rc_context(STYLE):
        for rows in evaluated:
            sections.add_evaluations(
                rows, lambda row: videos.best_episodes(row.labelled_group, video_count)
            )
        for rows in trained:
            sections.add_training(
                rows,
                lambda row: videos.played_by_checkpoint(row.labelled_group, video_count, allowed),
            )
            for row in rows:
                if forecasts := imagination.forecast_run(row.labelled_group, allowed):
                    sections.add_forecasts(row, forecasts)
    sections.add_folders()
    inspected = [
        {"name": row.label, **data} for row in runs if (data := inspect(row.group.folders[0]))
    ]
    html = _TEMPLATES.get_template("page.html").render(
        title=_title([*evaluations, *runs]), blocks=page.blocks, inspected=inspected
    )
    return {"report.html": html.encode(errors="replace"), **page.files}


def _title(rows: Sequence[Row]) -> str:
    agents = list(dict.fromkeys(title_of(row.agent) for row in rows))
    games = sorted({rules.game for row in rows for rules in row.conditions.rules})
    return f"{_some(agents)} on {_some(games)}"


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MAX_TITLED
    return ", ".join(names[:_MAX_TITLED]) + f" and {more} more" * (more > 0)
