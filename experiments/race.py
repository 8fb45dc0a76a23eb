"""Time to a score: how soon the default `ppo` has what the stock baseline has after 30 minutes.

Each side has the machine to itself, so run nothing else. A side whose CSV exists is not run again.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd

from sonic_agents.bench.work import Work, run_stock, stock_ppo_arguments
from sonic_agents.files import write_whole
from sonic_agents.games.level_lists import read_levels
from sonic_agents.reports.style import STYLE, new_figure
from sonic_agents.runs.logs import read_log
from sonic_agents.runs.saved_tables import read_table

GAMES = "practice_small.csv"
MINUTES = 30
WINDOW = 100  # A side's score is the mean of this many last episodes.
COLUMNS = ["seconds", "steps", "state", "score"]


def stock_episodes(minutes: float, seed: int) -> pd.DataFrame:
    levels = read_levels(GAMES)
    work = Work(levels[0], steps=10**9, seed=seed)
    states = [level.state for level in levels]
    lines = run_stock(work, "PPO", stock_ppo_arguments(work), states=states, seconds=minutes * 60)
    return pd.DataFrame(lines[:-1], columns=COLUMNS)


def our_episodes(seed: int) -> pd.DataFrame:
    """The default run. Like the baseline's, its clock starts at the first step."""
    with tempfile.TemporaryDirectory() as folder:
        train = f"train ppo --games {GAMES} --seed {seed} --set log.video=false --quiet --run-dir"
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default="runs/race", help="default: %(default)s")
    out = parser.parse_args().out
    stock = _side(out / "race_stock.csv", lambda: stock_episodes(MINUTES, 0))
    ours = _side(out / "race_ppo.csv", lambda: our_episodes(0))
    _plot({"sonic-agents train ppo": ours, "stock baseline": stock}, out / "race.png")
    for name, score in (("last", stock.iloc[-1]), ("best", stock.max())):
        seconds = seconds_to(score, ours)
        print(
            f"The baseline's {name} score in {MINUTES} minutes is {score:,.0f}. The default has it "
            f"after {seconds:.0f} s, {seconds / (60 * MINUTES):.1%} of that time."
        )
    print(f"The default ends on {ours.iloc[-1]:,.0f}, after {ours.index[-1]:.0f} s.")


def _side(path: Path, play: Callable[[], pd.DataFrame]) -> pd.Series:
    if not path.exists():
        write_whole(path, play().round(1).to_csv(index=False))
    return running_score(
        pd.DataFrame(read_table(path, {"seconds": float, "score": float}, "seconds").rows)
    )


def _plot(sides: Mapping[str, pd.Series], path: Path) -> None:
    with matplotlib.rc_context(STYLE):
        figure = new_figure(7, 3.4)
        axes = figure.subplots()
        for name, running in sides.items():
            axes.plot(running.index / 60, running, label=name)
        axes.set(xlabel="minutes", ylabel=f"mean of {WINDOW} episodes", title=f"Dasher, {GAMES}")
        axes.set(xlim=(0, MINUTES), ylim=(0, None))
        axes.legend()
        figure.savefig(path)


if __name__ == "__main__":
    main()
