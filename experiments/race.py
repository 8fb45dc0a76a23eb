"""Time to a score: when the default `ppo` and the stock baseline first reach the same scores.

Each run has the machine to itself, so run nothing else. A run that the data file has is not
repeated.
"""

import argparse
import io
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd

from experiments.data import read_part, write_part
from experiments.tables import put_in_page
from sonic_agents.bench.work import Work, run_stock, stock_ppo_arguments
from sonic_agents.games.level_lists import read_levels
from sonic_agents.machine.files import write_whole
from sonic_agents.reports.style import STYLE, new_figure
from sonic_agents.runs.logs import read_log

GAMES = "practice_small.csv"
MINUTES = 8  # The longest that a run trains.
SCORES = (3500, 4000, 4500)
WINDOW = 100  # A side's score is the mean of this many last episodes.
COLUMNS = ["seconds", "steps", "state", "score"]
KINDS = {"row": str, "seed": int, "seconds": float, "steps": int, "state": str, "score": float}


def stock_episodes(seed: int) -> pd.DataFrame:
    levels = read_levels(GAMES)
    work = Work(levels[0], steps=10**9, seed=seed)
    states = [level.state for level in levels]
    lines = run_stock(work, "PPO", stock_ppo_arguments(work), states=states, seconds=MINUTES * 60)
    return pd.DataFrame(lines[:-1], columns=COLUMNS)


def our_episodes(seed: int) -> pd.DataFrame:
    """The default run. Like the baseline's, its clock starts at the first step."""
    with tempfile.TemporaryDirectory() as folder:
        settings = f"--set log.video=false train_params.max_seconds={MINUTES * 60}"
        train = f"train ppo --games {GAMES} --seed {seed} {settings} --quiet --run-dir"
        subprocess.run([sys.executable, "-m", "sonic_agents", *train.split(), folder], check=True)
        episodes, progress = (
            pd.DataFrame(read_log(Path(folder), n).rows) for n in ("episodes", "progress")
        )
    seconds = np.interp(episodes.steps, [0, *progress.steps], [0, *progress.seconds])
    return episodes.assign(seconds=seconds)[COLUMNS]


def running_score(episodes: pd.DataFrame) -> pd.Series:
    """By seconds, from when the window is full."""
    return episodes.set_index("seconds").score.rolling(WINDOW).mean().dropna()


def seconds_to(score: float, running: pd.Series) -> float:
    """When the score was first reached, or infinity."""
    return float(min(running.index[running >= score], default=np.inf))


def markdown(sides: Mapping[str, Sequence[pd.Series]]) -> str:
    """Each side's median first arrival at each score, and then each seed's."""
    lines = [f"| Score | {' | '.join(sides)} |", "|--:|" + "--:|" * len(sides)]
    for score in SCORES:
        cells = [f"{score:,}"]
        for runs in sides.values():
            seconds = [seconds_to(score, running) for running in runs]
            each = f" ({', '.join(map(_seconds_text, seconds))})" * (len(runs) > 1)
            cells.append(f"**{_seconds_text(float(np.median(seconds)))}**{each}")
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _seconds_text(seconds: float) -> str:
    return f"{seconds:.0f} s" if np.isfinite(seconds) else "not reached"


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default="runs/race", help="default: %(default)s")
    parser.add_argument("--data", type=Path, help="the episodes (default: OUT/results.csv.gz)")
    parser.add_argument("--afresh", action="store_true", help="first drop its runs from the data")
    parser.add_argument("--page", type=Path, help="a Markdown file to put the table in")
    parser.add_argument("--seeds", type=int, default=3, help="default: %(default)s")
    args = parser.parse_args(argv)
    data = args.data or args.out / "results.csv.gz"
    if args.afresh:
        write_part(data, "race", pd.DataFrame(columns=list(KINDS)))
    ours, stock = [], []
    for seed in range(args.seeds):
        ours.append(_side(data, "ppo", our_episodes, seed))
        stock.append(_side(data, "stock", stock_episodes, seed))
    sides = {"The default PPO": ours, "The stock baseline": stock}
    _plot(sides, args.out / "race.png")
    print(table := markdown(sides))
    if args.page:
        put_in_page(args.page, "race", table)


def _side(data: Path, row: str, play: Callable[[int], pd.DataFrame], seed: int) -> pd.Series:
    saved = read_part(data, "race", KINDS)
    episodes = saved[(saved.row == row) & (saved.seed == seed)]
    if episodes.empty:
        episodes = play(seed).round(1).assign(row=row, seed=seed).astype(KINDS)
        write_part(data, "race", pd.concat([saved, episodes]))
    return running_score(episodes.sort_values("seconds", kind="stable"))


def _plot(sides: Mapping[str, Sequence[pd.Series]], path: Path) -> None:
    with matplotlib.rc_context(STYLE):
        figure = new_figure(7, 3.4)
        axes = figure.subplots()
        for side, (name, runs) in enumerate(sides.items()):
            lines = [axes.plot(run.index / 60, run, color=f"C{side}")[0] for run in runs]
            lines[0].set_label(name)
        axes.set(xlabel="minutes", ylabel=f"mean of {WINDOW} episodes", title=f"Dasher, {GAMES}")
        axes.set(xlim=(0, MINUTES), ylim=(0, None))
        axes.legend()
        figure.savefig(content := io.BytesIO(), format="png")
    write_whole(path, content.getvalue())


if __name__ == "__main__":
    main()
