"""Printing rows in aligned columns."""

from collections.abc import Collection, Sequence

from tabulate import tabulate

from sonic_agents.evaluation.scores import Mean


def print_table(rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> None:
    """`right` has the indices of the columns that are aligned to the right."""
    sides = ["right" if column in right else "left" for column in range(len(rows[0]))]
    print(tabulate(rows, tablefmt="plain", colalign=sides, disable_numparse=True))


def figure(mean: Mean) -> str:
    if mean.value is None:
        return "no episode ended"
    error = "" if mean.standard_error is None else f" +- {mean.standard_error:,.1f}"
    return f"{mean.value:,.1f}{error}"
