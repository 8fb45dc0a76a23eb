"""Level lists: CSV files of `game,state`, read the same however a spreadsheet saved them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from sonic_agents.errors import UserError, nearest
from sonic_agents.games.catalog import CONTEST_GAMES, Catalog, Game, Level
from sonic_agents.games.seed_ranges import first_level, read_range
from sonic_agents.machine import bundled
from sonic_agents.machine.csv_files import DELIMITERS, CsvFile

MAX_LIST_BYTES = 4 << 20
MAX_LEVELS = 1_000_000
_UNSEEN_ZONES = ("Looper-Genesis/GaleZone.", "Looper-Genesis/EmberZone.")
_GAME_HEADINGS = ("game", "games", "gamename", "gameid")
_STATE_HEADINGS = ("state", "states", "statename", "level", "levels", "levelname")
_SAMPLE_LINES = 50
_ENDS_IN_SEED = re.compile(r"\.seed[0-9][-0-9. sed]*$", re.IGNORECASE)
# What follows a separator in `Seed0-10,000`, `Seed0-9,20-29`, `Seed1,Seed2` or `Seed0 to 9`.
_MORE_SEEDS = re.compile(r"(seed)?[-.0-9][-0-9.,; sedkm]*|to|k|m", re.IGNORECASE)
_SURELY_MORE_SEEDS = re.compile(r"0[0-9]{2}|[0-9]+-[1-9][0-9]*")


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_levels(name: str | Path) -> list[Level]:
    """The levels in a file, or in a bundled list given by bare name, in order and with repeats.

    `Game/State`, where no file has that name, is a list of one line.
    """
    game, slash, state = str(name).partition("/")
    if slash and not Path(name).exists() and (found := Catalog().match(game)):
        return _levels_named(found, state, MAX_LEVELS)
    path = bundled.find(name, bundled.GAME_LISTS)
    file, catalog = CsvFile(path, MAX_LIST_BYTES, strict=False), Catalog()
    rows = _rows(file.rows(_delimiter(file, catalog)))
    headings = next((row for row in rows[:_SAMPLE_LINES] if _header(row)), _Row(0, []))
    columns, rows = _table(rows, catalog)
    levels: list[Level] = []
    for row in rows:
        game, state = (row.cell(column) for column in columns)
        try:
            if any(
                "\n" in cell and "," in cell and _holds_game(cell, catalog) for cell in row.cells
            ):
                raise UserError("a quotation mark is not closed, and swallows the rows below it.")
            if not game or not state:
                raise UserError(f"the {'state' if game else 'game'} is missing. Write game,state.")
            _check_whole(row, columns, headings, catalog)
            levels += _levels_named(catalog.game(game), state, MAX_LEVELS - len(levels))
        except UserError as error:
            raise UserError(f"{path}, line {row.line}: {error}") from None
    if not levels:
        raise UserError(f"{path} lists no levels. Write one game,state on each line.")
    return levels


def format_levels(levels: Iterable[Level]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([Level._fields, *levels])
    return text.getvalue()


def _levels_named(game: Game, state: str, room: int) -> list[Level]:
    seed_range = read_range(game, state)
    if (len(seed_range.seeds) if seed_range else 1) > room:
        raise UserError(f"{state} takes the list past the limit of {MAX_LEVELS:,} levels.")
    return list(seed_range.levels()) if seed_range else [game.level(state)]


def _check_whole(row: _Row, columns: tuple[int, int], headings: _Row, catalog: Catalog) -> None:
    """Other columns are notes, unless they look like more of the state or like more levels."""
    game, column = catalog.game(row.cell(columns[0])), columns[1]
    state, after = row.cell(column), row.cell(column + 1)
    # A value that was split also pushes the row's last cell past the last heading.
    is_named = headings.cell(column + 1) and not any(row.cells[len(headings.cells) :])
    rest_of_seeds = _SURELY_MORE_SEEDS if is_named else _MORE_SEEDS
    if _ENDS_IN_SEED.search(state) and rest_of_seeds.fullmatch(after):
        raise UserError(
            f"{state[:80]!r} is followed by {after[:80]!r}, which looks like more of it. Write "
            "seeds with no thousands marks or spaces, and one range on each line, as in "
            "Seed0-10000. If it is a note, give its column a heading."
        )
    zone = state.rpartition(".")[0]
    for other, cell in enumerate(row.cells):
        if cell and cell != state and other not in columns and not headings.cell(other):
            owner = catalog.match(row.cells[other - 1]) or game
            if _is_state(owner, cell) or _is_state(game, f"{zone}.{cell}"):
                raise UserError(
                    f"{cell[:80]!r} is a second level. Write one level on each line. "
                    "If it is a note, give its column a heading."
                )


def _is_state(game: Game, cell: str) -> bool:
    return bool(game.match_state(cell) or game.match_state(first_level(Level("", cell)).state))


def _rows(saved: Iterable[tuple[int, list[str]]]) -> list[_Row]:
    """The rows that hold something, less comments."""
    rows = (_Row(line, [_clean(cell) for cell in cells]) for line, cells in saved)
    return [
        row for row in rows if any(row.cells) and (not row.cells[0].startswith("#") or _header(row))
    ]


def _clean(cell: str) -> str:
    cell = re.sub("[\u200b-\u200f\u2060]", "", unicodedata.normalize("NFKC", cell))
    cell = re.sub("[\u2010-\u2015\u2212]", "-", cell)  # Autocorrect's dashes.
    return cell.strip().lstrip("=").strip("\"'\u2018\u2019\u201c\u201d").strip()


def _holds_game(cell: str, catalog: Catalog) -> bool:
    return any(catalog.match(word) for word in re.split("[,;\t\n]", cell))


def _delimiter(file: CsvFile, catalog: Catalog) -> str:
    start = next((index for index, line in enumerate(file.lines) if line.strip()), 0)

    def evidence(delimiter: str) -> tuple[int, bool, bool]:
        sample = _rows(file.rows(delimiter, start, start + _SAMPLE_LINES))
        rows = [row for row in sample if len(row.cells) > 1]
        known = sum(bool(_header(row) or _level_columns(row, catalog)) for row in rows)
        has_game = any(catalog.match(cell) for row in rows for cell in row.cells)
        return known, has_game, bool(rows)

    return max(DELIMITERS, key=evidence)


def _header(row: _Row) -> tuple[int, int] | None:
    """The columns of the game and the state, if this row names them."""
    names = [re.sub("[^a-z]", "", cell.casefold()) for cell in row.cells]
    game = [names.index(name) for name in _GAME_HEADINGS if name in names]
    state = [names.index(name) for name in _STATE_HEADINGS if name in names]
    return (game[0], state[0]) if game and state else None


def _level_columns(row: _Row, catalog: Catalog) -> tuple[int, int] | None:
    """The columns of the game and the state, if this row holds a level."""
    for game_column, name in enumerate(row.cells):
        if game := catalog.match(name):
            for state_column, state in enumerate(row.cells):
                if _is_state(game, state):
                    return game_column, state_column
    return None


def _table(rows: list[_Row], catalog: Catalog) -> tuple[tuple[int, int], list[_Row]]:
    """The columns of the game and the state, and the rows less titles and headers."""
    head = rows[:_SAMPLE_LINES]
    names = [game.name for game in catalog.games()]

    def game_column(row: _Row) -> int | None:
        # A misspelt game counts: it must be reported, not skipped as a title.
        near = (nearest(cell, names, cutoff=0.8) for cell in row.cells[:20])
        return next((column for column, match in enumerate(near) if match), None)

    def is_data(row: _Row) -> bool:
        cells = [cell for cell in row.cells if cell]
        return game_column(row) is not None or (
            len(cells) > 1 and any(_is_state(game, cell) for game in listed for cell in cells)
        )

    words = [*CONTEST_GAMES, *(cell for row in head for cell in row.cells)]
    listed = {game for word in words if (game := catalog.match(word))}
    first_level = next((i for i, row in enumerate(head) if _level_columns(row, catalog)), len(head))
    for index, row in enumerate(head[:first_level]):
        if columns := _header(row):
            return columns, [row for row in rows[index + 1 :] if not _header(row)]
    start = next((i for i, row in enumerate(head) if is_data(row)), 0)
    columns = _level_columns(head[first_level], catalog) if first_level < len(head) else None
    if columns is None:
        column = (game_column(head[start]) if head else 0) or 0
        columns = (column, column + 1 if head and head[start].cell(column + 1) else abs(column - 1))
    return columns, [row for row in rows[start:] if not _header(row)]


def kept_for_scoring(*more_lists: str) -> Callable[[Level], bool]:
    """A test for the levels that nothing may learn from: the bundled lists', and unseen zones'."""
    paths = (bundled.GAME_LISTS / name for name in (*bundled.TEST_LISTS, *more_lists))
    listed = {level for path in paths for level in read_levels(path)}
    return lambda level: level in listed or str(level).startswith(_UNSEEN_ZONES)
