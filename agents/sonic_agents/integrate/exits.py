"""Where a level ends: `solve` searches to the right, and the far end of its route is examined."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from sonic_agents.api.progress import ProgressDisplay, time_left
from sonic_agents.config.layers import resolve_env_params
from sonic_agents.games.catalog import Level
from sonic_agents.games.rig import State
from sonic_agents.integrate.endings import Outcome, Watcher
from sonic_agents.integrate.pictures import scroll_between
from sonic_agents.integrate.presses import RandomPlay
from sonic_agents.integrate.survey import CLIP_FRAMES
from sonic_agents.machine.processes import available_cores
from sonic_agents.solve.solver import Solver, most_workers

_MEMORY_MIB = 2048
_STEPS_BACK = (1, 24, 80, 192)  # Frames before a route's end, from which the exit is sought.
_CLIPS, _STRIDE = 3, 8  # In each try from there; and the frames between two presses of UP.
_MARGIN = 8  # Pixels by which a goal comes before the level's edge.
_EXIT_WIDTH = 32  # Pixels by which another route may touch the exit sooner.
_SCREEN = 256
_FAR_END = 160  # Pixels from a route's farthest x, within which an exit is the level's.
_STALLED_ROUNDS = 6  # With no new ground, after which the ground is taken to end.
_LANDMARK_FRAMES = 16
_STILL_CAMERA = 48  # Pixels that the hero covers with no scroll, at the level's edge.


class Exit(NamedTuple):
    """`goal` is None if the search found no end. `pads` lead from the level's start to `state`."""

    goal: int | None
    farthest: int
    pads: Sequence[int]
    state: State
    next_level: State | None = None


def find_exit(
    watcher: Watcher, level: Level, play: RandomPlay, seconds: float, seed: int, quiet: bool
) -> Exit:
    """`level` must have no goal yet, so that it pays for distance without end."""
    actions = resolve_env_params({}).actions
    workers = max(1, min(available_cores(), most_workers(_MEMORY_MIB)))
    best, stalled = -np.inf, 0

    def status() -> str:
        return f"{best:,.0f} pixels  at most {time_left(max(0, seconds - display.seconds))}"

    with closing(Solver(level, workers, _MEMORY_MIB)) as solver, ProgressDisplay(quiet) as display:
        for found in solver.solutions(level, actions, seed):
            stalled, best = (
                (0, found.score) if found.score > best + _MARGIN else (stalled + 1, best)
            )
            is_late = display.seconds >= seconds
            # The search stops gaining at an exit, but also at any hard jump.
            if stalled in (1, _STALLED_ROUNDS) or is_late:
                end = examine(watcher, found.movie.pads, play, stalled >= _STALLED_ROUNDS)
                if end.goal is not None or is_late:
                    break
            display.update(display.seconds / seconds, status)
    return end


def examine(watcher: Watcher, route: Sequence[int], play: RandomPlay, is_stalled: bool) -> Exit:
    """Go on from near the end of a route. With `is_stalled`, the level's edge counts as its end."""
    stops = sorted({max(0, len(route) - back) for back in _STEPS_BACK}, reverse=True)
    states, places = _replay(watcher, route, stops)
    farthest = int(places[:, 0].max())
    exits = [
        Exit(int(outcome.last_x), farthest, [*route[:stop], *pads], states[stop], outcome.state)
        for stop in stops
        for pads, outcome in _continuations(watcher, states[stop], play)
        if outcome.kind == "elsewhere"
        # A place further in could be a checkpoint, to which a death has led.
        and outcome.places[-1, 0] < watcher.start_x + _SCREEN
        and outcome.last_x >= farthest - _FAR_END
    ]
    if exits:  # Whoever leaves the level must have passed the goal, wherever he touches the exit.
        return exits[0]._replace(goal=min(each.goal or 0 for each in exits) - _EXIT_WIDTH)
    is_edge = is_stalled and _camera_has_stopped(watcher, route, places)
    return Exit(farthest - _MARGIN if is_edge else None, farthest, route, states[stops[0]])


def _replay(
    watcher: Watcher, route: Sequence[int], stops: Sequence[int]
) -> tuple[dict[int, State], np.ndarray]:
    """The state at each stop, and the hero's place at each frame. It notes landmarks too."""
    rig, states, places = watcher.rig, {}, []
    rig.load(watcher.start)
    rig.run([0])  # An episode's first frame is the reset's.
    for first in range(0, len(route) + 1, _LANDMARK_FRAMES):
        for frame in rig.each_frame(part := route[first : first + _LANDMARK_FRAMES]):
            if first + frame in stops:
                states[first + frame] = rig.save()
            places += [watcher.locate()] if frame or not first else []
        if len(part) and first + _LANDMARK_FRAMES < min(stops):
            watcher.note_landmark(places[-1], rig.picture())
    return states, np.array(places)


def _continuations(
    watcher: Watcher, start: State, play: RandomPlay
) -> Iterator[tuple[list[int], Outcome]]:
    """Each with all its pads: a walk on, a stroll each way that tries doors, and random play."""
    right, left, up = map(watcher.rig.pad, ("RIGHT", "LEFT", "UP"))
    strolls = [
        ([way] * _STRIDE + [up] * _STRIDE) * (CLIP_FRAMES // _STRIDE // 2) for way in (right, left)
    ]
    for plan in ([right] * CLIP_FRAMES, *strolls, None):
        state, pads = start, list[int]()
        for _ in range(_CLIPS):
            outcome = watcher.play(state, plan or play.pads(CLIP_FRAMES))
            state, pads = outcome.state, pads + outcome.pads
            yield pads, outcome
            if not outcome.is_surely_alive:
                break


def _camera_has_stopped(watcher: Watcher, route: Sequence[int], places: np.ndarray) -> bool:
    """At a wall in mid-level the camera has followed the hero up to it. At the edge it has not."""
    rig, last = watcher.rig, int(places[:, 0].argmax())
    before = np.flatnonzero(places[:last, 0] < places[last, 0] - _STILL_CAMERA)
    if not len(before):
        return False
    rig.load(watcher.start)
    rig.run([0, *route[: before[-1]]])
    scrolled, picture = 0, rig.picture()
    for first in range(before[-1], last, 2):
        rig.run(route[first : first + 2])
        scrolled += scroll_between(picture, picture := rig.picture())
    return abs(scrolled) < _STILL_CAMERA / 8
