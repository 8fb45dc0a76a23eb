"""Search over save states for actions that finish a level, and write solutions.csv.

It runs the ROM's own rules, compiled for this machine, where a save state is 36 bytes and a step is
a thousand times cheaper than in the emulator. Every result is then replayed in the emulator, which
gives its score. The solutions prove that levels can be finished; they are never training data.
"""

import argparse
import ctypes
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from practice.build import RULES, SOURCE
from practice.levels import ACTS, GAME, zone_and_seed
from sonic_agents import make_env
from sonic_agents.config.env import SONIC_ACTIONS
from sonic_agents.envs.wrappers import DiscreteActions
from sonic_agents.games.rules import STICKY_PROBABILITY
from sonic_agents.runs.tables import format_rows

SOLUTIONS = Path(__file__).parent / "solutions.csv"
SEED = 0  # Of the sticky frames, which a solution must allow for.
# Every way to hold the pad but LEFT, with RIGHT+B too, which the seven actions lack.
NO_LEFT = [(*a, *b, *c) for a in ((), ("RIGHT",)) for b in ((), ("DOWN",)) for c in ((), ("B",))]

# These mirror game.h.
_PAD = {"DOWN": 2, "LEFT": 4, "RIGHT": 8, "B": 16, "jump": 16, "run": 0}
_PLAYING, _FINISHED, _CHARGING = 0, 2, 3
_GAME = np.dtype(
    [(name, "i4") for name in ("x", "y")]
    + [(name, "i2") for name in ("vx", "vy", "frame", "charge", "popped_at")]
    + [(name, "u1") for name in ("popped", "status", "pose", "grounded", "held", "faces_left")]
    + [("rest", "V12")]
)


@cache
def _rules() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        sources = [SOURCE / name for name in ("host.c", *RULES)]
        command = ["cc", "-O2", "-shared", "-fPIC", "-Wl,-Bsymbolic", *sources, "-o", "rules.so"]
        subprocess.run(list(map(str, command)), cwd=folder, check=True)
        rules = ctypes.CDLL(f"{folder}/rules.so")
    if ctypes.c_int.in_dll(rules, "game_size").value != _GAME.itemsize:
        raise RuntimeError("_GAME no longer matches game.h")
    return rules


def search(
    state: str,
    actions: Sequence[Sequence[str]] = SONIC_ACTIONS,
    width: int = 3000,
    forward_only: bool = False,
) -> list[int] | None:
    """The quickest finish that a beam of `width` saved games finds, as indices of `actions`.

    With `forward_only`, the hero may neither move left nor charge a spin dash.
    """
    rules, games = _rules(), np.zeros(1, _GAME)
    rules.generate_level(*zone_and_seed(state))
    rules.start_game(games.ctypes)
    rules.step_game(games.ctypes, 0)  # A reset runs one frame.
    pads = np.array([sum(_PAD[name] for name in action) for action in actions], np.uint8)
    sticky, rng = np.random.default_rng(SEED), np.random.default_rng(0)
    history: list[np.ndarray] = []  # For each step, the survivors as parent * actions + action.
    while len(games):
        choices, games = np.tile(pads, len(games)), np.repeat(games, len(pads))
        sticks = bool(history) and sticky.random() < STICKY_PROBABILITY
        rules.step_games(games.ctypes, choices.ctypes, len(games), int(sticks))
        if len(finished := np.flatnonzero(games["status"] == _FINISHED)):
            index, action = divmod(finished[games["frame"][finished].argmin()], len(pads))
            path = [int(action)]
            for survivors in reversed(history):
                index, action = divmod(survivors[index], len(pads))
                path.append(int(action))
            return path[::-1]
        allowed = games["status"] == _PLAYING
        if forward_only:
            allowed &= (games["vx"] >= 0) & (games["pose"] != _CHARGING)
        history.append(_survivors(games, np.flatnonzero(allowed), width, rng))
        games = games[history[-1]]
    return None


def _survivors(
    games: np.ndarray, alive: np.ndarray, width: int, rng: np.random.Generator
) -> np.ndarray:
    """The leaders, and a spread of others near them: the way on may begin by going back."""
    if not len(alive):
        return alive
    x = games["x"][alive]
    alive = alive[np.argsort(-x, kind="stable")][: (x > x.max() - (480 << 8)).sum()]
    near = games[alive]
    place = (near["x"].astype(np.int64) >> 12) << 8 | (near["y"] >> 12) + 16
    key = place << 6 | (near["vx"] >> 7) + 32
    for field, shift in (("vy", 9), ("pose", 0), ("charge", 8), ("held", 4), ("faces_left", 0)):
        key = key << 4 | (near[field] >> shift) & 15
    distinct = np.sort(np.unique(key, return_index=True)[1])
    # A crowded place must not squeeze out the only game that has reached another.
    _, where, crowd = np.unique(place[distinct], return_inverse=True, return_counts=True)
    priority = rng.random(len(distinct)) * crowd[where]
    priority[: width // 4] = 0
    return alive[distinct[np.argsort(priority, kind="stable")[:width]]]


def replay(state: str, actions: Sequence[int]) -> float:
    """The score in the emulator, under the contest's rules. The last action must end it."""
    with DiscreteActions(make_env(GAME, state)) as env:
        env.reset(seed=SEED)
        steps = [env.step(action)[1:3] for action in actions]
    if not steps[-1][1]:
        raise RuntimeError(f"These actions do not end {state}.")
    return sum(float(reward) for reward, _ in steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "states", nargs="*", help="levels to solve and print, such as DuneZone.Seed7"
    )
    states = parser.parse_args().states
    rows: list[tuple[object, ...]] = [("state", "score", "seconds", "gated", "actions")]
    for state in states or ACTS:
        if (actions := search(state)) is None:
            raise SystemExit(f"The search finds no way to finish {state}.")
        gated = search(state, NO_LEFT, 1000, forward_only=True) is None
        score, seconds = round(replay(state, actions), 1), round(len(actions) / 15, 1)
        rows.append((state, score, seconds, "yes" if gated else "no", "".join(map(str, actions))))
        print(*rows[-1][:4], flush=True)
    if not states:
        SOLUTIONS.write_text(format_rows(rows))


if __name__ == "__main__":
    main()
