"""Who leads the way: the prior, for as long as it pays, or else the planner."""

import numpy as np

from sonic_agents.games.rules import FULL_WIDTH_REWARD

_PACE = 0.5  # Of the top speed: what the planner is expected to gain in a step, at first.
_OWN_DOUBT, _PRIORS_CREDIT = 100, 40  # Steps for which each is imagined to have gained that.
_DEATH_STEPS = 200  # What a death costs, beside the way back.
_FADE = 0.995  # For each step.
_RECENCY = 0.3  # The weight of an episode's score, beside those before it.
_PLANNERS_TURN = 4  # Every so many episodes, unless the prior's score that of a finished level.


class Trust:
    """Each is judged by its pixels of new ground a step, counting the steps that it loses.

    Speed that a move gains or uses up should count as pixels, or one would coast on the other's.
    On known ground, they take whole episodes, and are judged by their scores.

    Attributes:
        has_episode: whether the prior may lead on known ground too, in this episode.
    """

    def __init__(self) -> None:
        self._records = {True: [0.0, 0.0], False: [0.0, 0.0]}  # By whether it is the prior's.
        self._scores: dict[bool, float] = {}
        self.has_episode, self._episodes = False, 0

    def favours_prior(self, top_speed: float) -> bool:
        (gained, steps), (own, own_steps) = self._records[True], self._records[False]
        pace = _PACE * top_speed
        own_rate = (own + pace * _OWN_DOUBT) / (own_steps + _OWN_DOUBT)
        return (gained + top_speed * _PRIORS_CREDIT) / (steps + _PRIORS_CREDIT) > own_rate

    def begin_episode(self, top_speed: float, is_finish_known: bool) -> None:
        priors, own = self._scores.get(True, np.inf), self._scores.get(False, 0.0)
        is_good_enough = is_finish_known and priors >= FULL_WIDTH_REWARD
        is_planners_turn = (self._episodes + 1) % _PLANNERS_TURN == 0 and not is_good_enough
        self.has_episode = self.favours_prior(top_speed) and priors > own and not is_planners_turn

    def note_score(self, score: float) -> None:
        self._episodes += 1
        mean = self._scores.get(self.has_episode, score)
        self._scores[self.has_episode] = mean + _RECENCY * (score - mean)

    def note(self, is_prior: bool, pixels: float, steps: int) -> None:
        record, fade = self._records[is_prior], _FADE**steps
        record[:] = record[0] * fade + pixels, record[1] * fade + steps

    def note_death(self, is_prior: bool, episode_steps: int) -> None:
        self._records[is_prior][1] += episode_steps + _DEATH_STEPS
