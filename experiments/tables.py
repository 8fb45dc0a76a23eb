"""From finished cells to the data file, and from that to the tables in the manual."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from experiments.data import read_part, write_part
from experiments.plan import Cell, Table
from experiments.running import is_trained
from sonic_agents.evaluation.scores import ScoreFolder
from sonic_agents.games.level_lists import read_levels
from sonic_agents.machine.files import write_whole
from sonic_agents.reports.folders import evaluation_episodes
from sonic_agents.reports.statistics import finish_share, level_scores, summarize
from sonic_agents.runs.checkpoints import read_description
from sonic_agents.runs.logs import read_log

KINDS = {
    "row": str,
    "trained_steps": int,
    "budget": int,
    "seed": int,
    "game": str,
    "state": str,
    "steps": int,
    "score": float,
}


def update_episodes(path: Path, name: str, cells: Sequence[Cell]) -> pd.DataFrame:
    """Write every episode of the table. A cell that is unfinished here keeps what `path` had."""
    columns = list(KINDS)
    kept = dict(list(read_part(path, name, KINDS).groupby(["row", "budget", "seed"])))
    rows = []
    for cell in cells:
        if _is_finished(cell):
            episodes = _episodes(cell).astype({"steps": int}).round(1)
            trained = _trained_steps(cell.source)
            rows.append(episodes.assign(row=cell.name, budget=cell.budget, trained_steps=trained))
        elif (key := (cell.name, cell.budget, cell.seed)) in kept:
            rows.append(kept[key])
    table = pd.concat(rows)[columns] if rows else pd.DataFrame(columns=columns)
    write_part(path, name, table)
    return table


def markdown(table: Table, episodes: pd.DataFrame) -> str:
    """The rows that have episodes. A row is scored at a budget once all its seeds have played."""
    budgets = table.budgets or (0,)
    scored = {
        (name, budget): played
        for (name, budget), played in episodes.groupby(["row", "budget"])
        if played.seed.nunique() == table.rows[name].seeds
    }
    names = [name for name in table.rows if any((name, budget) in scored for budget in budgets)]
    complete = [budget for budget in budgets if all((name, budget) in scored for name in names)]
    if table.ranked and complete:
        names.sort(key=lambda name: -level_scores(scored[name, max(complete)]).mean())
    header = ["Row", "Training steps", "Seeds"]
    for budget in budgets:
        header += [f"Mean score in {budget:,} steps" if budget else "Mean score", "Finished"]
    lines = [_line(header), "|---|" + "--:|" * (len(header) - 1)]
    for name in names:
        row, trained = table.rows[name], episodes[episodes.row == name].trained_steps.iloc[0]
        cells = [row.title or f"`{name}`", f"{trained:,}", str(row.seeds)]
        for budget in budgets:
            cells += _figures(scored.get((name, budget)))
        lines.append(_line(cells))
    return "\n".join(lines)


def _figures(episodes: pd.DataFrame | None) -> list[str]:
    if episodes is None:
        return ["not measured", ""]
    mean = summarize(episodes.assign(has_goal=True)).mean  # Every table is of the practice game.
    return [str(mean), f"{finish_share(episodes):.0%}"]


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def put_in_page(page: Path, name: str, text: str) -> None:
    """Replace what stands between the page's `<!-- name -->` and `<!-- end -->`, or add it."""
    old = page.read_text("utf-8") if page.exists() else ""
    block = f"<!-- {name} -->\n{text}\n<!-- end -->"
    new, found = re.subn(
        rf"<!-- {re.escape(name)} -->.*?<!-- end -->", lambda _: block, old, flags=re.DOTALL
    )
    write_whole(page, new if found else f"{old}\n{block}\n")


def _episodes(cell: Cell) -> pd.DataFrame:
    if cell.budget:
        return evaluation_episodes(cell.scores)
    return pd.DataFrame(read_log(cell.run.path, "eval").rows).assign(seed=cell.seed)


def _trained_steps(cell: Cell) -> int:
    return read_description(cell.run.last).steps if cell.row.seconds else cell.row.steps


def _is_finished(cell: Cell) -> bool:
    if not cell.budget:
        return is_trained(cell)
    done = {row.key for row in ScoreFolder(cell.scores).read()}
    return all((level, cell.seed) in done for level in read_levels(cell.table.test_games))
