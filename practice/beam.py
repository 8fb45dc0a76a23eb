"""A beam search over saved games, on a cartridge's own rules compiled for this machine.

A step there is a hundred times cheaper than in the emulator, or more. `replay` then plays the
result in the emulator, which gives its score.
"""

import ctypes
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from practice.cartridge import Cartridge
from sonic_agents import make_env
from sonic_agents.envs.wrappers import DiscreteActions
from sonic_agents.games.rules import MAX_EPISODE_STEPS, STICKY_PROBABILITY

SEED = 0  # Of the sticky frames, which a solution must allow for.

# These mirror each game.h.
PAD = {"DOWN": 2, "LEFT": 4, "RIGHT": 8, "B": 16, "jump": 16, "run": 0}
PLAYING, FINISHED = 0, 2


@cache
def compiled_rules(cartridge: Cartridge) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in cartridge.rule_headers().items():
            Path(folder, name).write_text(text)
        sources = map(str, cartridge.paths("host.c", *cartridge.rule_sources))
        command = ["cc", "-O2", "-shared", "-fPIC", "-Wl,-Bsymbolic", "-I.", *sources]
        subprocess.run([*command, "-o", "rules.so"], cwd=folder, check=True)
        return ctypes.CDLL(f"{folder}/rules.so")


def quickest_finish(
    rules: ctypes.CDLL,
    games: np.ndarray,
    actions: Sequence[Sequence[str]],
    survivors: Callable[[np.ndarray], np.ndarray],
) -> list[int] | None:
    """Indices of `actions`. After each step, `survivors` gives the indices of the games to keep."""
    pads = np.array([sum(PAD[name] for name in action) for action in actions], np.uint8)
    sticky = np.random.default_rng(SEED)
    history: list[np.ndarray] = []  # For each step, the survivors as parent * actions + action.
    while len(games) and len(history) < MAX_EPISODE_STEPS:
        choices, games = np.tile(pads, len(games)), np.repeat(games, len(pads))
        sticks = bool(history) and sticky.random() < STICKY_PROBABILITY
        rules.step_games(games.ctypes, choices.ctypes, len(games), int(sticks))
        if len(finished := np.flatnonzero(games["status"] == FINISHED)):
            index, action = divmod(finished[games["frame"][finished].argmin()], len(pads))
            path = [int(action)]
            for kept in reversed(history):
                index, action = divmod(kept[index], len(pads))
                path.append(int(action))
            return path[::-1]
        history.append(survivors(games))
        games = games[history[-1]]
    return None


def replay(cartridge: Cartridge, state: str, actions: Sequence[int]) -> float:
    """The score in the emulator, under the contest's rules. The last action must end it."""
    with DiscreteActions(make_env(cartridge.game, state)) as env:
        env.reset(seed=SEED)
        steps = [env.step(action)[1:3] for action in actions]
    if not steps[-1][1]:
        raise RuntimeError(f"These actions do not end {state}.")
    return sum(float(reward) for reward, _ in steps)
