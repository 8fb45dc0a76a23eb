"""Write the reference scores that reports draw: random play, and the known best."""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean

import sonic_agents
from practice.build import CARTRIDGES
from practice.cartridge import Cartridge
from sonic_agents.evaluation.scores import ScoreFolder
from sonic_agents.reports.references import FILE_NAME

# On each act, and half as many on each generated level. Random play on Looper seldom dies, so its
# episodes take all of their 4,500 steps.
STEPS = {"Dasher-Genesis": 8000, "Looper-Genesis": 18_100}
SEEDS = range(5)  # Generated levels of every difficulty.


def random_scores(game: str, states: list[str], steps: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        games = Path(folder, "levels.csv")
        games.write_text("game,state\n" + "".join(f"{game},{state}\n" for state in states))
        sonic_agents.evaluate("random", games=games, steps=steps, run_dir=Path(folder, "scores"))
        rows = ScoreFolder(Path(folder, "scores")).read()
    scores = {row.state: row.score for row in rows if row.score is not None}
    if missing := set(states) - scores.keys():
        raise SystemExit(f"No episode ended on {', '.join(sorted(missing))}. Raise STEPS.")
    return scores


def write_references(cartridge: Cartridge) -> None:
    best = {state: row["score"] for state, row in cartridge.read_solutions().items()}
    acts = random_scores(cartridge.game, list(cartridge.acts), STEPS[cartridge.game])
    lines = [f"{state},{round(acts[state])},{best[state]}" for state in cartridge.acts]
    for zone in cartridge.zones:
        states = [f"{zone}.Seed{seed}" for seed in SEEDS]
        generated = random_scores(cartridge.game, states, STEPS[cartridge.game] // 2)
        lines.append(f"{zone}.Seed*,{round(fmean(generated.values()))},")
    (cartridge.integration / FILE_NAME).write_text("\n".join(["state,random,best", *lines, ""]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=CARTRIDGES)
    write_references(CARTRIDGES[parser.parse_args().game])


if __name__ == "__main__":
    main()
