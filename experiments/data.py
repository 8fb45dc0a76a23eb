"""The one file behind the results page: a gzipped CSV, which `pandas.read_csv` opens as it is.

The column `table` says which table or figure a line belongs to. A line leaves empty the columns
that its table does not have.
"""

import gzip
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from sonic_agents.machine.files import write_whole


def read_part(path: Path, table: str, kinds: Mapping[str, type]) -> pd.DataFrame:
    """The lines of one table, with the columns of `kinds`. There may be none."""
    lines = _read_as_text(path)
    part = lines[lines.table == table].reindex(columns=list(kinds))
    return part.astype(dict(kinds)).reset_index(drop=True)


def write_part(path: Path, table: str, part: pd.DataFrame) -> None:
    """Replace the lines of one table. The same lines always give the same bytes."""
    lines = _read_as_text(path)
    lines = pd.concat([lines[lines.table != table], part.astype(str).assign(table=table)])
    columns = ["table", *sorted(lines.columns.drop("table"))]
    text = lines.sort_values("table", kind="stable")[columns].to_csv(index=False)
    write_whole(path, gzip.compress(text.encode(), mtime=0))


def _read_as_text(path: Path) -> pd.DataFrame:
    """As numbers, a column with empty cells would turn into floats, and be rewritten so."""
    if not path.exists():
        return pd.DataFrame(columns=["table"])
    return pd.read_csv(path, compression="gzip", dtype=str, keep_default_na=False)
