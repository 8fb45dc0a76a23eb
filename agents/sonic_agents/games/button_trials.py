"""Finding the buttons that jump and run, by trying each from a save state and watching RAM.

It needs no variable's address. A jump makes some byte rise and fall back along a parabola, and a
run button makes the bytes that count a walk count faster.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sonic_agents.games.catalog import known_consoles
from sonic_agents.games.rig import Rig, State, changes, pack

JUMP_FRAMES, JUMP_HELD_FRAMES = 100, 24
_WALK_FRAMES, _SPEED_FRAMES = 72, 8
_LEAST_HEIGHT, _LEAST_AIR_FRAMES = 5, 12  # The height is in the byte's own units.
_LEAST_FIT = 0.85  # The share of an arc's variance that a parabola must explain.
_FASTER = 1.15
_WAITS = (0, 60, 120, 240)  # Frames between trials, since a level may begin with a title card.


class Jump(NamedTuple):
    button: str
    arcs: dict[int, int]  # For each byte that follows the jump, its change by the top.


class Trials:
    """The object in a child process."""

    def __init__(self, _: np.ndarray, rom: str, console: str) -> None:
        self._rig = Rig(Path(rom), known_consoles()[console])

    def controls(self, start: str) -> tuple[list[str], str | None]:
        """Each button that jumps, and the one that runs."""
        rig, state = self._rig, pack(bytes.fromhex(start)) if start else self._rig.power_on
        for frames in _WAITS if len(rig.addresses) else ():
            rig.load(state)
            rig.run([0] * (frames + 1))
            if jumps := find_jumps(rig, state := rig.save()):
                return [jump.button for jump in jumps], find_run(rig, [state], jumps)
        return [], None


def find_jumps(rig: Rig, state: State, buttons: Sequence[str] = ()) -> list[Jump]:
    """Each button that jumps, the clearest first. UP counts only if no other does."""
    rig.load(state)
    at_rest = np.flatnonzero(np.ptp(rig.record([0] * JUMP_FRAMES), axis=0) <= 1)
    for group in [buttons] if buttons else [rig.action_buttons, ["UP"]]:
        jumps = []
        for button in group:
            rig.load(state)
            values = rig.record(jump_pads(rig, button))[:, at_rest]
            if arcs := _arcs(values):
                jumps.append(Jump(button, {int(at_rest[n]): top for n, top in arcs.items()}))
        if jumps:
            return sorted(jumps, key=lambda jump: -len(jump.arcs))
    return []


def jump_pads(rig: Rig, button: str) -> list[int]:
    return [rig.pad(button)] * JUMP_HELD_FRAMES + [0] * (JUMP_FRAMES - JUMP_HELD_FRAMES)


def find_run(rig: Rig, states: Sequence[State], jumps: Sequence[Jump]) -> str | None:
    """The button with which a walk is fastest, if any makes it clearly faster."""
    buttons = [name for name in rig.action_buttons if all(name != jump.button for jump in jumps)]
    gains: dict[str, list[float]] = {name: [] for name in buttons}
    for state in states if buttons else ():
        for way, counters in walk_counters(rig, state).items():
            speeds = {}
            for name in (None, *buttons):
                rig.load(state)
                steps = changes(rig.record([rig.pad(way, name)] * _WALK_FRAMES, counters))
                speeds[name] = _top_speeds(steps) * _is_steady(steps)
            for name in buttons:
                gains[name].append(float(np.median(speeds[name] / speeds[None])))
    # A wall hides a gain, and a slope or a spring may feign one.
    found = {name: np.quantile(each, 0.7) for name, each in gains.items() if each}
    faster = [name for name, gain in found.items() if gain > _FASTER]
    return max(faster, key=found.__getitem__, default=None)


def walk_counters(rig: Rig, state: State) -> dict[str, list[int]]:
    """For LEFT and RIGHT, the bytes that count steadily while it is held, and only then."""
    steps = {}
    for way in (None, "LEFT", "RIGHT"):
        rig.load(state)
        values = rig.record([rig.pad(way)] * _WALK_FRAMES)
        if way is None:
            at_rest = np.ptp(values, axis=0) <= 1
        else:
            steps[way] = values
    moving = np.flatnonzero(at_rest & (steps["LEFT"] != steps["RIGHT"]).any(0))
    steps = {way: changes(values[:, moving]) for way, values in steps.items()}
    is_opposed = steps["LEFT"].sum(0) * steps["RIGHT"].sum(0) <= 0
    found = {way: moving[is_opposed & _is_steady(each)].tolist() for way, each in steps.items()}
    return {way: counters for way, counters in found.items() if counters}


def _is_steady(steps: np.ndarray) -> np.ndarray:
    is_one_way = np.abs(steps.sum(0)) >= 0.9 * np.abs(steps).sum(0)
    is_steady: np.ndarray = is_one_way & (np.count_nonzero(steps, axis=0) >= _SPEED_FRAMES)
    return is_steady


def _top_speeds(steps: np.ndarray) -> np.ndarray:
    way = steps.cumsum(0)
    speeds: np.ndarray = np.abs(way[_SPEED_FRAMES:] - way[:-_SPEED_FRAMES]).max(0)
    return np.maximum(speeds, 1)


def _arcs(values: np.ndarray) -> dict[int, int]:
    """The columns that leave their value smoothly and come back, each with its farthest change."""
    columns = np.flatnonzero(np.count_nonzero(np.diff(values, axis=0), axis=0) >= 2 * _LEAST_HEIGHT)
    arcs = {}
    for column, way in zip(columns, changes(values[:, columns]).cumsum(0).T, strict=True):
        top = int(np.abs(way).argmax())
        height = way * np.sign(way[top])
        low = np.flatnonzero(height <= height[top] // 16)
        if height[top] < _LEAST_HEIGHT or not (low > top).any():
            continue
        first, last = max([-1, *low[low < top]]), low[low > top][0]
        arc = np.concatenate([[0], height[first + 1 : last], [0]])
        is_smooth = np.abs(np.diff(arc)).max() <= height[top] / 2
        if len(arc) >= _LEAST_AIR_FRAMES and is_smooth and _is_parabola(arc):
            arcs[int(column)] = int(way[top])
    return arcs


def _is_parabola(arc: np.ndarray) -> bool:
    times = np.linspace(-1, 1, len(arc))
    curve = np.polyfit(times, arc, 2)
    return bool(np.var(arc - np.polyval(curve, times)) <= (1 - _LEAST_FIT) * np.var(arc)) and (
        curve[0] < -abs(curve[1])
    )
