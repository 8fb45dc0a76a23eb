"""Which part of a try to believe, given that a game reports a death late."""

from collections.abc import Sequence

from sonic_agents.solve.cells import Cell

DYING_ACTIONS = 24  # 192 frames. Sonic's deaths are reported 70 to 170 frames late.
_FALLING_ACTIONS = 24  # Before he dies in a pit, the hero may have been falling for so long.


def surely_alive(cells: Sequence[Cell], has_died: bool) -> int:
    """How many of a try's first cells the hero was alive in, and not yet falling to his death.

    A dead or falling hero does not walk. So he was safe until his last step along the ground
    began, and also wherever the episode went on for long enough afterwards.
    """
    safe = max(0, len(cells) - DYING_ACTIONS - _FALLING_ACTIONS * has_died)
    return next((n for n in range(len(cells) - 1, safe, -1) if cells[n].is_walking), safe)


def probably_alive(cells: Sequence[Cell], has_died: bool) -> int:
    """The same, where walking cannot be seen. Half of a short try is kept, or none would be."""
    return max(len(cells) - DYING_ACTIONS, len(cells) // 2 if has_died else 0)
