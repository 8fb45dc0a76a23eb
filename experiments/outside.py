"""Integrate each ROM in a folder, check the result, and score the agents on it. It resumes.

Beside `NAME.nes`, a file `NAME.json` may give the level's `goal`, and the true `x` and `death` as
the flags of `integrate` take them. `integrate` is told only the goal.
"""

import argparse
import json
import os
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from tabulate import tabulate

import sonic_agents
from experiments.agreement import check_agreement
from experiments.tables import put_in_page
from sonic_agents.cli.options import count
from sonic_agents.games.catalog import Catalog, Game, known_consoles
from sonic_agents.games.level_lists import format_levels
from sonic_agents.games.rule_text import read_json
from sonic_agents.games.store import STORE_VARIABLE
from sonic_agents.integrate.cartridge import read_cartridge
from sonic_agents.integrate.findings import Request
from sonic_agents.integrate.procedure import integrate
from sonic_agents.machine.files import write_whole

AGENTS: dict[str, dict[str, Any]] = {
    "`simple`": {"agent": "simple"},
    "`jerk`": {"agent": "jerk"},
    "`ppo`, from the bundled policy": {"agent": "ppo"},
    "`pathfinder`, the bundled prior": {"agent": "pathfinder"},
    "`pathfinder`, no prior": {"agent": "pathfinder", "checkpoint": "none"},
}
_CHECK_SEED = 1000  # Apart from those that `integrate` plays with.


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("roms", type=Path, metavar="FOLDER")
    add("--runs", type=Path, default="runs/outside", help="default: %(default)s")
    add("--page", type=Path, help="a page in which to rewrite the tables")
    add("--frames", type=count, default=100_000, help="of random play (default: %(default)s)")
    add("--steps", type=count, default=30_000, help="on each level (default: %(default)s)")
    add("--seeds", type=int, default=3, help="0 scores nothing (default: %(default)s)")
    add("--agents", nargs="+", help="score only these, such as jerk")
    args = parser.parse_args(argv)
    os.environ[STORE_VARIABLE] = str(args.runs.absolute() / "store")
    suffixes = {f".{console.extension}" for console in known_consoles().values()} | {".bin"}
    roms = sorted(path for path in args.roms.iterdir() if path.suffix.lower() in suffixes)
    checks = dict(_integrated(rom, args.runs, args.frames) for rom in roms)
    tables = {"outside_integrate": tabulate(checks.values(), "keys", "github")}
    if args.seeds:
        agents = {
            title: row
            for title, row in AGENTS.items()
            if not args.agents or row["agent"] in args.agents
        }
        rows = [
            {"Game": name} | {title: _score(name, row, args) for title, row in agents.items()}
            for name in checks
        ]
        tables["outside_scores"] = tabulate(rows, "keys", "github")
    for name, text in tables.items():
        print(f"{text}\n")
        if args.page:
            put_in_page(args.page, name, text)


def _integrated(rom: Path, runs: Path, frames: int) -> tuple[str, dict[str, str]]:
    """The game's name, and its row of the first table."""
    name = f"{rom.stem}-{read_cartridge(rom, None)[1].name}"
    if not (saved := runs / f"{name}.json").exists():
        truth = read_json(path) if (path := rom.with_suffix(".json")).exists() else {}
        started = time.monotonic()
        integrate(Request(rom, rom.stem, goal=truth.get("goal"), replace=True))
        row = {"Game": name, "Time": f"{time.monotonic() - started:.0f} s"}
        write_whole(saved, json.dumps(row | _agreement(Catalog().game(name), truth, frames)))
    return name, json.loads(saved.read_bytes())


def _agreement(game: Game, truth: dict[str, Any], frames: int) -> dict[str, str]:
    if not {"x", "death"} <= truth.keys():
        return {}
    found = check_agreement(game, truth["x"], truth["death"], frames, _CHECK_SEED)
    return {
        "Steps with the true x": f"{found.right_steps / found.steps:.1%} of {found.steps:,}",
        "Deaths that end the episode": f"{found.ended_deaths} of {found.deaths}",
        "Other endings, short of the goal": str(found.false_ends),
    }


def _score(game: str, row: dict[str, Any], args: argparse.Namespace) -> str:
    """The mean over the game's levels and the seeds."""
    folder = args.runs / game / "-".join([*row.values(), str(args.steps)])
    write_whole(levels := args.runs / f"{game}.csv", format_levels(Catalog().game(game).levels))
    result = sonic_agents.evaluate(
        **row, games=levels, steps=args.steps, seeds=args.seeds, run_dir=folder, quiet=True
    )
    if not (scores := [each.score for each in result.rows if each.score is not None]):
        return "no episode ended"
    return f"{fmean(scores):,.0f}"


if __name__ == "__main__":
    main()
