"""Choosing what marks a death, among the bytes that take a new value in each one.

Most of those belong to a fade or a tune, and would end an episode at a door too. So each is tried:
lives go down by one whatever they were, and a cause of death kills when it is written, or saves
the hero when it is held back.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from sonic_agents.integrate.endings import SAME_PLACE, Ending, Watcher
from sonic_agents.integrate.formulas import FALLS, Mark
from sonic_agents.integrate.hunt import Hunt
from sonic_agents.integrate.pictures import likeness

_MOST_MARKS, _MOST_TRIALS, _MOST_COUNTS = 3, 120, 12
_TRIAL_FRAMES = 30_000  # For them all. With lives already found, half as many.
_SOON_ENOUGH = 15  # Frames by which lives may fall after a death's first sign.
_FEW, _MOST = 16, 0.75  # Values of a byte; and a share of the deaths.
_PLAIN_VALUES = (*range(_FEW), 0x10, 0x20, 0x40, 0x80, 0xFF)
_LATE = 120  # Frames after a death's first sign.
_LEAD_FRAMES, _HELD_FRAMES = 4, 40  # A byte is held back from before its change, for so long.
_DEATHS_FOR_A_GUESS = 5  # More than one site gives, where he may only have been stuck.
_NEVER = 1 << 20  # In place of a time.


class Marks(NamedTuple):
    marks: list[Mark]
    times: np.ndarray  # For each death, the row at which the first of them shows, or `_NEVER`.
    are_tested: bool  # Each passed its trial, and is not just what the deaths have in common.

    @property
    def shown(self) -> np.ndarray:
        """Whether each death is marked."""
        return self.times < _NEVER


def find_marks(watcher: Watcher, hunt: Hunt, positions: Collection[int]) -> Marks:
    """`positions` are the bytes of x and y, whose new values may be only new places."""
    addresses = watcher.rig.addresses
    signs, times = _signs(hunt, hunt.deaths)
    is_kept = ~np.isin(signs >> 8, list(positions))
    signs, times = signs[is_kept], times[is_kept]
    is_shared = np.isin(signs, _signs(hunt, hunt.others)[0])
    marks, marked, are_tested = [], np.full(len(hunt.deaths), _NEVER), True
    if lives := _find_lives(watcher, hunt):
        marks, marked = [Mark(int(addresses[lives[0]]), "|u1", FALLS)], lives[1]
    tried, last_frame = (
        np.zeros(len(signs), bool),
        watcher.rig.frames + _TRIAL_FRAMES // (1 + len(marks)),
    )
    while len(marks) < _MOST_MARKS and len(signs):
        is_better = times + _SOON_ENOUGH < marked
        delays = np.where(is_better, times - times.min(0), 0).sum(1) / is_better.sum(1).clip(1)
        spreads = (hunt.highest - hunt.lowest)[signs >> 8]
        # A flag or a mode has few values, and health ends at 0. A return address has neither.
        is_plain = ((spreads <= _FEW) & np.isin(signs % 256, _PLAIN_VALUES)) | (signs % 256 == 0)
        # A few of the deaths may be something else, such as the level's end.
        shares = np.minimum(is_better.sum(1) / is_better.sum(1).max().clip(1), _MOST)
        order = np.lexsort((delays, ~is_plain, delays > _LATE, -shares, is_shared))
        order = order[is_better.sum(1)[order] >= min(2, len(hunt.deaths))]
        chosen = None
        for number in order[(is_plain & ~tried)[order]][: _MOST_TRIALS - tried.sum()]:
            if watcher.rig.frames > last_frame:
                break
            tried[number] = True
            death = int(is_better[number].argmax())
            row = int(times[number, death])
            if _is_cause(watcher, hunt.deaths[death], row, *divmod(int(signs[number]), 256)):
                chosen = number
                break
        if chosen is None and not marks and len(order) and len(hunt.deaths) >= _DEATHS_FOR_A_GUESS:
            chosen, are_tested = min(order[:_MOST_TRIALS], key=lambda n: spreads[n] > 0), False
        if chosen is None:
            break
        index, value = divmod(int(signs[chosen]), 256)
        marks.append(Mark(int(addresses[index]), "|u1", "==", value))
        marked = np.minimum(marked, times[chosen])
    return Marks(marks, marked, are_tested)


def _signs(hunt: Hunt, endings: Sequence[Ending]) -> tuple[np.ndarray, np.ndarray]:
    """Values that no living hero had, as 256 * index + value, and when each ending first has it."""
    found = []
    for _, outcome in endings:
        signs, rows, first_row = [], [], 0
        for moving, values, _ in outcome.clips:
            row, column = np.nonzero(
                (values < hunt.lowest[moving]) | (values > hunt.highest[moving])
            )
            signs.append(moving[column] * 256 + values[row, column])
            rows.append(first_row + row)
            first_row += len(values) - 1
        unique, firsts = np.unique(np.concatenate(signs), return_index=True)
        found.append((unique, np.concatenate(rows)[firsts]))
    every = np.unique(np.concatenate([np.zeros(0, int), *(signs for signs, _ in found)]))
    times = np.full((len(every), len(endings)), _NEVER)
    for number, (unique, first_rows) in enumerate(found):
        times[every.searchsorted(unique), number] = first_rows
    return every, times


def _find_lives(watcher: Watcher, hunt: Hunt) -> tuple[int, np.ndarray] | None:
    """The byte that counts them, and the row at which it falls in each death."""
    rig, losses = watcher.rig, []
    restarts = [death for death in hunt.deaths if death.outcome.kind == "restart"]
    for state, outcome in restarts:
        rig.load(state)
        before = rig.ram().astype(int)
        rig.load(outcome.state)
        losses.append(before - rig.ram() == 1)
    if not losses:
        return None
    shares = np.mean(losses, axis=0) * ~hunt.has_fallen
    for index in np.argsort(-shares, kind="stable")[:_MOST_COUNTS]:
        if shares[index] < 0.7:
            break
        state, outcome = next(d for d, lost in zip(restarts, losses, strict=True) if lost[index])
        rig.load(state)
        lives = int(rig.ram()[index])
        rig.poke(index, (lives + 2) % 256)
        counts = rig.record(outcome.pads, [index])[:, 0]
        if set(counts) == {lives + 2, lives + 1} and counts[-1] == lives + 1:
            return int(index), np.array([_fall(death, index) for death in hunt.deaths])
    return None


def _fall(death: Ending, index: int) -> int:
    falls = [np.diff(clip.read([index])[:, 0].astype(int)) < 0 for clip in death.outcome.clips]
    return next((int(frame) + 1 for frame in np.flatnonzero(np.concatenate(falls))), _NEVER)


def _is_cause(watcher: Watcher, death: Ending, row: int, index: int, value: int) -> bool:
    rig, (state, real) = watcher.rig, death
    rig.load(watcher.start)
    healthy = rig.ram()[index]
    rig.load(state)
    rig.run(real.pads[: (first := max(0, row - _LEAD_FRAMES))])
    if real.leap is None or first <= real.leap:
        pads = [*real.pads[first:row], *[0] * _HELD_FRAMES]
        held_back = watcher.play(
            doomed := rig.save(), pads, lambda: rig.poke(index, healthy), waits=False
        )
        if held_back.kind == "alive" != watcher.play(doomed, pads, waits=False).kind:
            return True
    rig.load(state)
    rig.poke(index, value)
    written = watcher.play(rig.save(), [0] * 4)
    return (
        written.kind in (real.kind, "elsewhere")
        and likeness(written.picture, real.picture) >= SAME_PLACE
        and watcher.play(state, [0] * 4, waits=False).kind == "alive"
    )
