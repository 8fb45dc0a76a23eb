"""A search through the level for deaths, which also notes what RAM holds while the hero lives."""

import collections
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from sonic_agents.games.rig import State
from sonic_agents.integrate.endings import Ending, Outcome, Watcher
from sonic_agents.integrate.health import Hits
from sonic_agents.integrate.presses import RandomPlay
from sonic_agents.integrate.survey import CLIP_FRAMES

MOST_FRAMES, LEAST_FRAMES = 50_000, 25_000
_ENOUGH_DEATHS, _ENOUGH_SITES = 10, 4
_DEATHS_AT_A_SITE = 4
_CELL, _SITE = 32, 96  # Pixels.
_TRY_COST = 24  # Pixels that a cell's rank loses for each try from it.
_DOOMED_ROWS = 8  # A death may be marked so many frames before the pad stops working.


@dataclass
class Hunt:
    """`lowest` and `highest` are each byte's range, and `has_fallen` whether it ever went down."""

    lowest: np.ndarray
    highest: np.ndarray
    has_fallen: np.ndarray
    living_frames: int = 0
    farthest: float = 0.0
    deaths: list[Ending] = field(default_factory=list)
    others: list[Ending] = field(default_factory=list)  # Doors, and the level's end.

    def note_life(self, outcome: Outcome) -> None:
        for clip in outcome.clips:
            values = clip.values[: None if clip is not outcome.clips[-1] else -_DOOMED_ROWS]
            if clip.first is not None:
                np.minimum(self.lowest, clip.first, out=self.lowest)
                np.maximum(self.highest, clip.first, out=self.highest)
            self.lowest[clip.moving] = np.minimum(self.lowest[clip.moving], values.min(0))
            self.highest[clip.moving] = np.maximum(self.highest[clip.moving], values.max(0))
            self.has_fallen[clip.moving] |= (values[1:] < values[:-1]).any(0)
        self.living_frames += len(outcome.pads)


@dataclass
class _Cell:
    state: State
    x: float
    tries: int = 0


def hunt_deaths(watcher: Watcher, play: RandomPlay, on_progress: Callable[[float], None]) -> Hunt:
    rig, start, rng = watcher.rig, watcher.start, play.rng
    rig.load(start)
    hunt = Hunt(rig.ram().copy(), rig.ram().copy(), np.zeros(len(rig.addresses), bool))
    hits = Hits(rig.ram())
    cells = {(0, 0, 0): _Cell(start, watcher.start_x)}
    sites, first_frame = list[int](), rig.frames
    while (spent := rig.frames - first_frame) < MOST_FRAMES:
        is_enough = len(sites) >= _ENOUGH_DEATHS and len(set(sites)) >= _ENOUGH_SITES
        if is_enough and spent >= LEAST_FRAMES:
            break
        on_progress(spent / MOST_FRAMES)
        cell = max(cells.values(), key=lambda cell: cell.x - _TRY_COST * cell.tries)
        if is_careless := rng.random() < 0.5:
            cell = list(cells.values())[rng.integers(len(cells))]
        cell.tries += 1
        state = cell.state
        # Going on from each clip's end lets hits add up, and a fall reach the bottom.
        for _ in range(1 + 3 * is_careless):
            outcome = watcher.play(state, play.pads(CLIP_FRAMES, is_careless))
            if not outcome.is_surely_alive:
                cell.tries += 3
                _note_ending(hunt, Ending(state, outcome), sites)
                break
            hunt.note_life(outcome)
            hits.note(state, outcome)
            state, (x, y) = outcome.state, outcome.places[-1]
            if (key := (1, x // _CELL, y // _CELL)) not in cells:
                watcher.note_landmark((x, y), outcome.picture)
                cells[key] = _Cell(state, x)
            elif rng.random() < 0.3:  # The one that is kept may be doomed.
                cells[key].state = state
            hunt.farthest = max(hunt.farthest, x)
    _move_restarts(hunt)
    restarts = [death for death in hunt.deaths if death.outcome.kind == "restart"]
    if 2 * len(restarts) > len(hunt.deaths):  # Then a hero who stops for good is only stuck.
        hunt.deaths = restarts
    hunt.deaths += hits.fatal(watcher)
    return hunt


def _move_restarts(hunt: Hunt) -> None:
    """An exit is at one site. A place to which several lead is where a new life begins."""
    sites = collections.defaultdict(set)
    for _, outcome in hunt.others:
        if outcome.kind == "elsewhere":
            sites[outcome.places[-1, 0] // _CELL].add(outcome.last_x)
    others, hunt.others = hunt.others, []
    for state, outcome in others:
        xs = sites[outcome.places[-1, 0] // _CELL] if outcome.kind == "elsewhere" else {0.0}
        if max(xs) - min(xs) > _SITE:
            hunt.deaths.append(Ending(state, outcome._replace(kind="restart")))
        else:
            hunt.others.append(Ending(state, outcome))


def _note_ending(hunt: Hunt, ending: Ending, sites: list[int]) -> None:
    site = int(ending.outcome.last_x // _SITE)
    if ending.outcome.is_death:
        if sites.count(site) < _DEATHS_AT_A_SITE:
            sites.append(site)
            hunt.deaths.append(ending)
    elif ending.outcome.kind != "pause" and len(hunt.others) < 2 * _ENOUGH_DEATHS:
        hunt.others.append(ending)
