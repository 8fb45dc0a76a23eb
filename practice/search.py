"""Search for actions that finish each act of a practice game, and write its solutions.csv.

The solutions prove that levels can be finished. They are never training data.
"""

import argparse

from practice.beam import replay
from practice.build import CARTRIDGES
from practice.dasher import DASHER
from practice.dasher import search as dasher
from practice.looper import search as looper
from sonic_agents.runs.tables import format_rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("states", nargs="*", help="levels to solve and print, such as DuneZone.Seed7")
    add("--game", choices=CARTRIDGES, default=DASHER.game, help="default: %(default)s")
    args = parser.parse_args()
    cartridge, rows = CARTRIDGES[args.game], []
    for state in args.states or cartridge.acts:
        if (actions := (dasher if cartridge is DASHER else looper).search(state)) is None:
            raise SystemExit(f"The search finds no way to finish {state}.")
        score, seconds = round(replay(cartridge, state, actions), 1), round(len(actions) / 15, 1)
        row = {"state": state, "score": score, "seconds": seconds}
        if cartridge is DASHER:
            row["gated"] = "yes" if dasher.is_gated(state) else "no"
        print(*row.values(), flush=True)
        rows.append(row | {"actions": "".join(map(str, actions))})
    if not args.states:
        cartridge.solutions.write_text(
            format_rows([[*rows[0]], *([*row.values()] for row in rows)])
        )


if __name__ == "__main__":
    main()
