"""Finding the hero's x and y in RAM.

Many numbers move with the hero: the camera's, his sprite's, and copies of each. His x is the one
that follows the scroll of the picture, that answers to LEFT and RIGHT wherever he is, and that
stays moved when we move it. Some games have no such number, but a scroll and a screen column.
"""

import collections
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sonic_agents.games.button_trials import find_jumps
from sonic_agents.games.rig import Rig, State
from sonic_agents.integrate.counters import Counter, counter_from, refined
from sonic_agents.integrate.survey import Survey

_SCALES = 2.0 ** np.arange(-8, 6)
_CLEAR_SCROLL = 24  # Pixels in a clip.
_SCROLL_ERROR = 0.25
_LEAST_RANGE = 1024  # Pixels that a position must be able to hold.
_MOST_LEADS, _MOST_TRAVELLERS, _MOST_SUMS = 300, 40, 60
_LEAST_SPAN = 24  # Pixels over which a screen column moves. A speed, which also answers, has fewer.
_FASTEST = 24  # Pixels in a frame.
_NUDGE, _NUDGED_STATES = 8, 5
_SHOWING_FRAMES, _SETTLING_FRAMES = 4, 16  # A camera that is nudged may take a while to go back.
_JUMP_STATES = 12
_JUMP_HEIGHTS = (10, 200)  # Pixels.
_HEIGHT_ERROR = 0.25


class Position(NamedTuple):
    """The sum of some counters. The last is the hero's own."""

    counters: tuple[Counter, ...]
    answers: float = 1.0  # The share of places at which it tells LEFT from RIGHT.
    is_own: bool = False  # Writing to it moves the hero, so it is no copy.
    is_in_pixels: bool = True  # Otherwise its scale is a guess.


def find_x(rig: Rig, survey: Survey) -> Position | None:
    travellers, columns = _sort_counters(rig, survey)
    if not travellers:
        return None
    lefts, rights = zip(*survey.forks, strict=True)
    steps = {counter: counter.steps(survey.clips) for counter in (*travellers, *columns)}
    answers = {c: c.steps(rights).sum(1) - c.steps(lefts).sum(1) for c in steps}

    def answering(counters: Sequence[Counter]) -> float:
        return float(np.mean(sum(answers[counter] for counter in counters) >= 1))

    def roughness(counters: Sequence[Counter]) -> float:
        return float(np.abs(np.diff(sum(steps[counter] for counter in counters))).mean())

    # A game may keep a scroll for every line of the picture.
    ranked = sorted(travellers, key=lambda c: (-round(answering([c]), 2), roughness([c])))
    travellers, states = ranked[:_MOST_TRAVELLERS], survey.some_states(_NUDGED_STATES)

    def is_state(counters: Sequence[Counter]) -> bool:
        waits = _SHOWING_FRAMES, _SETTLING_FRAMES
        return all(_stays_moved(rig, counters, states, frames) for frames in waits)

    is_own = {counter: is_state([counter]) for counter in travellers}
    sums = list(itertools.product(travellers, columns))
    best = max(map(answering, [*sums, *zip(travellers)]))
    sums = [pair for pair in sums if answering(pair) >= 0.85 * best]
    # Each column with its best scroll, so that copies of one scroll do not fill the list.
    sums.sort(key=lambda pair: (not is_own[pair[0]], roughness(pair)), reverse=True)
    sums = sorted({pair[1]: pair for pair in sums}.values(), key=roughness)[:_MOST_SUMS]
    found = [Position((c,), answering([c]), is_own[c]) for c in travellers]
    found += [Position(pair, answering(pair), is_state(pair)) for pair in sums]
    found = [position for position in found if position.answers >= 0.85 * best]
    found = [position for position in found if position.is_own] or found
    best = max(position.answers for position in found)
    return min(
        (position for position in found if position.answers >= best - 0.02),
        key=lambda position: (len(position.counters), roughness(position.counters)),
    )


def find_y(rig: Rig, survey: Survey, jump: str, x: Counter | None) -> Position | None:
    """`x` is the hero's own counter, which y is usually near to and like."""
    tops, take_offs = collections.defaultdict(list), []
    for state in survey.some_states(_JUMP_STATES):
        for found in find_jumps(rig, state, [jump]):
            take_offs.append(state)
            for index, top in found.arcs.items():
                tops[index].append(top)
        if len(take_offs) == 3:
            break
    if not take_offs:
        return None
    rig.load(take_offs[0])
    rig.run([rig.pad(jump)] * _NUDGE)
    in_the_air, found_ys = rig.save(), []
    heights = {index: float(np.median(np.abs(each))) for index, each in tops.items()}
    for index, height in heights.items():
        counter = counter_from(index, survey.clips, rig.addresses)
        scale = _y_scale(counter, height, x, survey)
        counter = refined(counter._replace(scale=scale).without_fractions(), survey.clips)
        counter = _as_wide_as(x, counter, rig, survey)
        # Most bytes that follow a jump are the rows of sprites, which are in pixels.
        others = [heights[other] for other in heights if other not in counter.indices]
        is_in_pixels = bool(x and counter.scale == abs(x.scale)) or bool(
            others and abs(height * scale / np.median(others) - 1) <= _HEIGHT_ERROR
        )
        is_own = _stays_moved(rig, [counter], [in_the_air], _SHOWING_FRAMES)
        distance = abs(rig.addresses[index] - rig.addresses[x.indices[0]]) if x else 0
        found_y = Position((counter,), 1, is_own, is_in_pixels)
        found_ys.append(((not is_own, -len(tops[index]), distance), found_y))
    return min(found_ys)[1]


def _y_scale(counter: Counter, height: float, x: Counter | None, survey: Survey) -> float:
    """The likeliest pixels for each of its units, if a jump is `height` of them."""
    scales = [1.0, 1 / 16, *_SCALES[::-1]]
    if x:
        # A fast jump hides the carries out of y's low byte, so this may be its second byte.
        second = counter._replace(scale=abs(x.scale) * x.bases[0])
        if _is_jump(height * second.scale) and refined(second, survey.clips).scale == abs(x.scale):
            return second.scale
        scales.insert(0, abs(x.scale))
    return float(next(scale for scale in scales if _is_jump(height * scale)))


def _is_jump(pixels: float) -> bool:
    return _JUMP_HEIGHTS[0] <= pixels <= _JUMP_HEIGHTS[1]


def _sort_counters(rig: Rig, survey: Survey) -> tuple[list[Counter], list[Counter]]:
    """Of those that answer to the pad: the ones that follow the scroll, and the others."""
    travellers, columns = [], []
    for index, sign in _leads(survey, len(rig.addresses)).items():
        counter = counter_from(index, survey.clips, rig.addresses)._replace(scale=sign)
        scale = _scale(counter, survey)
        if scale and counter.range * scale >= _LEAST_RANGE:
            scaled = counter._replace(scale=sign * scale)
            travellers.append(refined(scaled.without_fractions(), survey.clips))
        elif sign > 0:
            span = np.ptp(counter.values(survey.clips))
            span = min(span, np.ptp(counter.wrapped(counter.values(survey.clips))))  # If signed.
            columns += [
                counter._replace(scale=float(scale)).without_fractions()
                for scale in _SCALES
                if counter.range * scale >= 256 and span * scale >= _LEAST_SPAN and scale <= 1
            ]

    def smooth(counters: list[Counter]) -> list[Counter]:
        unique = dict.fromkeys(counters)
        return [c for c in unique if np.mean(np.abs(c.steps(survey.clips)) > _FASTEST) < 0.01]

    return smooth(travellers), smooth(columns)


def _leads(survey: Survey, size: int) -> dict[int, float]:
    """The bytes that RIGHT moves one way from where LEFT leaves them, each with that way."""
    ups, downs = np.zeros(size, int), np.zeros(size, int)
    for left, right in survey.forks:
        moving = np.union1d(left.moving, right.moving)
        difference = right.travel(moving) - left.travel(moving)
        ups[moving] += difference > 0
        downs[moving] += difference < 0
    most, least = np.maximum(ups, downs), np.minimum(ups, downs)
    leads = np.flatnonzero((most >= max(3, 0.1 * len(survey.forks))) & (least <= 0.15 * most))
    chosen = leads[np.argsort(-most[leads], kind="stable")[:_MOST_LEADS]]
    return {int(index): float(np.sign(ups[index] - downs[index])) for index in chosen}


def _scale(counter: Counter, survey: Survey) -> float | None:
    """The pixels of scroll for each of its units, if it follows the scroll."""
    scrolls = np.array(survey.scrolls)
    is_clear = np.abs(scrolls) >= _CLEAR_SCROLL
    ratios = counter.steps(survey.clips).sum(1)[is_clear] / scrolls[is_clear]
    votes = (np.abs(ratios * _SCALES[:, None] - 1) <= _SCROLL_ERROR).sum(1)
    if votes.max() < max(3, 0.3 * is_clear.sum()):
        return None
    # Where the ground is plain, it is the slower scenery behind it that is seen to scroll.
    return float(_SCALES[votes >= 0.6 * votes.max()].max())


def _stays_moved(
    rig: Rig, counters: Sequence[Counter], states: Sequence[State], frames: int
) -> bool:
    """Whether a nudge lasts and shows, in one direction at least, from most of these states."""

    def after(state: State, nudge: int) -> tuple[np.ndarray, np.ndarray]:
        rig.load(state)
        counters[-1].add(rig, nudge)
        rig.run([0] * frames)
        return np.array([counter.now(rig) for counter in counters]), rig.picture()

    def lasts(state: State) -> bool:
        untouched, usual = after(state, 0)
        for nudge in (-_NUDGE, _NUDGE):
            values, picture = after(state, nudge)
            changes = zip(counters, values - untouched, strict=True)
            moved = sum(counter.wrapped(change) * counter.scale for counter, change in changes)
            if abs(moved - nudge) <= 2 and not np.array_equal(picture, usual):
                return True
        return False

    return 2 * sum(map(lasts, states)) > len(states)


def _as_wide_as(x: Counter | None, y: Counter, rig: Rig, survey: Survey) -> Counter:
    """A survey may never climb far enough to see a carry out of y's low byte."""
    if not x or len(y.indices) > 1 or not (stride := x.stride(rig)) or y.scale != x.scale:
        return y
    high = rig.index_of(rig.addresses[y.indices[0]] + stride)
    if high is None or any(high in clip.moving for clip in survey.clips):
        return y
    return Counter((*y.indices, high), (256, 256), y.scale)
