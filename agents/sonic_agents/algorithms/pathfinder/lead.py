"""When the prior takes a turn: while he is getting farther, and it has earned that."""

from sonic_agents.algorithms.pathfinder.model.body import Body
from sonic_agents.algorithms.pathfinder.plan.goals import Goals
from sonic_agents.algorithms.pathfinder.plan.planner import Choice
from sonic_agents.algorithms.pathfinder.sight.tracker import Place
from sonic_agents.algorithms.pathfinder.trust import Trust

_FRONT, _STALL = 64, 48  # Pixels behind his farthest place, and steps since that moved well on.


class Lead:
    """`move` is the prior's, if there is one.

    Attributes:
        farthest: the largest x at which a move has ended in this episode.
    """

    def __init__(self, move: int | None, goals: Goals, body: Body) -> None:
        self.move, self._goals, self._body, self._trust = move, goals, body, Trust()

    def begin_episode(self) -> None:
        self.farthest, self._stalled_at, self._stalled_steps = 0.0, 0.0, 0
        self._trust.begin_episode(self._body.physics.top_speed, self._goals.knows_finish)

    def priors_move(self, place: Place) -> int | None:
        """If the turn is the prior's."""
        if not self._trust.favours_prior(self._body.physics.top_speed):
            return None
        is_advancing = self._stalled_steps < _STALL and place.x > self.farthest - _FRONT
        has_turn = (self._trust.has_episode and is_advancing) or self._is_on_new_ground(place)
        return self.move if has_turn else None

    def note_move(self, choice: Choice, end: Place, steps: int) -> None:
        """Call it before the goals have heard of the move."""
        start, is_priors = choice.start, choice.move == self.move
        if is_priors or self._is_on_new_ground(start):
            mark = self.farthest if is_priors else self._goals.front
            gained = max(end.x, mark) - max(start.x, mark)
            gained += self._body.head_start(end.speed) - self._body.head_start(start.speed)
            self._trust.note(is_priors, gained, steps)
        self._stalled_steps += steps
        if end.x >= self._stalled_at + _FRONT / 2:
            self._stalled_at, self._stalled_steps = end.x, 0
        self.farthest = max(self.farthest, end.x)

    def end_episode(self, score: float, steps: int, fatal: Choice | None) -> None:
        self._trust.note_score(score)
        if fatal and (fatal.move == self.move or self._is_on_new_ground(fatal.start)):
            self._trust.note_death(fatal.move == self.move, steps)

    def _is_on_new_ground(self, place: Place) -> bool:
        goals = self._goals
        is_advancing = goals.stalled_steps < _STALL and not goals.knows_finish
        return is_advancing and place.x > goals.front - _FRONT
