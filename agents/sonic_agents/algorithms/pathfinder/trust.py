"""Who leads onto new ground: the prior, for as long as it pays, or else the planner."""

_PACE = 0.5  # Of the top speed: what the planner is expected to gain in a step, at first.
_OWN_DOUBT, _PRIORS_CREDIT = 100, 40  # Steps for which each is imagined to have gained that.
_DEATH_STEPS = 200  # What a death costs, beside the way back.
_FADE = 0.995  # For each step.


class Trust:
    """Each is judged by its pixels of new ground a step, counting the steps that it loses.

    Speed that a move gains or uses up should count as pixels, or one would coast on the other's.
    """

    def __init__(self) -> None:
        self._records = {True: [0.0, 0.0], False: [0.0, 0.0]}  # By whether it is the prior's.

    def favours_prior(self, top_speed: float) -> bool:
        (gained, steps), (own, own_steps) = self._records[True], self._records[False]
        pace = _PACE * top_speed
        own_rate = (own + pace * _OWN_DOUBT) / (own_steps + _OWN_DOUBT)
        return (gained + top_speed * _PRIORS_CREDIT) / (steps + _PRIORS_CREDIT) > own_rate

    def note(self, is_prior: bool, pixels: float, steps: int) -> None:
        record, fade = self._records[is_prior], _FADE**steps
        record[:] = record[0] * fade + pixels, record[1] * fade + steps

    def note_death(self, is_prior: bool, episode_steps: int) -> None:
        self._records[is_prior][1] += episode_steps + _DEATH_STEPS
