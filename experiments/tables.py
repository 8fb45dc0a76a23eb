"""From finished cells to the CSVs, and from those to the tables in the manual."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from experiments.plan import Cell, Table
from experiments.running import is_trained
from sonic_agents.contest.scores import ScoreFolder
from sonic_agents.files import write_whole
from sonic_agents.games.level_lists import read_levels
from sonic_agents.reports.folders import evaluation_episodes
from sonic_agents.reports.statistics import summarize, trial_scores
from sonic_agents.runs.checkpoints import read_description
from sonic_agents.runs.logs import read_log
from sonic_agents.runs.saved_tables import read_table

_KINDS = {
    "row": str,
    "trained_steps": int,
    "seed": int,
    "game": str,
    "state": str,
    "steps": int,
    "score": float,
}


def update_episodes(path: Path, cells: Sequence[Cell]) -> pd.DataFrame:
    """Write every episode of the table. A row that is unfinished here keeps what `path` had."""
    columns = list(_KINDS)
    saved = pd.DataFrame(read_table(path, _KINDS).rows if path.exists() else [], columns=columns)
    kept = dict(list(saved.groupby("row")))
    rows = []
    for name in cells[0].table.rows:
        seeds = [cell for cell in cells if cell.name == name]
        if all(map(_is_finished, seeds)):
            episodes = pd.concat(_episodes(cell) for cell in seeds)
            terms = {"row": name, "trained_steps": _trained_steps(seeds[0].source)}
            rows.append(episodes.astype({"steps": int}).round(1).assign(**terms))
        elif name in kept:
            rows.append(kept[name])
    table = pd.concat(rows)[columns] if rows else pd.DataFrame(columns=columns)
    write_whole(path, table.to_csv(index=False))
    return table


def markdown(table: Table, episodes: pd.DataFrame) -> str:
    """The rows that have episodes, in the plan's order."""
    lines = [
        "| Row | Training steps | Seeds | Mean | Interquartile mean | Each seed's mean |",
        "|---|--:|--:|--:|--:|--:|",
    ]
    for name, played in episodes.groupby("row", sort=False):
        seeds = trial_scores(played).groupby("seed").mean()
        cells = (
            table.rows[name].title or f"`{name}`",
            f"{played.trained_steps.iloc[0]:,}",
            len(seeds),
            *summarize(played),
            " / ".join(f"{mean:,.0f}" for mean in seeds) * (len(seeds) > 1),
        )
        lines.append(f"| {' | '.join(map(str, cells))} |")
    return "\n".join(lines)


def put_in_page(page: Path, name: str, text: str) -> None:
    """Replace what stands between the page's `<!-- name -->` and `<!-- end -->`, or add it."""
    old = page.read_text("utf-8") if page.exists() else ""
    block = f"<!-- {name} -->\n{text}\n<!-- end -->"
    new, found = re.subn(
        rf"<!-- {re.escape(name)} -->.*?<!-- end -->", lambda _: block, old, flags=re.DOTALL
    )
    write_whole(page, new if found else f"{old}\n{block}\n")


def _episodes(cell: Cell) -> pd.DataFrame:
    if cell.table.budget:
        return evaluation_episodes(cell.scores)
    return pd.DataFrame(read_log(cell.run.path, "eval").rows).assign(seed=cell.seed)


def _trained_steps(cell: Cell) -> int:
    return read_description(cell.run.last).steps if cell.row.seconds else cell.row.steps


def _is_finished(cell: Cell) -> bool:
    if not cell.table.budget:
        return is_trained(cell)
    done = {row.key for row in ScoreFolder(cell.scores).read()}
    return all((level, cell.seed) in done for level in read_levels(cell.table.test_games))
