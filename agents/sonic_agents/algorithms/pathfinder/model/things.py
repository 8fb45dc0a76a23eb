"""Enemies, flames and coins: where each will be, and what has come of touching its like."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from sonic_agents.algorithms.pathfinder.compiled import lean
from sonic_agents.algorithms.pathfinder.model.tracks import (
    NONE,
    Box,
    Track,
    Tracks,
    gap_between,
)
from sonic_agents.algorithms.pathfinder.sight.pictures import CODES

_STANCES = 3  # In which he may touch it. A jump may defeat what a step does not.
ON_TOP = 2  # After on foot, and in the air.
NO_HARMS = np.zeros((0, _STANCES))
_MOVING_HARM, _STILL_HARM, _HUNCH = 0.3, 0.02, 0.7  # Of what he has never touched, and its weight.
_CROSSOVER = 0.2  # What a touch counts for in another stance.
_HARMLESS = 0.03
_TRAVEL, _TRAVEL_STEPS = 5, 6  # Pixels that both of its sides must go, and steps to do it in.
_NEAR, _TOUCHING = 10, -6  # Pixels between two boxes, at which one may have hurt, and has touched.
_GRAZE = 0.2  # What a touch counts for, if it may have been a near miss.
_TOUCH_STEPS = 8  # A longer touch counts as two.
_VERDICT_STEPS = 100  # After which a touch is known to have done no harm.
_HIDDEN_STEPS = 10  # Behind him.
_REMEMBERED = 24  # Patterns of a thing's earlier poses.
_SURE = 8  # Touches. A pattern that it shares with a harmless thing counts for no more.
_IN_REACH = 200  # Pixels.


@dataclass(eq=False)
class _Touch:
    track: Track
    patterns: np.ndarray
    first: int
    last: int
    gap: float
    stance: int


class Things:
    def __init__(self) -> None:
        self._tracks, self._touches = Tracks(1.0, _HIDDEN_STEPS), list[_Touch]()
        self._patterns = WeakKeyDictionary[Track, np.ndarray]()
        self._counts = np.zeros((CODES, _STANCES, 2))  # By stance: touches, and hurts.
        self._has_moved = np.zeros(CODES, bool)
        self._unproven: list[range] = []
        self._hero: Box = 0, 0, 0, 0

    def begin_episode(self) -> None:
        self._settle(np.inf)
        self._unproven.clear()
        self._tracks.live, self._stood_by = [], 0
        self._bystander: Track | None = None  # The last that moved near him, at `_stood_by`.

    def see(
        self,
        sprites: np.ndarray,
        hero: Box,
        is_in_air: bool,
        step: int,
        has_rested: Callable[[Box], bool],
    ) -> None:
        self._hero = hero
        boxes = sprites["box"].tolist()
        for track in self._tracks.live:  # One that has stopped changes no pixels.
            box = track.boxes[-1]
            is_gone = track.missed or any(gap_between(box, other) < 0 for other in boxes)
            if track.is_moving and not is_gone and has_rested(box):
                boxes.append(box)
        for track, index in self._tracks.follow(boxes, lambda box: gap_between(box, hero) < _NEAR):
            is_new = len(track.boxes) == 1
            if is_new and (index >= len(sprites) or gap_between(boxes[index], hero) < _NEAR):
                self._tracks.live.remove(track)  # It may be a part of him, or his dust.
                continue
            track.is_moving = track.is_moving or _has_travelled(track)
            is_clear = index < len(sprites) and gap_between(boxes[index], hero) > _NEAR
            if is_clear or track not in self._patterns:
                earlier = self._patterns.get(track, np.zeros(0, np.int32))[:_REMEMBERED]
                self._patterns[track] = np.concatenate((sprites["patterns"][index], earlier))
                self._has_moved[self._patterns[track]] |= track.is_moving
        for track in self._tracks.live:
            gap = gap_between(track.boxes[-1], hero)
            if track.missed > 2:  # It may have turned aside.
                gap = max(gap, 0)
            if len(track.boxes) > 2 and gap < _NEAR:
                is_on_top = hero[1] + hero[3] < track.boxes[-1][1]
                self._note_touch(track, gap, ON_TOP if is_on_top else int(is_in_air), step)
            if track.is_moving and gap < 3 * _NEAR:
                self._bystander, self._stood_by = track, step
        self._settle(step - _VERDICT_STEPS)

    def moving(self) -> list[Box]:
        return [track.boxes[-1] for track in self._tracks.moving]

    def blame(self, first: int, last: int) -> Track | None:
        """He was hurt between these steps. Returns what is taken to have done it, if anything."""
        suspects = [touch for touch in self._touches if touch.first <= last and touch.last >= first]
        if not suspects:  # He may have been blinking, and so not where he was taken to be.
            return self._bystander if first - _TOUCH_STEPS <= self._stood_by <= last else None
        touch = max(suspects, key=self._suspicion)
        self._touches = [other for other in self._touches if other not in suspects]
        self._counts[touch.patterns, touch.stance] += 1
        return touch.track

    def discount(self, first: int, last: int) -> None:
        """Touches between these steps do not show that a thing is harmless."""
        self._unproven.append(range(first, last + 1))

    @contextmanager
    def unjudged(self) -> Iterator[None]:
        """Nothing is learnt from the touches meanwhile."""
        self._unproven = [range(sys.maxsize)]
        yield
        self._settle(np.inf)
        self._unproven = []

    def threats(self, platforms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The futures of those near him that may do harm, and its chance in each stance."""
        tracks, harms = [], []
        for track in self._tracks.live:
            box = track.boxes[-1]
            if len(track.boxes) - track.missed < 2 or gap_between(box, self._hero) > _IN_REACH:
                continue
            is_platform = any(gap_between(box, now) < 0 for now in platforms[:, 0].tolist())
            harm = self._harms(track, is_platform)
            if harm.max() > _HARMLESS:
                tracks.append(track)
                harms.append(harm)
        return (self._tracks.futures(tracks), np.array(harms)) if tracks else (NONE, NO_HARMS)

    def _suspicion(self, touch: _Touch) -> float:
        nearness = 1 / (max(touch.gap, -2 * _NEAR) + 4 * _NEAR)
        return float(self._harms(touch.track)[touch.stance] * nearness)

    def _harms(self, track: Track, is_platform: bool = False) -> np.ndarray:
        harms = np.empty(_STANCES)
        can_move = track.is_moving or self._has_moved[self._patterns[track]].mean() > 0.5
        hunch = _MOVING_HARM if can_move and not is_platform else _STILL_HARM
        _judge(self._counts, self._patterns[track], hunch, harms)
        harms[ON_TOP] *= not is_platform
        return harms

    def _note_touch(self, track: Track, gap: float, stance: int, step: int) -> None:
        for touch in self._touches[::-1]:
            if touch.track is track and step - touch.first < _TOUCH_STEPS:
                if touch.gap > _TOUCHING and gap < touch.gap:
                    touch.gap, touch.stance = gap, stance
                touch.last = step
                return
        self._touches.append(_Touch(track, self._patterns[track], step, step, gap, stance))

    def _settle(self, until: float) -> None:
        while self._touches and self._touches[0].last < until:
            touch = self._touches.pop(0)
            weight = 1 if touch.gap <= _TOUCHING else _GRAZE * (touch.gap <= 0)
            if not any(touch.last in steps for steps in self._unproven):
                self._counts[touch.patterns, touch.stance, 0] += weight


def _has_travelled(track: Track) -> bool:
    now, earlier = track.boxes[-1], track.boxes[max(0, len(track.boxes) - 1 - _TRAVEL_STEPS)]
    return any(
        abs(now[i] - earlier[i]) - abs(now[i + 2] - earlier[i + 2]) >= _TRAVEL for i in (0, 1)
    )


@lean
def _judge(counts: np.ndarray, patterns: np.ndarray, hunch: float, harms: np.ndarray) -> None:
    for stance in range(_STANCES):
        touches = hurts = known = 0.0
        for pattern in patterns:
            touched = hurt = 0.0
            for other in range(_STANCES):
                weight = 1.0 if other == stance else _CROSSOVER
                touched += weight * counts[pattern, other, 0]
                hurt += weight * counts[pattern, other, 1]
            share = _SURE / max(touched, _SURE)
            touches, hurts, known = (
                touches + share * touched,
                hurts + share * hurt,
                known + (touched > 0),
            )
        # Few of a sprite's patterns are kept, so a few that are known speak for it.
        share = 1 / max(known, 2)
        harms[stance] = (hurts * share + _HUNCH * hunch) / (touches * share + _HUNCH)
