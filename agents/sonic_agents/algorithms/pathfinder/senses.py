"""The hero's place in the level, from nothing but the rewards and the pictures."""

from typing import NamedTuple

import numpy as np

from sonic_agents.algorithms.pathfinder.camera import Camera
from sonic_agents.algorithms.pathfinder.hero import Hero
from sonic_agents.algorithms.pathfinder.odometer import Odometer

_LESSONS = 10  # Steps of running, after which the hero's colours may be known.
_MOST_WAITING = 100  # Pictures that are kept until then.
_LEAN_LOOKS = 40  # It is then fixed, or it would follow the camera's errors and not correct them.
_RUNNING, _FAST = 4, 10  # Pixels a step.
_LONGEST_BLINK = (3, 12)  # Steps between looks, when slow and when fast.


class Place(NamedTuple):
    """In pixels, and pixels a step. x is from the start, and y grows downward."""

    x: int
    y: float
    speed: float
    fall: float


class Senses:
    """Give `feel` every reward, and `look` the pictures of the steps that matter.

    Without `uses_pictures`, the height is always 0.
    """

    def __init__(self, uses_pictures: bool = True) -> None:
        self.odometer, self._uses_pictures = Odometer(), uses_pictures
        self._camera, self._hero = Camera(), Hero()
        # Until the hero is known the camera is not followed, and then it catches up on these.
        self._waiting: list[tuple[np.ndarray, float]] | None = []
        # The hero's column and row in the level's first picture, once the hero has been seen.
        self._origin: tuple[float, float] | None = None
        self._lean = 0.0  # How far right of its true place the hero's colours usually are.
        self._lean_looks = 0

    @property
    def sees_height(self) -> bool:
        """It does after the first few steps of running, unless it has lost sight of the hero."""
        return self._waiting is None and self._hero.is_seen

    @property
    def should_look(self) -> bool:
        """Looking is most of the agent's work. It can wait longest while the hero runs, since
        heights then change little against scenery that soon repeats itself."""
        if not self._uses_pictures:
            return False
        if self._waiting is not None or self.odometer.x <= 0:
            return True
        return self._steps_unseen >= _LONGEST_BLINK[abs(self._speed) >= _FAST]

    def restart(self, frame: np.ndarray) -> Place:
        self.odometer.total = 0.0
        self._place, self._frame = Place(0, 0.0, 0.0, 0.0), frame
        self._speed, self._steady_fall, self._steps_unseen = 0, 0.0, 0
        if self._waiting is not None:
            self._waiting = [(frame, 0.0)]
        elif self._uses_pictures:
            self._camera.restart()
            if self._origin:
                (self._hero.column, self._hero.row), self._hero.is_seen = self._origin, True
        return self._place

    def feel(self, reward: float, is_last: bool = False) -> None:
        before = self.odometer.x
        self.odometer.add(reward, is_last)
        self._speed, self._steps_unseen = self.odometer.x - before, self._steps_unseen + 1

    def look(self, frame: np.ndarray) -> Place:
        """Speeds that come from the pictures are means over the steps since the last look."""
        before, steps, x = self._place, max(self._steps_unseen, 1), self.odometer.x
        self._steps_unseen = 0
        if not self._uses_pictures:
            self._place = Place(x, 0.0, self._speed, 0.0)
            return self._place
        if abs(self._speed) >= _RUNNING:
            self._hero.learn(self._frame, frame, x)
        self._frame = frame
        if self._waiting is not None:
            self._place = self._wait(frame)._replace(speed=self._speed)
            return self._place
        x, y = self._locate(frame, x, x - max(before.x, 0), steps)
        speed = self._speed if x > 0 else (x - before.x) / steps
        self._place = Place(x, y, speed, (y - before.y) / steps)
        # The slower of the last two speeds, so that one wrong height does not lead to more.
        self._steady_fall = sorted((before.fall, self._place.fall, 0.0))[1]
        return self._place

    def _locate(self, frame: np.ndarray, x: int, dx: int, steps: int = 1) -> tuple[int, float]:
        camera, hero = self._camera, self._hero
        row = hero.row
        hero.find(frame)
        if self._origin is None:
            camera.follow(frame, steps, dx, None, 0)
            if hero.is_seen:
                self._origin = hero.column + camera.x - (x or camera.x), hero.row
            return x or min(0, camera.x), camera.y
        # If the hero keeps its speed and the picture does not show that, the camera has moved.
        dy = round(self._steady_fall - (hero.row - row)) if steps == 1 and hero.is_seen else 0
        across, down = hero.column - self._origin[0] - self._lean, hero.row - self._origin[1]
        camera.follow(
            frame, steps, dx, x - across if x > 0 and hero.is_seen else None, dy * (abs(dy) > _FAST)
        )
        if self._lean_looks < _LEAN_LOOKS and x > 0 and hero.is_seen and not camera.is_lost:
            self._lean_looks += 1
            self._lean += (camera.x + across - x) / self._lean_looks
        # Left of the start, only the picture tells how far.
        return x or min(0, round(camera.x + across)), camera.y + down

    def _wait(self, frame: np.ndarray) -> Place:
        assert self._waiting is not None
        self._waiting.append((frame, self.odometer.total))
        self._hero.find(frame)
        is_known = self._hero.lessons >= _LESSONS and self._hero.is_seen
        if not is_known and len(self._waiting) < _MOST_WAITING:
            return Place(self.odometer.x, 0.0, 0.0, 0.0)
        (first, _), *others = self._waiting
        self._hero.find(first, anywhere=True)
        self._origin = (self._hero.column, self._hero.row) if self._hero.is_seen else None
        self._waiting = None
        self._camera.begin(first)
        x, y, y_before = 0, 0.0, 0.0
        for picture, total in others:
            new_x, y_before = round(total / self.odometer.pixel_worth), y
            x, y = self._locate(picture, new_x, new_x - max(x, 0))
        return Place(x, y, 0.0, y - y_before)
