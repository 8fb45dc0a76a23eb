"""Playing a move, and watching the hero until he is on the ground again."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from sonic_agents.algorithms.pathfinder.config import PathfinderParams
from sonic_agents.algorithms.pathfinder.footing import (
    LONGEST_STEADY,
    STEADY_STEPS,
    has_landed,
    is_steady,
)
from sonic_agents.algorithms.pathfinder.lookout import FALLING, Lookout
from sonic_agents.algorithms.pathfinder.model.forecast import NO_JUMP
from sonic_agents.algorithms.pathfinder.model.terrain import Terrain
from sonic_agents.algorithms.pathfinder.moves import Buttons, Move, way_of
from sonic_agents.algorithms.pathfinder.pad import Pad
from sonic_agents.algorithms.pathfinder.sight.pictures import picture_of
from sonic_agents.algorithms.pathfinder.sight.tracker import Place, Tracker
from sonic_agents.games.rules import FULL_WIDTH_REWARD, is_finish


class Step(NamedTuple):
    held: Buttons
    place: Place  # After it. Its speed is his own, without a platform's.

    @property
    def way(self) -> int:
        return way_of(self.held)


class Player:
    """The hero in one episode after another.

    Attributes:
        trail: the episode's steps, after one that stands for its start.
        frames: the latest, oldest first.
        clip: the episode's pictures and rewards, for as long as the hero has not been found.
    """

    def __init__(self, env: gym.Env, params: PathfinderParams, frames_kept: int) -> None:
        self.pad, self.tracker, self.terrain = Pad(env), Tracker(), Terrain()
        self.lookout = Lookout(self.tracker, self.terrain)
        self.frames: deque[np.ndarray] = deque(maxlen=frames_kept)
        self.is_searching = params.height
        self._env, self._params = env, params

    @property
    def place(self) -> Place:
        return self.trail[-1].place

    @property
    def steps(self) -> int:
        return len(self.trail) - 1

    def reset(self) -> None:
        frame = self._env.reset()[0]
        self.frames.extend([frame] * (self.frames.maxlen or 1))
        self.trail = [Step((), self.tracker.restart())]
        self.clip = [(picture_of(frame), 0.0)] if self.is_searching else []
        self.is_over = self.is_truncated = self.has_finished = False
        self.lookout.begin_episode()

    def find_hero(self) -> bool:
        """If he is found in the episode so far, its trail is worked out again."""
        pictures, rewards = map(list, zip(*self.clip, strict=True))
        if not self.tracker.discover(pictures, rewards):
            return False
        places = [self.tracker.restart(), *(self.tracker.see(*step) for step in self.clip[1:])]
        self.trail = [Step(step.held, at) for step, at in zip(self.trail, places, strict=True)]
        self.is_searching, self.clip = False, []
        return True

    def play(
        self,
        move: Move,
        expected_steps: int,
        presses: Iterator[Buttons] | None = None,
        goes_on: Callable[[], bool] | None = None,
    ) -> bool:
        """While he cannot be seen, the move is taken to last for `expected_steps`.

        `presses` take the place of its buttons. Returns whether they lasted to its end. It does
        not end while it `goes_on`.
        """
        presses = presses or self._presses(move)
        first = next(presses)
        is_held = "jump" in first and "jump" in self.trail[-1].held
        if is_held and move.policy is None:  # A jump needs a new press.
            self.step(tuple(name for name in first if name != "jump"))
        start, least = self.steps, move.steps
        # A platform is soon lost sight of under him, and he must not walk on in search of a floor.
        is_riding = move.hold == NO_JUMP and self.terrain.is_swept(*self.place[:2])
        for held in chain([first], presses):
            self.step(held)
            played = self.steps - start
            if self.is_over or played >= least + self._params.longest_jump:
                return True
            if played < least or (goes_on and goes_on()):
                continue
            lands = move.lands and not (is_riding and self.place.fall < FALLING)
            if not (lands and self._is_in_air(played, expected_steps)):
                return True
        return False

    def step(self, held: Buttons) -> None:
        if self.is_over:
            return
        frame, reward, terminated, self.is_truncated, _ = self._env.step(self.pad.action(held))
        self.frames.append(frame)
        self.is_over, tracker = terminated or self.is_truncated, self.tracker
        picture = picture_of(frame) if tracker.hero or self.is_searching else None
        if self.is_searching and picture is not None:
            self.clip.append((picture, 0.0 if self.is_over else float(reward)))
        if self.is_over:  # The last reward may hold a bonus, and the last picture anything.
            self.score = tracker.odometer.total + float(reward)
            # A level with no goal pays on past the contest's full width.
            is_past = tracker.odometer.total > FULL_WIDTH_REWARD + 1
            self.has_finished = is_finish(self.score) and not is_past
            self.trail.append(Step(held, self.place._replace(speed=0.0, is_seen=False)))
            return
        is_jumping = "jump" in held + self.trail[-1].held
        tracker.is_standing = (
            self.place.is_seen and not is_jumping and self.lookout.has_floor(self.place)
        )
        place = tracker.see(picture, float(reward))
        if picture is not None and tracker.hero:
            self.lookout.look(picture, self.steps + 1)
            place = place._replace(speed=place.speed - self.lookout.platforms.carried())
        self.trail.append(Step(held, place))

    def _presses(self, move: Move) -> Iterator[Buttons]:
        if move.policy is None:
            yield from chain(move.buttons, repeat(move.buttons[-1]))
        while move.policy:
            yield from move.policy(self.frames)

    def _is_in_air(self, played: int, expected_steps: int) -> bool:
        recent: Sequence[Place] = [step.place for step in self.trail[-LONGEST_STEADY:]]
        place = recent[-1]
        if not place.is_seen:
            return played < expected_steps
        has_floor = self.lookout.has_floor(self.place)
        has_jumped = any("jump" in step.held for step in self.trail[-min(played, 2) :])
        if played >= STEADY_STEPS // 2 and is_steady(recent, has_floor, self.tracker.gravity):
            return False
        return not has_landed(recent[-2], place, has_floor, self.tracker.gravity, has_jumped)
