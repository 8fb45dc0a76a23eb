"""Playing on from a save state, and telling how it ends: in a death, a new level, or not at all.

It knows the hero's position and the picture, but nothing else of the game.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from sonic_agents.games.rig import Rig, State
from sonic_agents.integrate.clips import Clip
from sonic_agents.integrate.menus import STEER_FRAMES
from sonic_agents.integrate.pictures import likeness
from sonic_agents.integrate.presses import TAP_FRAMES

Locate = Callable[[], tuple[float, float]]  # The hero's x and y as they are now.
# alive: he can be steered throughout. pause: he is held up, and then goes on from the same spot.
# restart: he is put back at a place that he has passed. stop: he can never be steered again.
# elsewhere: he is put back, but at a new place. warp: he is moved some other way, or held up at
# the start, where a death does not show.
Kind = Literal["alive", "pause", "restart", "stop", "elsewhere", "warp"]

SAME_PLACE = 0.8  # The least likeness of two pictures of one place.
_LEAP_X, _LEAP_Y = 24, 64  # Pixels in a frame, which no hero moves by himself.
_NEAR = 24  # Pixels.
_LOOK_FRAMES, _LANDING_FRAMES = 30, 4
_LOOKS, _LOOKS_BEFORE_TAPPING = 20, 9
_SHORT_PAUSE_FRAMES = 60
_START_BUTTONS = ("START", "RUN", "PAUSE", "RESET")


class Landmark(NamedTuple):
    place: tuple[float, float]
    picture: np.ndarray


class Outcome(NamedTuple):
    kind: Kind
    pads: list[int]
    places: np.ndarray  # (frames + 1, 2)
    clips: list[Clip]  # Of the pads that were asked for, and then of the wait for control.
    state: State  # At the end.
    picture: np.ndarray
    was_tapped: bool  # The game went on only after a button was pressed.

    @property
    def leap(self) -> int | None:
        """The last row before the hero is moved, if he is."""
        return _first_leap(self.places)

    @property
    def last_x(self) -> float:
        """Where the hero was before he was moved."""
        return float(self.places[-1 if self.leap is None else self.leap, 0])

    @property
    def is_death(self) -> bool:
        return self.kind in ("restart", "stop")

    @property
    def is_surely_alive(self) -> bool:
        """A long pause that ends by itself could be a death, with a new life on the spot."""
        waited = len(self.pads) - len(self.clips[0].values)
        is_harmless = self.was_tapped or waited <= _SHORT_PAUSE_FRAMES
        return self.kind == "alive" or (self.kind == "pause" and is_harmless)


class Ending(NamedTuple):
    state: State  # From which its outcome was played.
    outcome: Outcome


class Watcher:
    """It watches one level, which begins at `start`."""

    def __init__(self, rig: Rig, locate: Locate, jump: str | None, start: State) -> None:
        self.rig, self.start, self.locate, self._jump = rig, start, locate, jump
        self._confirms = [name for name in _START_BUTTONS if name in rig.console.buttons][:1]
        self._confirms += [jump or rig.action_buttons[0]]
        rig.load(start)
        rig.run([0])
        self.start_x = locate()[0]
        self._landmarks: dict[tuple[float, float], Landmark] = {}
        self.note_landmark(place := locate(), rig.picture())
        rig.run([0] * _LOOK_FRAMES)  # By now any title has gone, and the camera has settled.
        self._landmarks[math.inf, 0] = Landmark(place, rig.picture())

    def note_landmark(self, place: tuple[float, float], picture: np.ndarray) -> None:
        """A place that the hero has passed, to which a death may put him back."""
        cell = place[0] // _NEAR, place[1] // _NEAR
        self._landmarks.setdefault(cell, Landmark(place, picture))

    def play(
        self,
        state: State,
        pads: Sequence[int],
        each_frame: Callable[[], None] = lambda: None,
        waits: bool = True,
    ) -> Outcome:
        """If the hero cannot be steered after `pads`, it `waits` until he can, or for 10 s."""
        rig, all_pads, clips, was_tapped = self.rig, list[int](), [], False
        rig.load(state)
        places, first_state = [self.locate()], state
        for look in range(_LOOKS * waits + 1):
            rig.load(state)
            rows = []
            for frame in rig.each_frame(pads):
                each_frame()
                rows.append(rig.ram())
                places += [self.locate()] if frame else []
            all_pads += pads
            clips.append(Clip.of(rows, keeps_rest=not look))
            state, picture = rig.save(), rig.picture()
            if is_steered := self._steers(state):
                break
            button = None
            if look >= _LOOKS_BEFORE_TAPPING and look % 2:
                button, was_tapped = self._confirms[look // 2 % len(self._confirms)], True
            pads = [rig.pad(button)] * TAP_FRAMES + [0] * (_LOOK_FRAMES - TAP_FRAMES)
        path, landing = np.array(places), state
        if not look and (leap := _first_leap(path)) is not None:  # He may have walked on since.
            rig.load(first_state)
            rig.run(all_pads[: leap + 1] + [0] * _LANDING_FRAMES)
            landing = rig.save()
        kind = self._kind(path, landing, look) if is_steered else "stop"
        return Outcome(kind, all_pads, path, clips, state, picture, was_tapped)

    def _steers(self, state: State) -> bool:
        rig, paths = self.rig, []
        for pad in (rig.pad("LEFT"), rig.pad("RIGHT", self._jump)):
            rig.load(state)
            paths.append(np.array([self.locate() for _ in rig.each_frame([pad] * STEER_FRAMES)]))
        # After a leap, it is the next life that answers.
        last = min(STEER_FRAMES if leap is None else leap for leap in map(_first_leap, paths))
        return not np.array_equal(paths[0][last], paths[1][last])

    def _kind(self, places: np.ndarray, state: State, looks: int) -> Kind:
        if (leap := _first_leap(places)) is None:
            is_at_start = abs(places[-1, 0] - self.start_x) <= _NEAR
            return "alive" if not looks else "warp" if is_at_start else "pause"
        moved = places[-1, 0] - places[leap, 0]
        has_gone_back = (np.diff(places[:, 0]) < -_LEAP_X).any() and moved < 0
        if not (has_gone_back or looks):
            return "warp"
        if self._knows(state):
            return "restart"
        return "elsewhere" if has_gone_back else "warp"

    def _knows(self, state: State) -> bool:
        rig, pictures = self.rig, []
        rig.load(state)
        x = self.locate()[0]
        for frames in (1, _LOOK_FRAMES, _LOOK_FRAMES):  # The camera may have yet to settle.
            rig.run([0] * frames)
            pictures.append(rig.picture())
        return any(
            likeness(landmark.picture, picture, later) >= SAME_PLACE
            for landmark in self._landmarks.values()
            if abs(landmark.place[0] - x) <= _NEAR
            for picture, later in itertools.pairwise(pictures)
        )


def _first_leap(places: np.ndarray) -> int | None:
    """One that is undone in the next frame is only a number caught half written."""
    is_leap = np.array((np.abs(np.diff(places, axis=0)) > (_LEAP_X, _LEAP_Y)).any(1))
    is_undone = (np.abs(places[2:] - places[:-2]) <= (2 * _LEAP_X, _LEAP_Y)).all(1)
    glitches = np.flatnonzero(is_leap[:-1] & is_leap[1:] & is_undone)
    is_leap[glitches] = is_leap[glitches + 1] = False
    return next(map(int, np.flatnonzero(is_leap)), None)
