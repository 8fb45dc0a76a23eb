"""The hero's place after each step: x from the reward, and height from the pictures."""

from collections import deque
from typing import NamedTuple

import numpy as np

from sonic_agents.algorithms.pathfinder.sight.camera import Camera
from sonic_agents.algorithms.pathfinder.sight.discovery import Sighting, find_follower
from sonic_agents.algorithms.pathfinder.sight.hero import Blob, Hero, Window
from sonic_agents.algorithms.pathfinder.sight.media import Media
from sonic_agents.algorithms.pathfinder.sight.odometer import Odometer
from sonic_agents.algorithms.pathfinder.sight.scrolling import (
    drop_between,
    motion_between,
    rough_pixel_worth,
    scroll_of,
)

_LAG = 0.25  # Steps by which a console's picture is behind its variables: one frame.
_CLIP = 32  # Pictures of a moving hero in which he is first looked for.
_RESTUDY = 12  # Such pictures without him, after which his look is taken to have changed.
_ROWS, _COLUMNS = 48, 8  # Pixels around his expected place, more for each step unseen.
_MARGIN = 7  # Pixels between his middle as it is seen and as the reward gives it.
_ASTRAY = 20  # Pixels. What is seen so far from where the reward puts him is something else.
_EARLY_LESSONS, _STEPS_PER_LESSON = 100, 16
_FASTEST = 64  # Pixels a step. A console redraws its scenery at most a tile or two a frame.
_POSE = 7  # Pixels by which his middle may shift with his pose.
_INERTIA = 0.5  # In flight, the weight of the fall that gravity gives, beside the one that is seen.
_EDGE = 24  # Pixels.
_BLINK = 2  # Steps.
_BRISK = 2  # Pixels a step.


class Place(NamedTuple):
    """Of the hero's feet, in pixels and pixels a step. x is from the start, and y grows downward.

    Unless `is_seen`, y is a guess.
    """

    x: float = 0.0
    y: float = 0.0
    speed: float = 0.0
    fall: float = 0.0
    is_seen: bool = False
    medium: int = 0
    is_at_left_edge: bool = False  # Of the screen. Many games do not scroll back.


class Tracker:
    """It is blind until `discover` has found the hero.

    Attributes:
        place: after the last step.
        blob: where the hero was last seen on the screen.
        delay: the steps for which a title card hides him, as an episode begins.
        gravities: his in each medium, by which it guesses where he flies.
        has_new_view: whether the last picture was worth remembering.
        is_standing: its owner sets this, if he is on a floor and does not jump in the next step.
        next_fall: its owner sets this for one step, while he is on the known arc of a jump.
        is_in_free_fall: its owner sets this, if nothing is known that could stop his next step.
    """

    def __init__(self) -> None:
        self.odometer, self.camera, self.media = Odometer(), Camera(), Media()
        self.hero: Hero | None = None
        self.place, self.blob = Place(), Blob(0, 0, 0, 0)
        self._start = 0, 0, self.blob
        self._lessons = self._steps = self.delay = 0
        self.gravities, self.is_standing = [0.0, 0.0], False
        # The latest pictures of a moving hero who was not seen, with his x and the camera's.
        self._unseen: deque[tuple[np.ndarray, float, int]] = deque(maxlen=2 * _RESTUDY)

    @property
    def gravity(self) -> float:
        return self.gravities[self.media.now]

    def discover(self, pictures: list[np.ndarray], rewards: list[float]) -> bool:
        """Look for the hero in an episode so far. Each reward came with its picture."""
        moving = [i for i in range(1, len(rewards)) if rewards[i]][-_CLIP:]
        if len(moving) < _CLIP * 3 / 4:
            return False
        motions = [motion_between(pictures[i - 1], pictures[i]) for i in moving]
        self.odometer.calibrate(rewards, rough_pixel_worth([rewards[i] for i in moving], motions))
        speeds = np.array(rewards) / self.odometer.pixel_worth
        xs = (speeds.cumsum() - _LAG * speeds)[moving]
        scrolls = list(map(scroll_of, motions, speeds[moving]))
        clip = [pictures[i] for i in moving]
        sightings = find_follower(clip, xs, np.cumsum(scrolls))
        if len(sightings) < len(clip) / 3:
            return False
        scroll_at = dict(zip(moving, scrolls, strict=True))
        for i in range(moving[0], len(pictures)):
            pair, scroll = (pictures[i - 1], pictures[i]), scroll_at.get(i, 0)
            self.camera.scenery.learn(*pair, scroll, drop_between(*pair, scroll))
        self.hero = Hero(clip[0].shape)
        self.hero.study(clip, sightings)
        self._start = self._first_sight(pictures, speeds.cumsum(), moving, sightings[0])
        return True

    def restart(self) -> Place:
        self.odometer.total, self.media.now = 0.0, 0
        x, y, self.blob = self._start
        self.camera.put(x, y)
        self.place, self._steps_unseen, self._camera_falls = Place(), 0, deque([0] * 3, 3)
        self._steps = self._steps_unplaced = 0
        self._has_begun = self.has_new_view = self.is_in_free_fall = False
        self._fall = 0.0
        self.next_fall: float | None = None
        self._unseen.clear()
        return self.place

    def see(self, picture: np.ndarray | None, reward: float) -> Place:
        before, paid_x = self.place, self.odometer.x
        self.odometer.total += reward
        x = self.odometer.x
        self._steps += 1
        if self.hero is None or picture is None or self._steps < self.delay:
            self.place = Place(x, 0.0, _possible(x - paid_x))
            return self.place
        is_paid = x > 0.5  # Left of the start, only the picture tells how far.
        if not is_paid:
            x = min(0.0, before.x + before.speed)
        speed = _possible(x - before.x)
        shown_x, camera = x - _LAG * speed, self.camera
        blob = self._find_hero(self.hero, picture, speed, is_paid)
        self._follow_camera(picture, blob, shown_x, is_paid)
        self.next_fall = None
        if is_paid and camera.is_sure:
            blob = self._check(self.hero, picture, blob, shown_x - camera.x)
            self._steps_unplaced = 0
        else:
            self._steps_unplaced = 0 if blob else self._steps_unplaced + 1
        self._has_begun |= blob is not None
        # Without him, a title card may be hiding the level.
        # If he goes straight up or down the screen he may be dead, and mislead the camera's guess.
        is_adrift = not (speed or camera.is_anchored)
        is_adrift &= blob is not None and abs(blob.row - self.blob.row) > _POSE
        self.has_new_view = blob is not None and not is_adrift and camera.remember()
        if blob is None:
            self._coast(self.hero, picture, shown_x, speed, is_paid)
            self.place = Place(
                x if is_paid else before.x, before.y, speed * is_paid, medium=self.media.now
            )
            return self.place
        if not is_paid and not camera.is_lost:
            x = camera.x + blob.column
            x = x if x < -_MARGIN else 0.0
        elif not camera.is_lost:
            self.odometer.correct(camera.x + blob.column + _LAG * speed)
        y = camera.y + blob.feet
        # Where the camera has found itself at another height, he has not fallen there.
        fall = before.fall if camera.has_leapt else (y - before.y) / (self._steps_unseen + 1)
        flown = self._fall + self.gravity
        is_flying = abs(fall - flown) < _POSE and abs(fall) > 2 * _BRISK
        self._fall = fall + (flown - fall) * _INERTIA * is_flying
        self.media.see(picture, blob, camera.y + blob.row)
        speeds = _possible(x - before.x), _possible(fall)
        self.place = Place(x, y, *speeds, True, self.media.now, blob.column < _EDGE)
        self._learn(self.hero, picture, blob, before)
        return self.place

    def _first_sight(
        self, pictures: list[np.ndarray], xs: np.ndarray, moving: list[int], first: Sighting
    ) -> tuple[int, int, Blob]:
        """Follow him back to the episode's start. There, x and y are 0 by definition."""
        assert self.hero is not None
        number, row, column = first
        blob, x = Blob(row, column, row + self.hero.half_height, 0.0), xs[moving[number]]
        self.delay = moving[number]
        for i in range(moving[number], -1, -1):
            reach = blob.column - x + xs[i]
            window = Window(
                blob.row, min(blob.column, reach), max(blob.column, reach), _ROWS, _COLUMNS
            )
            found = self.hero.find(pictures[i], window)
            if found and self.hero.is_plain(found):
                blob, x, self.delay = found, xs[i], i
            elif not xs[i] and self.delay - i > _BLINK:
                break
        return -round(blob.column), -round(blob.feet), blob

    def _find_hero(
        self, hero: Hero, picture: np.ndarray, speed: float, is_paid: bool
    ) -> Blob | None:
        """Either the camera has kept up with him, or he has crossed the screen, or some of each."""
        blob, unseen = self.blob, self._steps_unseen
        left, right = sorted((blob.column, blob.column + speed))
        columns = _COLUMNS * (1 + (not is_paid) + self._steps_unplaced)
        if not (self._has_begun or is_paid):  # A title card may hide him, and resemble him.
            unseen, columns = 0, _COLUMNS
        return hero.find(picture, Window(blob.row, left, right, _ROWS * (1 + unseen), columns))

    def _follow_camera(
        self, picture: np.ndarray, blob: Blob | None, shown_x: float, is_paid: bool
    ) -> None:
        camera, last_y = self.camera, self.camera.y
        is_free = blob is not None and self.is_in_free_fall
        margin = _MARGIN if blob and is_paid else 2 * _MARGIN + abs(self.place.speed)
        x, y = shown_x - (blob or self.blob).column, last_y + self._camera_fall(blob, is_free)
        camera.follow(picture, x, y, margin, is_free)
        fall = y - last_y if camera.has_leapt else camera.y - last_y
        self._camera_falls.append(round(fall))

    def _camera_fall(self, blob: Blob | None, is_free: bool) -> float:
        """A guess. In the air, he either keeps his place on the screen or the camera its own."""
        camera, before, falls = self.camera, self.place, self._camera_falls
        if blob is None:
            return falls[-1] * (before.is_seen or not (camera.is_anchored or camera.is_lost))
        fall = _possible(self._fall + self.gravity) if self.next_fall is None else self.next_fall
        on_screen, is_free = blob.row - self.blob.row, is_free or self.next_fall is not None
        is_ballistic = before.is_seen and (abs(before.fall) > 2 * _BRISK or falls[-1])
        is_turning = on_screen * (fall - on_screen) < 0 and abs(on_screen) > _POSE
        # Past a texture, a lift may seem to fall by a tile a step. But a fall gains speed.
        is_carried = not camera.is_anchored and abs(on_screen) <= _BRISK
        is_carried &= abs(falls[-1] - falls[0]) < self.gravity and abs(fall) < _FASTEST - _POSE
        is_carried &= self.next_fall is None
        is_flying = not is_carried and (is_free or (is_ballistic and not is_turning))
        if is_flying:  # While he roams the screen, the camera waits.
            is_roaming = abs(fall - on_screen) < _POSE and abs(on_screen) > _BRISK
            is_roaming &= abs(falls[-1]) < _POSE
            return (fall - on_screen) * (not is_roaming)
        # On the ground he keeps his height, while the camera comes back to him.
        return -on_screen * (self.is_standing and abs(on_screen) > _POSE)

    def _check(
        self, hero: Hero, picture: np.ndarray, blob: Blob | None, column: float
    ) -> Blob | None:
        """The reward and the camera together give his column."""
        if blob and abs(blob.column - column) <= _ASTRAY:
            return blob
        rows = _ROWS * (1 + self._steps_unseen)
        blob = hero.find(picture, Window(self.blob.row, column, column, rows, 0))
        return blob if blob and abs(blob.column - column) <= _ASTRAY else None

    def _coast(
        self, hero: Hero, picture: np.ndarray, shown_x: float, speed: float, is_paid: bool
    ) -> None:
        self._steps_unseen += 1
        if is_paid and self.camera.is_sure:
            column = np.clip(shown_x - self.camera.x, 0, picture.shape[1])
            self.blob = self.blob._replace(column=float(column))
        if is_paid and abs(speed) >= _BRISK:
            self._unseen.append((picture, shown_x, self.camera.x))
        if len(self._unseen) >= _RESTUDY and self._steps_unseen % _RESTUDY == 0:
            pictures, xs, camera_xs = zip(*self._unseen, strict=True)
            sightings = find_follower(pictures, np.array(xs), np.array(camera_xs), lead=0.0)
            if len(sightings) > len(pictures) / 2:
                hero.study(pictures, sightings)

    def _learn(self, hero: Hero, picture: np.ndarray, blob: Blob, before: Place) -> None:
        """Only from a hero who moves, lest the scenery that he lingers by seem a part of him."""
        place, is_due = self.place, self._steps % _STEPS_PER_LESSON == 0
        is_clear = before.is_seen and not self.camera.is_lost and abs(place.speed) >= _BRISK
        if is_clear and (is_due or self._lessons < _EARLY_LESSONS):
            self._lessons += 1
            hero.learn(picture, blob)
        self.blob, self._steps_unseen = blob, 0
        self._unseen.clear()


def _possible(speed: float) -> float:
    return max(-_FASTEST, min(speed, _FASTEST))
