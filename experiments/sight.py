"""Measure pathfinder's sight against the games' own variables, while it plays.

A game needs the variable `y`. With `camera_x` and `camera_y` too, the hero's place on the screen is
checked as well: his middle must be at `x - camera_x` and `y - camera_y` in the picture. The game's
script may set these. The steps before he is first found, behind a title card or of a death do not
count.
"""

import argparse
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import gymnasium as gym
import numpy as np
from tabulate import tabulate

from sonic_agents import make_env
from sonic_agents.algorithms.pathfinder.agent import Pathfinder
from sonic_agents.algorithms.pathfinder.config import PathfinderConfig
from sonic_agents.algorithms.pathfinder.extent import height_gap
from sonic_agents.algorithms.pathfinder.given import given_moves
from sonic_agents.cli.options import count
from sonic_agents.contest.contestant import BudgetSpent, ContestantEnv
from sonic_agents.contest.referee import Budget, Referee
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Level
from sonic_agents.games.level_lists import read_levels
from sonic_agents.runs.resolving import resolve

TOLERANCE = 16  # Pixels.
_FIRST_STEPS = 30  # They tie the map's heights, which begin at 0, to the game's.


class Witness(gym.Wrapper):
    """Before each step, it notes how far the agent's last place was from the true one."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self.agent: Pathfinder | None = None
        self.errors: list[tuple[float, float, float, bool]] = []  # Height, row, column, is seen.
        self._truth: dict[str, Any] = {}

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        assert self.agent is not None
        player, truth = self.agent.player, self._truth
        tracker = player.tracker
        if tracker.hero and player.steps > tracker.delay and not truth.get("dying"):
            row = tracker.blob.row - truth["y"] + truth.get("camera_y", np.nan)
            column = tracker.blob.column - truth["x"] + truth.get("camera_x", np.nan)
            self.errors.append((player.place.y - truth["y"], row, column, player.place.is_seen))
        result = self.env.step(action)
        self._truth = result[-1]
        if "y" not in self._truth:
            raise UserError("The game has no variable y, so there is nothing to compare with.")
        return result


def measure(level: Level, steps: int, seed: int = 0) -> dict[str, float]:
    """Shares of the steps. One that cannot be measured is NaN."""
    config = resolve("pathfinder", [])
    assert isinstance(config, PathfinderConfig)
    params = config.train_params.model_copy(update={"seed": seed})
    with Witness(make_env(*level, variables=True)) as witness:
        env = ContestantEnv(Referee(witness, Budget(steps), seed))
        witness.agent = agent = Pathfinder(env, params, given_moves(env, params))
        with suppress(BudgetSpent):
            while True:
                agent.play_episode()
    return shares(np.array(witness.errors or [(np.inf, np.inf, np.inf, False)]))


def shares(errors: np.ndarray) -> dict[str, float]:
    heights, rows, columns, is_seen = errors.T
    with np.errstate(invalid="ignore"):
        heights = height_gap(heights, np.median(heights[:_FIRST_STEPS]))
        gaps = np.maximum(height_gap(rows, 0.0), np.abs(columns))
    return {
        "Seen": is_seen.mean(),
        "Hero within 16 pixels": np.nan if np.isnan(columns).all() else (gaps < TOLERANCE).mean(),
        "Height within 16": (heights < TOLERANCE).mean(),
    }


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="+", help="level lists, or GAME/STATE")
    parser.add_argument("--steps", type=count, default=3000, help="default: %(default)s")
    parser.add_argument("--seeds", type=count, default=3, help="default: %(default)s")
    args = parser.parse_args(argv)
    try:
        rows = [_row(name, args.steps, args.seeds) for name in args.games]
    except UserError as error:
        parser.exit(2, f"error: {error}\n")
    print(tabulate(rows, "keys", "github"))


def _row(name: str, steps: int, seeds: int) -> dict[str, str]:
    found = [measure(level, steps, seed) for level in read_levels(name) for seed in range(seeds)]
    means = {key: np.mean([each[key] for each in found]) for key in found[0]}
    cells = {key: "" if np.isnan(mean) else f"{mean:.0%}" for key, mean in means.items()}
    return {"Levels": name} | cells


if __name__ == "__main__":
    main()
