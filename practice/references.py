"""Write the reference scores that reports draw: random play, and the known best."""

import csv
import tempfile
from pathlib import Path
from statistics import fmean

import sonic_agents
from practice.build import INTEGRATION
from practice.levels import ACTS, GAME, ZONE_NAMES
from sonic_agents.evaluation.scores import ScoreFolder
from sonic_agents.reports.references import FILE_NAME

STEPS = 8000  # On each act, and half as many on each generated level.
SEEDS = range(5)  # One generated level of each difficulty.


def random_scores(states: list[str], steps: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        games = Path(folder, "levels.csv")
        games.write_text("game,state\n" + "".join(f"{GAME},{state}\n" for state in states))
        sonic_agents.evaluate("random", games=games, steps=steps, run_dir=Path(folder, "scores"))
        return {row.state: row.score or 0.0 for row in ScoreFolder(Path(folder, "scores")).read()}


def main() -> None:
    with Path(__file__).with_name("solutions.csv").open(newline="") as file:
        best = {row["state"]: row["score"] for row in csv.DictReader(file)}
    acts = random_scores(list(ACTS), STEPS)
    lines = [f"{state},{acts[state]:.0f},{best[state]}" for state in ACTS]
    for zone in ZONE_NAMES:
        generated = random_scores([f"{zone}.Seed{seed}" for seed in SEEDS], STEPS // 2)
        lines.append(f"{zone}.Seed*,{fmean(generated.values()):.0f},")
    (INTEGRATION / FILE_NAME).write_text("\n".join(["state,random,best", *lines, ""]))


if __name__ == "__main__":
    main()
