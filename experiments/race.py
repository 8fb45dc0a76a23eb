"""Time to a score: how soon the default `ppo` has what the stock baseline has after 30 minutes.

Each side has the machine to itself, so run nothing else. A side whose CSV exists is not run again.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from sonic_agents.bench.work import Work, run_stock, stock_ppo_arguments
from sonic_agents.files import write_whole
from sonic_agents.games.level_lists import read_levels

GAMES = "practice_small.csv"
WINDOW = 100
COLUMNS = ["seconds", "steps", "state", "score"]


def stock_episodes(minutes: float, seed: int) -> pd.DataFrame:
    levels = read_levels(GAMES)
    work = Work(levels[0], steps=10**9, seed=seed)
    states = [level.state for level in levels]
    lines = run_stock(work, "PPO", stock_ppo_arguments(work), states=states, seconds=minutes * 60)
    return pd.DataFrame(lines[:-1], columns=COLUMNS)
