"""Where the camera is in the level. Each picture is placed where it shows the level's landmarks,
which is why errors do not add up."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sonic_agents.algorithms.pathfinder.extent import LEVEL_HEIGHT, LEVEL_WIDTH
from sonic_agents.algorithms.pathfinder.sight.landmarks import (
    CONFIRMED,
    LOOKS,
    SQUARE,
    Landmarks,
    drop_blanked,
    new_squares,
    update_landmarks,
)
from sonic_agents.algorithms.pathfinder.sight.matching import (
    DISTINCT,
    PLENTY,
    Match,
    Search,
    best_match,
)
from sonic_agents.algorithms.pathfinder.sight.scenery import Scenery
from sonic_agents.algorithms.pathfinder.sight.scrolling import drop_between

_ROWS = 72  # Pixels that the camera may move up or down in a step.
_AS_EXPECTED, _WIDER = 6, 32  # Pixels: of height in the first search, and to each side in the last.
_TURN = 12  # Pixels more, by which a broad hero's middle may shift as he turns round.
_DRIFT, _DRIFT_SHARE = 10, 0.3  # By which a guess goes wrong in a step: pixels, and of its speed.
_CREEP, _PLUNGE = 4, 20  # Pixels a step: that a background may sink, and that a fall exceeds.
_ADRIFT_STEPS, _STEPS_PER_SURVEY = 40, 4  # After a guess, it looks for older landmarks.
_CLOSE, _LEAP = 9, 12  # Pixels from a guess.
_REGION, _UPDATES = 64, 10  # Pixels. After so many updates from one region, it seldom makes more.
_EARLY_STEPS, _STEPS_PER_LESSON = 300, 8  # In which the scenery's colours are learnt.


class Camera:
    """Attributes:
    x, y: the level's pixel at the picture's top left.
    is_lost: whether the last picture showed no known landmarks, so that its place is a guess.
    is_sure: whether it showed many.
    is_anchored: whether some of them were no texture, and so fixed its height.
    has_leapt: whether landmarks have shown that it was at another height than it thought.
    """

    def __init__(self) -> None:
        self.scenery, looks = Scenery(), np.zeros((LOOKS, 2))
        squares = new_squares(LEVEL_WIDTH, LEVEL_HEIGHT)
        self._landmarks = Landmarks(squares, looks, self.scenery.chances)
        self._updates: Counter[tuple[int, int]] = Counter()
        self._now = 0
        self.put(0, 0)

    def put(self, x: int, y: int) -> None:
        self.x, self.y, self.is_lost, self.is_sure = x, y, True, False
        self.is_anchored = self.has_leapt = False
        self._last: tuple[np.ndarray, np.ndarray] | None = None  # A picture, and the same blanked.
        self._updated_at: tuple[int, int] | None = None
        self._expected_x = x
        self._doubt = self._doubted_from = self._doubted_until = 0  # Pixels, and two steps.

    def follow(
        self, picture: np.ndarray, x: float, y: float, margin: float, is_falling: bool = False
    ) -> None:
        """Place the next picture, which is expected at (x, y), with x right to within `margin`.

        If he `is_falling` freely, a background that stands still must not seem to have stopped him.
        """
        self._now, was_lost = self._now + 1, self.is_lost
        blanked, self.is_lost = self.scenery.blanked(picture), False
        search = Search(round(x), round(y), round(margin), _AS_EXPECTED, self.y)
        match = self._match(blanked, search)
        if not (match.is_clear and match.distinct >= DISTINCT):
            match = self._search_widely(blanked, search, is_falling)
            match = self._or_aside(match, blanked, search)
        error, is_fast = abs(match.y - search.y), abs(search.y - self.y) > _PLUNGE / 2
        if is_falling:
            is_doubtful = match.distinct < DISTINCT and error > _AS_EXPECTED
        else:
            is_doubtful = match.distinct < DISTINCT / 2 and is_fast and error > _PLUNGE
        if is_doubtful:
            match, self.is_lost = _no_match(search), True  # The guess is the likelier.
        self.is_sure = match.is_clear and match.corners >= DISTINCT and not self.is_lost
        across, self._expected_x = search.x - self._expected_x, search.x
        if match.is_fair:
            search = search._replace(x=match.x, y=match.y)
        across *= search.x != self.x  # His outline wobbles, and so does the expected x.
        if margin <= _AS_EXPECTED + 1 and self._learn_scenery(picture, across, search.y - self.y):
            blanked = self.scenery.blanked(picture)
        self.is_anchored = match.is_fair and match.distinct >= DISTINCT / 2
        if not self.is_anchored:
            self._add_doubt(round(_DRIFT_SHARE * abs(y - self.y)) + _DRIFT)
        is_due = self._now < self._doubted_until and self._now % _STEPS_PER_SURVEY == 0
        self.x, self.y = self._survey(blanked, search) if is_due else search[:2]
        self._last, self.has_leapt = (picture, blanked), abs(self.y - search.y) > _CLOSE
        self.has_leapt |= was_lost and not self.is_lost and abs(self.y - y) > _LEAP

    def remember(self) -> bool:
        """Take in the picture that was placed last. Returns whether it was worth that."""
        if self._last is None or (self._updated_at == (self.x, self.y) and self._now % _UPDATES):
            return False
        region = self.x // _REGION, self.y % LEVEL_HEIGHT // _REGION
        count = self._updates[region] = self._updates[region] + 1
        if not (self.is_lost or count <= _UPDATES or count % (2 * _UPDATES) == 0):
            return False
        x, y = self._updated_at = self.x, self.y
        update_landmarks(self._landmarks, self._last[1], x, y, self._now, not self.is_lost)
        return True

    def forget(self, box: Sequence[float]) -> None:
        """What is in this box of the level moves, and so is no landmark."""
        squares = self._landmarks.squares
        columns, rows = (
            np.arange(
                (box[i] - box[i + 2]) // SQUARE - 1, (box[i] + box[i + 2]) // SQUARE + 2, dtype=int
            )
            for i in (0, 1)
        )
        near = np.ix_(columns % squares.shape[0], rows % squares.shape[1])
        squares["strength"][near] *= squares["strength"][near] > CONFIRMED

    def _match(self, picture: np.ndarray, search: Search) -> Match:
        return best_match(self._landmarks, picture, search, self._now)

    def _search_widely(self, picture: np.ndarray, expected: Search, is_falling: bool) -> Match:
        """A level repeats itself, so a place that follows from the last picture is preferred."""
        close = expected._replace(rows=_CLOSE, last_y=expected.y)
        step = self._match_last_picture(
            picture, close if is_falling else expected._replace(rows=_ROWS)
        )
        is_backdrop = abs(step.y - self.y) <= _CREEP and abs(expected.y - self.y) > _PLUNGE
        if is_backdrop and step.distinct < DISTINCT / 2:
            step = _no_match(expected)
        near = _no_match(expected)
        if step.is_fair:
            expected = expected._replace(y=step.y)
            near = self._match(picture, expected)
            if near.is_fair and near.distinct >= DISTINCT / 2:
                return near
        far = self._match(picture, search := expected._replace(rows=_ROWS))
        is_better = far.is_fair and far.distinct >= DISTINCT * 3 / 4
        if near.is_fair and near.distinct >= step.distinct / 2 and not is_better:
            return near
        if not (far.is_fair or step.is_fair) and far.in_view > PLENTY:
            wider = self._match(picture, search._replace(columns=search.columns + _WIDER))
            far = wider if wider.is_clear else far
        if is_better or (far.is_fair and not step.is_fair):
            return far
        self.is_lost = True
        if self._match(picture, expected._replace(columns=0, rows=0)).in_view > 2 * PLENTY:
            self._add_doubt(_ROWS)  # It has been here, and does not recognise the place.
        return step

    def _or_aside(self, match: Match, picture: np.ndarray, expected: Search) -> Match:
        """If the expected x is wrong, bricks fit a row higher or lower, half a brick aside.

        So before it believes in a new height, it looks farther to each side at the last one.
        """
        if abs(match.y - self.y) <= _AS_EXPECTED:
            return match
        search = expected._replace(y=self.y, columns=expected.columns + _TURN, rows=_AS_EXPECTED)
        aside = self._match(picture, search)
        is_as_good = aside.seen * match.in_view >= match.seen * aside.in_view
        if not (aside.is_fair and is_as_good and abs(aside.x - expected.x) > expected.columns):
            return match
        self.is_lost = False
        return aside

    def _match_last_picture(self, picture: np.ndarray, search: Search) -> Match:
        if self._last is None:
            return _no_match(search)
        height, width = picture.shape
        margin = 2 * (_ROWS + SQUARE)  # So that no square of the search wraps round onto another.
        fresh = self._landmarks._replace(squares=new_squares(width + margin, height + 2 * margin))
        update_landmarks(fresh, self._last[1], self.x, self.y, 0, False)
        return best_match(fresh, picture, search, 1)

    def _learn_scenery(self, picture: np.ndarray, across: int, down: int) -> bool:
        """Returns whether a colour has been blanked."""
        is_due = self.is_lost or self._now < _EARLY_STEPS or self._now % _STEPS_PER_LESSON == 0
        if self._last is None or not is_due:
            return False
        if self._now < _EARLY_STEPS and not (down and self.is_sure):
            down = drop_between(self._last[0], picture, across)
        else:
            down *= self.is_sure
        has_blanked = self.scenery.learn(self._last[0], picture, across, down)
        if has_blanked:
            drop_blanked(self._landmarks.squares, self.scenery.palette)
        return has_blanked

    def _add_doubt(self, pixels: int) -> None:
        if self._now > self._doubted_until:
            self._doubt, self._doubted_from = 0, self._now
        self._doubt = min(self._doubt + pixels, LEVEL_HEIGHT // 2)
        self._doubted_until = self._now + _ADRIFT_STEPS

    def _survey(self, picture: np.ndarray, guess: Search) -> tuple[int, int]:
        """Look for landmarks from before its doubts began, at the nearest heights first."""
        reach = (self._doubt + _ROWS) // (2 * _ROWS)
        for shift in sorted(range(-reach, reach + 1), key=abs):
            search = guess._replace(y=guess.y + 2 * _ROWS * shift, rows=min(_ROWS, self._doubt))
            match = best_match(self._landmarks, picture, search, self._doubted_from)
            if match.is_clear and match.distinct >= (DISTINCT + PLENTY) / 2:
                self._doubted_until, self.is_lost = 0, False
                return match.x, match.y
        return guess.x, guess.y


def _no_match(search: Search) -> Match:
    return Match(0.0, 0.0, 0.0, 0.0, search.x, search.y)
