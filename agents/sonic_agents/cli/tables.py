"""Printing rows in aligned columns."""

from collections.abc import Collection, Sequence

from tabulate import tabulate


def print_table(rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> None:
    """`right` has the indices of the columns that are aligned to the right."""
    sides = ["right" if column in right else "left" for column in range(len(rows[0]))]
    print(tabulate(rows, tablefmt="plain", colalign=sides, disable_numparse=True))
