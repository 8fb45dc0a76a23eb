"""The plan of the results: its tables and rows, and the commands that fill each row."""

import shlex
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError, model_validator

from sonic_agents import registry
from sonic_agents.config.documents import parse_yaml
from sonic_agents.config.values import Count, Section, Whole
from sonic_agents.errors import UserError
from sonic_agents.machine.files import read_text
from sonic_agents.runs.folder import RunFolder

_MAX_BYTES = 1 << 20


class Row(Section):
    """An agent, which trains for `steps`, or plays the `weights` of another row, or has none."""

    agent: str
    title: str = ""
    seeds: Count = 1
    steps: Whole = 0
    seconds: Whole = 0  # If set, its training also ends after this time.
    weights: str | None = None
    starts_from: str | None = None  # A row above it, whose weights its training starts from.
    every_checkpoint: bool = False  # Choose among all that the run kept, not only its last.
    train: str = ""  # Further arguments of `train`. `{routes}` is the folder of the table's routes.
    test: str = ""  # And of `evaluate`.


class Table(Section):
    train_games: str
    test_games: str
    budgets: tuple[Count, ...] = ()  # For `evaluate`, on each level. One training serves them all.
    # In place of that: at the end of its training, the frozen policy plays each level so often.
    held_out_episodes: Whole = 0
    solve: str | None = None  # The levels whose routes `solve` finds first.
    rows: dict[str, Row]
    ranked: bool = False  # Best first, where the plan's order says nothing.
    curves: bool = False  # Also draw the scores by steps, in training and in the test.
    # If set, each agent that the plan names nowhere trains here for so long, and plays frozen.
    others_train_for: Whole = 0

    def with_others(self, named: Collection[str]) -> "Table":
        others = {
            name: Row(agent=name, steps=self.others_train_for, test="--frozen")
            if registry.find_agent(name).trains
            else Row(agent=name)
            for name in registry.SPECS
            if self.others_train_for and name not in named
        }
        return self.model_copy(update={"rows": self.rows | others})

    @model_validator(mode="after")
    def _check_rows(self) -> "Table":
        if bool(self.budgets) == bool(self.held_out_episodes):
            raise ValueError("a table needs either budgets or held_out_episodes")
        for name, row in self.rows.items():
            source = self.rows.get(row.weights or name)
            if row.weights and not (source and source.steps and source.seeds >= row.seeds):
                raise ValueError(f"{name} needs a row {row.weights} that trains each of its seeds")
            if (
                row.starts_from
                and row.starts_from not in list(self.rows)[: list(self.rows).index(name)]
            ):
                raise ValueError(f"{name} needs a row {row.starts_from} above it")
        return self


class Cell(NamedTuple):
    """One seed of one row, at one budget. `root` holds a folder for each row of its table."""

    table: Table
    name: str
    seed: int
    budget: int  # 0 in a table that has `held_out_episodes`.
    root: Path

    def __str__(self) -> str:
        return f"{self.root.name}/{self.name}, seed {self.seed}"

    @property
    def row(self) -> Row:
        return self.table.rows[self.name]

    @property
    def source(self) -> "Cell":
        """The cell whose training this one plays."""
        return self._replace(name=self.row.weights or self.name)

    @property
    def parent(self) -> "Cell | None":
        """The cell whose weights this one's training starts from."""
        return self._replace(name=self.row.starts_from) if self.row.starts_from else None

    @property
    def routes(self) -> Path:
        return self.root / "routes"

    @property
    def run(self) -> RunFolder:
        return RunFolder(self.root / self.source.name / f"seed-{self.seed}" / "train")

    @property
    def scores(self) -> Path:
        return self.root / self.name / f"seed-{self.seed}" / f"test-{self.budget}"

    def training(self) -> list[str]:
        """The arguments of `train`, less the folder."""
        games = ["--games", self.table.train_games, "--steps", str(self.row.steps)]
        if self.row.seconds:
            games += ["--set", f"train_params.max_seconds={self.row.seconds}"]
        if count := self.table.held_out_episodes:
            games += ["--eval-games", self.table.test_games, "--set", f"log.eval_episodes={count}"]
            games += ["--set", f"log.eval_interval={self.row.steps}"]
        if self.parent:
            games += ["--checkpoint", str(self.parent.run.last)]
        more = self.row.train.replace("{routes}", shlex.quote(str(self.routes)))
        return self._arguments([*games, "--set", "log.video=false"], more)

    def testing(self) -> list[str]:
        """The arguments of `evaluate`, once the training has finished."""
        words = ["--games", self.table.test_games, "--steps", str(self.budget)]
        if self.source.row.steps:
            paths = self.run.numbered().values() if self.row.every_checkpoint else [self.run.last]
            words += ["--checkpoint", *map(str, paths)]
        return self._arguments([*words, "--run-dir", str(self.scores)], self.row.test)

    def _arguments(self, words: list[str], more: str) -> list[str]:
        shared = ["--seed", str(self.seed), "--device", "cpu", "--quiet"]
        return [self.row.agent, *words, *shared, *shlex.split(more)]


def read_plan(path: Path, root: Path) -> dict[str, list[Cell]]:
    """Each table's cells, whose folders lie under `root`."""
    try:
        document = parse_yaml(read_text(path, _MAX_BYTES), str(path))
        tables = {name: Table.model_validate(table) for name, table in document.items()}
    except (ValidationError, AttributeError) as error:
        raise UserError(f"{path} is not a plan: {error}") from None
    named = {row.agent for table in tables.values() for row in table.rows.values()}
    tables = {title: table.with_others(named) for title, table in tables.items()}
    return {
        title: [
            Cell(table, name, seed, budget, root / title)
            for budget in table.budgets or (0,)
            for name, row in table.rows.items()
            for seed in range(row.seeds)
        ]
        for title, table in tables.items()
    }
