"""Taking in each picture: the terrain, the platforms, and the things that may hurt."""

from functools import partial

import numpy as np

from sonic_agents.algorithms.pathfinder.model.cells import CELL, REACH
from sonic_agents.algorithms.pathfinder.model.platforms import (
    Platforms,
    find_ledges,
    is_on,
    middled,
)
from sonic_agents.algorithms.pathfinder.model.scene import Scene
from sonic_agents.algorithms.pathfinder.model.terrain import Terrain
from sonic_agents.algorithms.pathfinder.model.things import Things
from sonic_agents.algorithms.pathfinder.model.tracks import Box, gap_between
from sonic_agents.algorithms.pathfinder.nerve import Nerve
from sonic_agents.algorithms.pathfinder.sight.sprites import Sprites
from sonic_agents.algorithms.pathfinder.sight.stencils import Stencils
from sonic_agents.algorithms.pathfinder.sight.tracker import Place, Tracker

FALLING = 10  # Pixels a step.
_STEPS_PER_LESSON = 6  # Where it watches for platforms, the map is corrected so often.


class Lookout:
    def __init__(self, tracker: Tracker, terrain: Terrain) -> None:
        self.platforms, self.things = Platforms(terrain), Things()
        self._tracker, self._terrain = tracker, terrain
        self._sprites, self._stencils = Sprites(), Stencils()

    def begin_episode(self) -> None:
        self._terrain.begin_episode()
        self.things.begin_episode()
        self.platforms.begin_episode()
        self._scene: Scene | None = None
        self._nerve = Nerve()

    def has_floor(self, place: Place) -> bool:
        """Whether the map has one under his feet, or a platform is there."""
        x, y, *_ = place
        return self._terrain.has_floor(x, y) or self.platforms.is_under(x, y)

    def scene(self) -> Scene:
        if self._scene is None:
            platforms = self.platforms.futures()
            self._scene = Scene(platforms, *self.things.threats(platforms), self._nerve.enough)
        return self._scene

    def look(self, picture: np.ndarray, step: int) -> None:
        """At the picture that the tracker has just seen."""
        tracker, camera, place = self._tracker, self._tracker.camera, self._tracker.place
        assert tracker.hero is not None
        half, seen = tracker.hero.half_height, picture if place.is_seen or camera.is_sure else None
        sprites = self._sprites.find(seen, camera, tracker.hero, tracker.blob)
        known = self._known_platforms(picture, sprites, step)
        hero = place.x, place.y - half, half / 2, half
        has_rested = partial(self._sprites.has_rested, camera=camera)
        self.things.see(sprites, hero, not self.has_floor(place), step, has_rested)
        self._nerve.note(place, self._scene is not None and len(self._scene.things) > 0)
        self._scene = None
        self._look_at_floors(picture, known, step)
        tracker.is_in_free_fall = self._is_in_free_fall(place)

    def _known_platforms(self, picture: np.ndarray, sprites: np.ndarray, step: int) -> list[Box]:
        """Those whose look it knows. It also studies one of the other sprites."""
        camera, pair = self._tracker.camera, self._sprites.pair
        is_still = pair is not None and pair[2] == (0, 0) and camera.is_sure
        known = list(self._stencils.find(picture, camera.x, camera.y, is_still))
        if pair and is_still and len(sprites):
            x, y, half_width, _ = box = sprites["box"][step % len(sprites)].tolist()
            if not any(is_on(box, platform) for platform in known):
                self._stencils.study(*pair[:2], (x - camera.x, y - camera.y, half_width))
        return known

    def _look_at_floors(self, picture: np.ndarray, known: list[Box], step: int) -> None:
        tracker, camera, place = self._tracker, self._tracker.camera, self._tracker.place
        (height, width), ledges = picture.shape, []
        if tracker.has_new_view or (place.is_seen and self.platforms.is_watched(place.x)):
            learns = tracker.has_new_view or (camera.is_anchored and step % _STEPS_PER_LESSON == 0)
            movers = np.array(self.things.moving() + list(map(middled, self.platforms.boxes())))
            is_solid = self._terrain.look(picture, tracker, movers.reshape(-1, 4), learns)
            ledges = find_ledges(is_solid, camera.x // CELL + 1, camera.y // CELL + 1).tolist()
        view = camera.x + width / 2, camera.y + height / 2, width / 2, height / 2
        has_stirred = partial(self._sprites.has_stirred, camera=camera)
        self.platforms.see(known, ledges, view, (place.x, place.y), has_stirred)
        for box in self.platforms.boxes():
            camera.forget(middled(box))

    def _is_in_free_fall(self, place: Place) -> bool:
        x, y, speed, fall, is_seen, *_ = place
        if not is_seen or fall < FALLING:
            return False
        way = x + speed / 2, y + fall / 2, abs(speed) / 2 + REACH, fall / 2 + 2 * REACH
        movers = self.platforms.boxes() + self.things.moving()
        return self._terrain.is_clear(way) and all(gap_between(way, box) > 0 for box in movers)
