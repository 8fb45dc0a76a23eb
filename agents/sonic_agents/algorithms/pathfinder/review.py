"""When to start afresh. A map's errors can grow, and some maps are unlucky from the start."""


class Review:
    """A map is given up once it earns no more than all the play so far has, first tries included.

    That is Charnov's rule for when a forager should leave a patch. A map is judged after each
    spell of at least `steps`, other than its first. With 0, it never is.
    """

    def __init__(self, steps: int) -> None:
        self._steps, self._spell_steps, self._is_first = steps, 0, True
        self._total, self._episodes = 0, 0
        self._spell: list[int] = []

    def gives_up_after(self, score: float, steps: int) -> bool:
        """Call it after each episode."""
        if not self._steps:
            return False
        self._spell.append(round(score))  # So that equal means are exactly equal.
        self._spell_steps += steps
        if self._spell_steps < self._steps:
            return False
        total, episodes = sum(self._spell), len(self._spell)
        self._total, self._episodes = self._total + total, self._episodes + episodes
        gives_up = not self._is_first and total / episodes <= self._total / self._episodes
        self._spell, self._spell_steps, self._is_first = [], 0, gives_up
        return gives_up
