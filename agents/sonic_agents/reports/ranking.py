"""The tables that rank a report's rows, with one table for each training budget."""

from collections.abc import Mapping, Sequence

import pandas as pd

from sonic_agents.reports.document import Document, Line
from sonic_agents.reports.intervals import Summary
from sonic_agents.reports.levels import Tables, plot_summaries
from sonic_agents.reports.references import Lines
from sonic_agents.reports.rows import NO_TRAINING, UNKNOWN, Row, played_levels
from sonic_agents.reports.statistics import count_seeds, finish_share, summarize, why_no_interval

_HEADER = (
    *("Agent", "Mean score", "Interquartile mean", "Finished"),
    *("Seeds", "Levels", "Episodes", "Training"),
)


def add_rankings(
    page: Document, name: str, rows: Sequence[Row], tables: Tables, references: Lines
) -> list[Row]:
    """Returns the rows in the order in which they were listed."""
    summaries = {label: summarize(table) for label, table in tables.items()}
    rankings = [
        sorted(equals, key=lambda row: -summaries[row.label].mean.value)
        for equals in equally_trained(rows)
    ]
    page.text(
        "The mean is over levels and seeds. The interquartile mean leaves out the best and the "
        "worst quarter of those scores. Brackets and whiskers are 95% intervals, for new "
        "seeds on the same levels.",
        "Rows that had different amounts of training are ranked apart." * (len(rankings) > 1),
    )
    for ranked in rankings:
        if len(rankings) > 1:
            page.heading(f"Training: {ranked[0].training}", 4)
        page.text(_verdict(ranked, summaries), is_note=False)
        numbers = [_numbers(row, summaries[row.label], tables[row.label]) for row in ranked]
        header = [*_HEADER, *["Budget"] * bool(ranked[0].conditions.budget)]
        lines = map(_line, ranked, (summaries[row.label] for row in ranked), numbers)
        page.table(name, header, lines)
        if missing := _missing_intervals({row.label: tables[row.label] for row in ranked}):
            page.text(*missing)
        own = {row.label: summaries[row.label] for row in ranked}
        figure = plot_summaries(own, {row.label: row.colour for row in ranked}, references)
        table = pd.DataFrame(numbers).assign(**references)
        page.plot(name, figure, "Scores with their intervals", table)
    return [row for ranked in rankings for row in ranked]


def equally_trained(rows: Sequence[Row]) -> list[list[Row]]:
    """An agent that needs no training may be ranked with the others, if those all had the same."""
    budgets: dict[str, list[Row]] = {}
    for row in rows:
        budgets.setdefault(row.training, []).append(row)
    if len(budgets.keys() - {NO_TRAINING}) == 1 and UNKNOWN not in budgets:
        return [list(rows)]
    return list(budgets.values())


def _verdict(ranked: Sequence[Row], summaries: Mapping[str, Summary]) -> str:
    if len(ranked) < 2:
        return ""
    first, *others = (row.label for row in ranked)
    if ranked[0].training == UNKNOWN:
        return "These folders do not record how long each row trained, so the order may be unfair."
    lead = f"“{first}” has the highest mean"
    rivals = [
        label for label in others if not summaries[first].mean.is_above(summaries[label].mean)
    ]
    if not rivals:
        beaten = f"that of “{others[0]}”" if len(others) == 1 else "those of all the other rows"
        return f"{lead}, and its interval is above {beaten}."
    if any(summaries[label].mean.low is None for label in (first, rivals[0])):
        return (
            f"{lead}, but without an interval for both it and “{rivals[0]}”, these runs do not "
            "show which is better."
        )
    return (
        f"{lead}, but its interval overlaps that of “{rivals[0]}”, so these runs do not show "
        "which is better. More seeds would narrow the intervals."
    )


def _missing_intervals(tables: Tables) -> list[str]:
    """For each reason to have no interval, a sentence that names its rows."""
    labels: dict[str, list[str]] = {}
    for label, episodes in tables.items():
        if reason := why_no_interval(episodes):
            labels.setdefault(reason, []).append(f"“{label}”")
    return [
        f"No interval for {'any row' if len(own) == len(tables) > 1 else ', '.join(own)}: {reason}"
        for reason, own in labels.items()
    ]


def _numbers(row: Row, summary: Summary, episodes: pd.DataFrame) -> dict[str, object]:
    levels = played_levels(episodes)
    estimates = {
        f"{name}{suffix}": value
        for name, estimate in summary._asdict().items()
        for suffix, value in zip(("", "_low", "_high"), estimate, strict=True)
    }
    return {
        "row": row.label,
        **estimates,
        "finished": finish_share(episodes) if episodes.has_goal.all() else None,
        "seeds": count_seeds(episodes),
        "levels": len(levels),
        "episodes": len(episodes),
        "training": row.training,
        "steps_on_each_level": row.conditions.budget or None,
        "flags": "; ".join(row.flags_on(levels)),
    }


def _line(row: Row, summary: Summary, numbers: Mapping[str, object]) -> Line:
    finished = "no goal" if numbers["finished"] is None else f"{numbers['finished']:.0%}"
    counts = (f"{numbers[name]:,}" for name in ("seeds", "levels", "episodes"))
    budget = [f"{row.conditions.budget:,} steps"] * bool(row.conditions.budget)
    return Line(
        [row.label, *map(str, summary), finished, *counts, row.training, *budget], row.colour
    )
