"""A first walk into the level, guided by the picture alone, which records all of RAM."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from sonic_agents.games.rig import Rig, State
from sonic_agents.integrate.clips import Clip
from sonic_agents.integrate.menus import STEER_FRAMES
from sonic_agents.integrate.pictures import is_cut, scroll_between
from sonic_agents.integrate.presses import RandomPlay

CLIP_FRAMES = 64
_GLIMPSE_FRAMES, _GLIMPSE_EVERY = 2, 8  # The scroll is measured over 2 frames in each 8.
_LEAST_TRIES, MOST_TRIES = 70, 220
_CUT_GLIMPSES = 3
_FAR_ENOUGH = 1100  # Pixels, over which a position's low byte overflows four times.
_TRY_COST = 30  # Pixels that a place's rank loses for each try from it.
_ANYWHERE = 0.25  # The share of tries that start at a random place.
_MOST_BYTES = 600 << 20


@dataclass
class Place:
    """A moment at which the hero could be steered."""

    state: State
    scrolled: float = 0.0  # Since the level's start.
    parent: "Place | None" = None
    tries: int = 0


@dataclass
class Survey:
    """For each place but the first: the clip that led there, and what LEFT and RIGHT do next."""

    places: list[Place]
    clips: list[Clip] = field(default_factory=list)
    scrolls: list[float] = field(default_factory=list)  # In each clip.
    forks: list[tuple[Clip, Clip]] = field(default_factory=list)

    @property
    def farthest(self) -> Place:
        return max(reversed(self.places), key=lambda place: place.scrolled)

    def some_states(self, count: int) -> list[State]:
        numbers = np.linspace(0, len(self.places) - 1, min(count, len(self.places)), dtype=int)
        return [self.places[number].state for number in numbers]


def survey_level(
    rig: Rig, start: State, play: RandomPlay, on_progress: Callable[[float], None]
) -> Survey:
    survey = Survey([Place(start)])
    most_tries = min(MOST_TRIES, _MOST_BYTES // len(rig.addresses))
    for number in range(most_tries):
        if number >= _LEAST_TRIES and survey.farthest.scrolled >= _FAR_ENOUGH:
            break
        on_progress(number / most_tries)
        place = max(reversed(survey.places), key=lambda p: p.scrolled - _TRY_COST * p.tries)
        if is_stray := play.rng.random() < _ANYWHERE:
            place = survey.places[play.rng.integers(len(survey.places))]
        place.tries += 1
        rig.load(place.state)
        film = _film(rig, play.pads(CLIP_FRAMES, careless=is_stray))
        if film and (fork := _fork(rig, state := rig.save())):
            clip, scroll = film
            survey.places.append(Place(state, place.scrolled + scroll, place))
            survey.clips.append(clip)
            survey.scrolls.append(scroll)
            survey.forks.append(fork)
    return survey


def _film(rig: Rig, pads: list[int]) -> tuple[Clip, float] | None:
    """With its scroll. None if the scene changes, since x may then begin again."""
    rows, scroll, glimpses = [rig.ram()], 0, []
    for first in range(0, len(pads), _GLIMPSE_EVERY):
        last = first + _GLIMPSE_EVERY
        pictures = []
        for part in pads[first : last - _GLIMPSE_FRAMES], pads[last - _GLIMPSE_FRAMES : last]:
            rows += [rig.ram() for frame in rig.each_frame(part) if frame]
            pictures.append(rig.picture())
        glimpses.append(pictures[1])
        if is_cut(glimpses[max(0, len(glimpses) - _CUT_GLIMPSES)], glimpses[-1]):
            return None
        scroll += scroll_between(*pictures)
    return Clip.of(rows), scroll * _GLIMPSE_EVERY / _GLIMPSE_FRAMES


def _fork(rig: Rig, state: State) -> tuple[Clip, Clip] | None:
    """None if LEFT and RIGHT look the same, as they do once the hero has died."""
    clips, pictures = [], []
    for way in ("LEFT", "RIGHT"):
        rig.load(state)
        clips.append(Clip.of(rig.record([rig.pad(way)] * STEER_FRAMES), keeps_rest=False))
        pictures.append(rig.picture())
    return None if np.array_equal(pictures[0], pictures[1]) else (clips[0], clips[1])
