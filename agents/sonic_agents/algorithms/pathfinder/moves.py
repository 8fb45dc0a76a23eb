"""Playing a move: its pads in turn, and for a jump, until the hero is seen to land."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from sonic_agents.algorithms.pathfinder.config import PathfinderParams, read_pads
from sonic_agents.algorithms.pathfinder.senses import Senses
from sonic_agents.algorithms.scripted.buttons import pad_of
from sonic_agents.envs.pads import buttons_in

_NOISE = 4  # Pixels a step. A speed below this may be only the hero's animation.
_SLOWED = 0.85  # A fall that slows to this share of its speed has met the ground.
_RISING = 12  # Pixels a step. A hero who rises so fast will not land in the next step.

# A policy: from the latest pictures to the buttons, which are then held for some steps.
Choose = Callable[[Sequence[np.ndarray]], Sequence[str]]
Press = tuple[tuple[str, ...], np.ndarray]  # One step's buttons, and their pad.


class Move(NamedTuple):
    pads: list[np.ndarray]
    buttons: list[tuple[str, ...]]  # The same, by name.
    jumps: bool
    reluctance: float
    moment: int | None = None  # It first waits for this step of the timing cycle.
    skill: int | None = None  # A move with no pads is this skill, or else the prior's own play.


def make_moves(
    params: PathfinderParams, env: gym.Env, has_prior: bool = False, skills: Sequence[int] = ()
) -> list[Move]:
    """The skills or else the config's moves, then any of the prior's, and then the timed ones."""
    moves = [
        Move([], [], False, rank * params.skill_reluctance, skill=skill)
        for rank, skill in enumerate(skills)
    ]
    for move in () if skills else params.moves.values():
        buttons = [buttons_in(env, names) for names in read_pads(move.pads)]
        pads = [pad_of(env, *names) for names in buttons]
        moves.append(Move(pads, buttons, move.jumps, move.reluctance))
    if has_prior and params.prior_steps:
        moves.append(Move([], [], False, params.prior_reluctance))
    timed = moves[0]._replace(reluctance=params.timed_reluctance)
    moments = (n * params.timing_cycle // params.timed_moves for n in range(params.timed_moves))
    return moves + [timed._replace(moment=moment) for moment in moments]


class Player:
    """The hero in one episode after another.

    Attributes:
        place: where the hero was last seen.
        steps: of this episode.
        still_steps: how many of the last ones have paid nothing.
        score: the episode's, so far.
        frames: the latest pictures, oldest first.
    """

    def __init__(self, env: gym.Env, params: PathfinderParams, frames_kept: int) -> None:
        self.senses, self._env, self._params = Senses(params.height), env, params
        self.frames: deque[np.ndarray] = deque(maxlen=frames_kept)
        # In Sonic, A, B and C all jump.
        self._jump_buttons = {*"ABC", *buttons_in(env, ["jump"])} - {*buttons_in(env, ["run"])}

    def reset(self) -> None:
        frame = np.ascontiguousarray(self._env.reset()[0])
        self.frames.extend([frame] * (self.frames.maxlen or 1))
        self.place = self.senses.restart(frame)
        self.steps = self.still_steps = 0
        self.score, self.is_over, self.is_truncated = 0.0, False, False
        self._held: tuple[str, ...] = ()

    def wait_for(self, moment: int | None) -> int:
        """Press nothing until that step of the timing cycle. Returns the steps that it took."""
        start = self.steps
        while moment not in (None, self.steps % self._params.timing_cycle) and not self.is_over:
            self._step(pad_of(self._env))
            self._held = ()
            if self.senses.should_look and not self.is_over:
                self._look()
        return self.steps - start

    def play(self, move: Move, known_steps: int = 0) -> None:
        """`known_steps` is the fewest that a jump has taken from here, or 0 if that is unknown."""
        presses = list(zip(move.buttons, move.pads, strict=True))
        self._let_go_of(move.buttons[0])
        self._press(chain(presses, repeat(presses[-1])), len(presses), move.jumps, known_steps)

    def play_skill(self, choose: Choose, hold: int, steps: int, known_steps: int = 0) -> None:
        """A policy plays for `steps`. If it begins with a jump button, it plays until it lands."""

        def presses(buttons: tuple[str, ...]) -> Iterator[Press]:
            while True:
                yield from repeat((buttons, pad_of(self._env, *buttons)), hold)
                buttons = tuple(choose(self.frames))

        first = tuple(choose(self.frames))
        self._let_go_of(first)
        self._press(presses(first), steps, not self._jump_buttons.isdisjoint(first), known_steps)

    def _let_go_of(self, buttons: tuple[str, ...]) -> None:
        """A jump needs a new press of its button."""
        if pressed := self._jump_buttons.intersection(self._held, buttons):
            self._step(pad_of(self._env, *set(buttons) - pressed))

    def _press(self, presses: Iterator[Press], steps: int, jumps: bool, known_steps: int) -> None:
        """Looking is the main cost, so it is done only when the hero may be landing."""
        lands = jumps and self.senses.sees_height
        length = max(self._params.longest_jump, steps) if lands else steps
        next_look = max(known_steps - 2, 2) if lands else length
        falls: list[float] = []
        for number in range(1, length + 1):
            if self.is_over:
                break
            self._held, pad = next(presses)
            self._step(pad)
            if not self.is_over and (number >= next_look or self.senses.should_look):
                self._look()
                falls.append(self.place.fall)
                if lands and number >= max(known_steps, 2) and has_landed(falls):
                    break
                if lands and self.place.fall < -_RISING:
                    next_look = min(max(next_look, number + 2), length)

    def follow(self, choose: Choose, hold: int, steps: int) -> None:
        """A policy plays for `steps`, and then until the hero is on the ground."""
        due = self.steps + steps
        while not self.is_over and self.steps < due + self._params.longest_jump:
            self._held = tuple(choose(self.frames))
            for _ in range(hold):
                if not self.is_over:
                    self._step(pad_of(self._env, *self._held))
            if not self.is_over and (self.steps + hold >= due or self.senses.should_look):
                self._look()
            if self.steps >= due and (not self.senses.sees_height or abs(self.place.fall) < 1):
                return

    def _look(self) -> None:
        self.place = self.senses.look(np.ascontiguousarray(self.frames[-1]))

    def _step(self, pad: np.ndarray) -> None:
        frame, reward, terminated, self.is_truncated, _ = self._env.step(pad)
        self.frames.append(frame)
        self.steps, self.score = self.steps + 1, self.score + float(reward)
        self.still_steps = 0 if reward else self.still_steps + 1
        self.is_over = terminated or self.is_truncated
        self.senses.feel(float(reward), self.is_over)


def has_landed(falls: list[float]) -> bool:
    """`falls` are the hero's last speeds downward."""
    if len(falls) >= 2 and falls[-2] >= _NOISE:
        return falls[-1] < min(falls[-2] * _SLOWED, falls[-2] - _NOISE + 1)
    # On the ground. At the top of a slow jump the speeds are small too, but they grow.
    is_level = len(falls) >= 3 and all(abs(fall) < _NOISE for fall in falls[-3:])
    return is_level and falls[-1] - falls[-3] < 2
