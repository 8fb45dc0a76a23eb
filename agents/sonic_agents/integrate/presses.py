"""Pads for the experiments: those that a user writes, and random play."""

import re
from collections.abc import Sequence

import numpy as np

from sonic_agents.errors import UserError, suggestion
from sonic_agents.games.catalog import Console
from sonic_agents.games.rig import Rig
from sonic_agents.games.rules import FRAMES_PER_SECOND

MAX_SECONDS = 600
TAP_FRAMES, AFTER_TAP_FRAMES = 6, 54
_WORD = re.compile(r"([A-Z0-9+-]+)(?::([0-9]{0,9}\.?[0-9]{1,9})S?)?(?:\*([1-9][0-9]{0,8}))?")
_HOLD_FRAMES = (6, 36)
_RELEASE_FRAMES = 3  # A jump needs a new press of its button.


def read_presses(text: str, console: Console) -> list[int]:
    """A pad for each frame of `WAIT:3 START DOWN*2 RIGHT+A:1.5`.

    A word alone is a tap, which takes a second. `:S` holds it for S seconds, and `*N` repeats it.
    """
    pads: list[int] = []
    for word in text.upper().replace(",", " ").split():
        if not (parts := _WORD.fullmatch(word)):
            raise UserError(
                f"--press: {word[:80]!r} is not a press. Write such words as START, DOWN*2, "
                "WAIT:3 and RIGHT+A:1.5."
            )
        names = set(parts[1].split("+")) - {"WAIT", "NOOP"}
        pad = sum(1 << console.buttons.index(button_of(console, n, "--press")) for n in names)
        held = round(float(parts[2]) * FRAMES_PER_SECOND) if parts[2] else TAP_FRAMES
        released, count = 0 if parts[2] else AFTER_TAP_FRAMES, int(parts[3] or 1)
        if len(pads) + max(1, held + released) * count > MAX_SECONDS * FRAMES_PER_SECOND:
            raise UserError(f"--press: the presses may take at most {MAX_SECONDS} seconds.")
        pads += ([pad] * held + [0] * released) * count
    if not pads:
        raise UserError("--press has no presses. For example: --press 'WAIT:3 START A'")
    return pads


def button_of(console: Console, name: str, flag: str) -> str:
    if name.upper() not in console.buttons:
        hint = suggestion(name.upper(), filter(None, console.buttons))
        raise UserError(f"{flag}: the {console.name} has no button {name[:80]!r}. {hint}")
    return name.upper()


class RandomPlay:
    """Mostly to the right, with many jumps. `jumps` are the buttons that may jump."""

    def __init__(self, rig: Rig, jumps: Sequence[str], run: str | None, seed: int) -> None:
        self._rig, self._jumps, self._run = rig, jumps, run
        self.rng = np.random.default_rng(seed)

    def pads(self, frames: int, careless: bool = False) -> list[int]:
        """A `careless` player jumps less, and tries the other buttons."""
        pad, rng = self._rig.pad, self.rng
        ways, chances = ("RIGHT", "LEFT", None, "UP", "DOWN"), (0.8, 0.12, 0.08, 0.0, 0.0)
        if careless:
            chances = (0.6, 0.15, 0.1, 0.1, 0.05)
        pads: list[int] = []
        while len(pads) < frames:
            held = pad(ways[rng.choice(len(ways), p=chances)])
            if rng.random() < 0.7:
                held |= pad(self._run)
            if careless and rng.random() < 0.15:
                held |= pad(rng.choice(self._rig.action_buttons))
            jumps = rng.random() < (0.2 if careless else 0.6)
            jump = pad(rng.choice(self._jumps)) if jumps else 0
            pads += [held] * _RELEASE_FRAMES + [held | jump] * int(rng.integers(*_HOLD_FRAMES))
        return pads[:frames]
