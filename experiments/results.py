"""Train and score every row of the plan, and write the tables. Run it again to go on."""

import argparse
import itertools
import sys
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from experiments import curves, tables
from experiments.plan import Cell, read_plan
from experiments.running import check_unchanged, run_cells
from sonic_agents.cli.options import count
from sonic_agents.errors import RunError, UserError
from sonic_agents.machine.processes import available_cores

_ONLY = "such as 'validation/ppo*', or 'validation/ppo/6000' for one budget"


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--plan", type=Path, default="experiments/plan.yaml", help="default: %(default)s")
    add("--runs", type=Path, default="runs/results", help="default: %(default)s")
    add("--page", type=Path, default="docs/results.md", help="figures go in a folder of its name")
    add("--data", type=Path, default="experiments/results.csv.gz", help="default: %(default)s")
    add("--only", nargs="+", default=["*"], metavar="TABLE/ROW", help=_ONLY)
    add("--jobs", type=count, default=available_cores(), help="default: one for each core")
    args = parser.parse_args(argv)
    try:
        plan = read_plan(args.plan, args.runs)
        chosen = _chosen(plan, args.only)
        for cell in itertools.chain(*plan.values()):
            check_unchanged(cell)
        failures = run_cells(chosen, args.jobs)
        for name, cells in plan.items():
            episodes = tables.update_episodes(args.data, name, cells)
            tables.put_in_page(args.page, name, text := tables.markdown(cells[0].table, episodes))
            if cells[0].table.curves:
                curves.write_curves(args.data, args.page.with_suffix("") / name, cells, episodes)
            print(f"{name}\n\n{text}\n")
    except (UserError, RunError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Stopped. The same command goes on.", file=sys.stderr)
        return 130
    for failure in failures:
        print(f"error: {failure}", file=sys.stderr)
    return int(bool(failures))


def _chosen(plan: dict[str, list[Cell]], patterns: Sequence[str]) -> list[Cell]:
    named = [
        (f"{name}/{cell.name}{budget}", cell)
        for name, cells in plan.items()
        for cell in cells
        for budget in ("", f"/{cell.budget}")
    ]
    for pattern in patterns:
        if not any(fnmatch(name, pattern) for name, _ in named):
            raise UserError(f"No row matches {pattern}. The first is {named[0][0]}.")
    chosen = (cell for name, cell in named if any(fnmatch(name, one) for one in patterns))
    return list({(str(cell), cell.budget): cell for cell in chosen}.values())


if __name__ == "__main__":
    sys.exit(main())
