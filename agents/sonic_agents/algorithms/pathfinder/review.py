"""When to start afresh. A map's errors can grow, and some maps are unlucky from the start."""

from sonic_agents.games.rules import FULL_WIDTH_REWARD


class Review:
    """Play is cut into spells, each of which ends with the episode that brings it to `steps`.

    A map's first spell is for learning. After each later one, the map is given up if that spell's
    mean score is no more than the mean of all episodes so far, which is what a new map can be
    expected to earn. That is Charnov's rule for when a forager should leave a patch. A map whose
    mean is that of a finished level is kept, since no other could do much better. With 0 steps, no
    map is given up.
    """

    def __init__(self, steps: int) -> None:
        self._steps, self._is_first = steps, True
        self._total = self._episodes = 0
        self._spell_total = self._spell_episodes = self._spell_steps = 0

    def gives_up_after(self, score: float, steps: int) -> bool:
        """Call it after each episode."""
        self._spell_total += round(score)  # So that equal means are exactly equal.
        self._spell_episodes += 1
        self._spell_steps += steps
        if not self._steps or self._spell_steps < self._steps:
            return False
        self._total += self._spell_total
        self._episodes += self._spell_episodes
        mean = self._spell_total / self._spell_episodes
        is_poor = mean <= self._total / self._episodes and mean < FULL_WIDTH_REWARD
        gives_up = is_poor and not self._is_first
        self._is_first = gives_up
        self._spell_total = self._spell_episodes = self._spell_steps = 0
        return gives_up
