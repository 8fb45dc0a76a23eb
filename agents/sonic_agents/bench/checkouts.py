"""The default PPO's steps a second with this package, and with another checkout of it."""

import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from sonic_agents.bench.work import Work, medians
from sonic_agents.errors import RunError, UserError
from sonic_agents.games.catalog import child_environment
from sonic_agents.machine import bundled
from sonic_agents.runs.saved_tables import read_table

logger = logging.getLogger(__name__)

_STEPS_FACTOR = 3  # The default's steps are quicker than those that `--steps` is sized for.


def package_root(checkout: Path) -> Path:
    root = checkout.expanduser().absolute() / "agents"
    if not (root / "sonic_agents" / "__main__.py").is_file():
        raise UserError(f"--against {checkout} is not a checkout: it has no agents/sonic_agents.")
    return root


def benchmark(work: Work, rounds: int, other_root: Path) -> dict[str, Any]:
    """Both run `train ppo` with this package's settings and levels, in turns."""
    roots = {"this_package": bundled.PACKAGE.parent, "other_checkout": other_root}
    results = []
    for index in range(rounds):
        results.append({name: _training_speed(work, root) for name, root in roots.items()})
        logger.info("Round %d: %.0f steps/s, against %.0f", index + 1, *results[-1].values())
    return {
        "steps_per_second": medians(results),
        "speedup": median(r["this_package"] / r["other_checkout"] for r in results),
        "rounds": results,
    }


def _training_speed(work: Work, root: Path) -> float:
    """From the end of the first update to the end of the last."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = [
            *("train", "ppo", "--config", bundled.CONFIGS / "ppo.yaml", "--run-dir", "run"),
            *("--steps", max(work.steps * _STEPS_FACTOR, 2048), "--seed", work.seed),
            *("--device", work.device, "--set", "log.video=false", "--quiet"),
            *("--set", "train_params.log_interval=1"),
        ]
        result = subprocess.run(
            [sys.executable, "-m", "sonic_agents", *map(str, arguments)],
            env={**os.environ, **child_environment(), "PYTHONPATH": str(root)},
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode:
            raise RunError(f"Training with {root} failed:\n{result.stderr[-2000:]}")
        log = Path(folder) / "run" / "progress.csv"
        first, *_, last = read_table(log, {"steps": int, "seconds": float}).rows
    steps, seconds = (float(last[key] - first[key]) for key in ("steps", "seconds"))
    return steps / seconds
