"""The first seconds of play: finding the hero, and the button with which he jumps."""

from collections.abc import Iterator

import numpy as np

from sonic_agents.algorithms.pathfinder.moves import Buttons
from sonic_agents.algorithms.pathfinder.player import Player
from sonic_agents.games.rules import Controls

_RUN, _PRESS, _FLIGHT = 8, 8, 12  # Steps of a trial: before a button, with it, and after it.
TRIAL_STEPS = _PRESS + _FLIGHT
_TITLE_CARD = 32  # Steps for which he stands still, so that he is first seen at the start.
_TURN_BACK = 150  # Pixels. Beyond this he comes back, since the level may be dangerous.
_MOST_STEPS = 600  # After so many without finding the hero, it plays blind.
_RETREAT = 0.25  # The share of hurried trials in which he turns back.
_LEAST_RISE = 10  # Pixels.
_RISE_STEPS = 4  # A jump has risen that far by then.
_BRAKE = 2  # The last steps of a flight, in which he presses LEFT.
_ROUND = 3  # Trials.
_FIRST_WALK = _MOST_STEPS // 4  # The most steps for which he waits for the pad to move him.
_ENOUGH_STEPS = _MOST_STEPS // 3  # After so many, any button that jumps will do.


class Trials:
    """Attributes:
    is_done: whether the pad has its jump button.
    """

    def __init__(self, player: Player, rng: np.random.Generator) -> None:
        self._player, self._steps, self._turn = player, 0, 0
        self._rng, self._has_died = rng, False
        self._rises: dict[str, list[float]] = {name: [] for name in player.pad.candidates}
        self.jumps: list[str] = []
        self.is_done = False

    def play(self) -> None:
        """Until they are done, or the episode is."""
        player, presses = self._player, list[tuple[str, int]]()
        while not (player.is_over or self.is_done):
            button = self._next_button()
            self._try(button, presses)
            if player.is_searching and not player.find_hero():
                player.is_searching = self._steps < _MOST_STEPS
            if player.tracker.hero:
                self._judge(presses)
            elif not player.is_searching:
                self.is_done = True

    def _try(self, button: str, presses: list[tuple[str, int]]) -> None:
        player, trial = self._player, self._hurried_trial if self._has_died else self._trial
        for held in trial(button, presses):
            player.step(held)
        if player.is_over and not player.is_truncated:
            self._has_died = True
        else:
            self._steps += _RUN + _PRESS + _FLIGHT

    def _next_button(self) -> str:
        """Until the hero is found, the likeliest take turns."""
        if self._player.tracker.hero:
            names = self._player.pad.likeliest if self.jumps else self._rises
            return min(names, key=lambda name: len(self._rises[name]))
        self._turn += 1
        likely = self._player.pad.likeliest
        return likely[(self._turn - 1) % len(likely)]

    def _trial(self, button: str, presses: list[tuple[str, int]]) -> Iterator[Buttons]:
        player = self._player
        yield from [()] * (_TITLE_CARD - player.steps)
        for _ in range(_FIRST_WALK):
            if player.place.x or self._steps:
                break
            yield ("RIGHT",)
        # After the first round he jumps forward, in case a step in the ground has stopped him.
        is_far = player.tracker.odometer.x > _TURN_BACK and self._turn % _ROUND
        way = ("LEFT",) if is_far else ("RIGHT",)
        yield from [way] * _RUN
        presses.append((button, player.steps))
        yield from [(button, *way * (self._turn > _ROUND))] * _PRESS
        yield from [()] * (_FLIGHT - _BRAKE) + [("LEFT",)] * _BRAKE

    def _hurried_trial(self, button: str, presses: list[tuple[str, int]]) -> Iterator[Buttons]:
        """Where the start is deadly. He keeps moving, and no two episodes are alike."""
        yield from [("RIGHT",)] * self._rng.integers(1, 2 * _RUN)
        presses.append((button, self._player.steps))
        way = ("LEFT",) if self._rng.random() < _RETREAT else ("RIGHT",)
        yield from [(button, *way)] * _PRESS
        yield from [way] * self._rng.integers(_FLIGHT)

    def _judge(self, presses: list[tuple[str, int]]) -> None:
        trail, pad = self._player.trail, self._player.pad
        while presses:
            button, start = presses.pop()
            places = [step.place for step in trail[start : start + _PRESS + 1]]
            if len(places) > _PRESS and places[0].is_seen and abs(places[0].fall) < _LEAST_RISE / 2:
                # Running up a slope is no jump, so his climb before the press is taken off.
                climb = max(0.0, -places[0].fall)
                rising = enumerate(places[: _RISE_STEPS + 1])
                rises = [places[0].y - place.y - climb * n for n, place in rising]
                self._rises[button].append(max(rises))
        highest = {name: max(rises) for name, rises in self._rises.items() if rises}
        jumps = [name for name, rise in highest.items() if rise > _LEAST_RISE]
        if jumps:
            pad.assign(Controls(max(jumps, key=highest.__getitem__)))
        self.jumps, pad.others = jumps, [name for name in pad.likeliest if name not in jumps]
        has_tried_enough = all(name in highest for name in pad.likeliest)
        has_tried_enough |= self._steps > _ENOUGH_STEPS
        self.is_done = (bool(jumps) and has_tried_enough) or self._steps > _MOST_STEPS
