"""Getting from power-on to the first moment at which the hero can be steered."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sonic_agents.games.button_trials import find_jumps, walk_counters
from sonic_agents.games.rig import Rig, State
from sonic_agents.integrate.pictures import thumbnail
from sonic_agents.integrate.presses import AFTER_TAP_FRAMES, TAP_FRAMES

STEER_FRAMES = 12
_START_BUTTONS = ("START", "RUN", "PAUSE", "RESET")
MOST_FRAMES = 50_000
_MAX_TAPS, _PATIENCE = 60, 10  # In one try; and in a row that show nothing new.
_FIRST_TAPS = 2  # Many games ignore the pad as they start up.
_CHECKS, _CHECK_FRAMES = 3, 45  # The hero may be falling at first, and unable to jump.
_WAIT_FRAMES = 1200


class Start(NamedTuple):
    state: State
    taps: list[str]  # As --press takes them.


def steers(rig: Rig, state: State) -> bool:
    """Whether LEFT and RIGHT lead to different pictures."""
    pictures = []
    for way in ("LEFT", "RIGHT"):
        rig.load(state)
        rig.run([rig.pad(way)] * STEER_FRAMES)
        pictures.append(rig.picture())
    return not np.array_equal(pictures[0], pictures[1])


def wait_for_control(rig: Rig, state: State) -> State | None:
    """The first moment from `state` on, with no button held, at which the hero is on show."""
    for _ in range(0, _WAIT_FRAMES, STEER_FRAMES):
        is_steered = steers(rig, state)
        rig.load(state)
        rig.run([0] * STEER_FRAMES)
        state = rig.save()
        if is_steered and steers(rig, state):
            return state
    return None


def pass_menus(rig: Rig, seed: int) -> Start | None:
    """Tap buttons until there is a hero who walks and jumps, or failing that, one who walks."""
    search, last_frame = _Search(rig), rig.frames + MOST_FRAMES
    for number, taps in enumerate(_plans(rig, seed)):
        if found := search.follow(taps):
            return found
        # Stray presses can only find a worse start than one that the usual buttons lead to.
        if rig.frames > last_frame or (search.walker and number >= len(_usual_plans(rig))):
            break
    return search.walker


class _Search:
    def __init__(self, rig: Rig) -> None:
        self._rig, self._rejected = rig, set[bytes]()
        self.walker: Start | None = None

    def follow(self, plan: Iterator[str | None]) -> Start | None:
        rig, seen, idle = self._rig, set(), 0
        state, taps = rig.power_on, list[str]()
        for button in itertools.islice(itertools.chain([None] * _FIRST_TAPS, plan), _MAX_TAPS):
            rig.load(state)
            rig.run([rig.pad(button)] * TAP_FRAMES)
            tapped = rig.save()
            rig.run([0] * AFTER_TAP_FRAMES)
            before, state, screen = state, rig.save(), thumbnail(rig.picture())
            taps.append(button or "WAIT")
            if screen not in self._rejected and steers(rig, state):
                if found := self._examine(state, tapped if button else before, taps):
                    return found
                self._rejected.add(screen)
            if (idle := idle + 1 if screen in seen else 0) >= _PATIENCE:
                break
            seen.add(screen)
        return None

    def _examine(self, state: State, earlier: State, taps: Sequence[str]) -> Start | None:
        rig = self._rig
        if not walk_counters(rig, state):
            return None
        # A menu's cursor may steer too, until the tap has taken effect.
        first = wait_for_control(rig, earlier)
        start = Start(first if first and walk_counters(rig, first) else state, list(taps))
        self.walker = self.walker or start
        for _ in range(_CHECKS):
            if find_jumps(rig, state):
                return start
            rig.load(state)
            rig.run([0] * _CHECK_FRAMES)
            state = rig.save()
        return None


def _usual_plans(rig: Rig) -> list[list[str | None]]:
    start = next(name for name in _START_BUTTONS if name in rig.console.buttons)
    buttons = sorted(rig.action_buttons, key=lambda name: name not in ("A", "I"))[:3]
    return [
        [start, None],
        *([start, None, name] for name in buttons),
        *([name] for name in (*buttons, None)),
    ]


def _plans(rig: Rig, seed: int) -> Iterator[Iterator[str | None]]:
    yield from map(itertools.cycle, usual := _usual_plans(rig))
    choices, rng = [*itertools.chain(*usual), "DOWN", "RIGHT", "UP"], np.random.default_rng(seed)
    while True:
        yield (choices[number] for number in rng.integers(len(choices), size=_MAX_TAPS))
