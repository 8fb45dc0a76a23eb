"""The contest's constants."""

from collections.abc import Sequence
from typing import NamedTuple

BUTTONS = ("B", "A", "MODE", "START", "UP", "DOWN", "LEFT", "RIGHT", "C", "Y", "X", "Z")
ANY_CONSOLES_BUTTONS = frozenset(
    (*BUTTONS, "BUTTON", "SELECT", "L", "R", "L2", "R2", "L3", "R3", "C-RIGHT", "C-UP", "C-MODE")
) | {"I", "II", "III", "IV", "V", "VI", "PAUSE", "RESET", "RUN"}
DIRECTIONS = ("UP", "DOWN", "LEFT", "RIGHT")
MENU_BUTTONS = ("START", "RUN", "PAUSE", "RESET", "SELECT", "MODE", "C-MODE")
FRAMES_PER_SECOND = 60
FRAMES_PER_STEP = 4
STICKY_PROBABILITY = 0.25
MAX_EPISODE_STEPS = 4500
FULL_WIDTH_REWARD = 9000
HIGHEST_SCORE = 10_000  # The full width, and the whole bonus for speed.
BUDGET = 1_000_000  # Steps on one unseen level.
_FINISH_BONUS = 300  # More than running pays in two steps, and less than the bonus for finishing.


class Controls(NamedTuple):
    """A game's buttons by role. An action may name a role in place of a button."""

    jump: str = "B"  # On a pad with no B, that is the first button.
    run: str | None = None  # Most games have none.


ROLES = Controls._fields
SONICS_CONTROLS = Controls()


class RewardKind(NamedTuple):
    """What a scenario pays for."""

    is_distance: bool  # For position alone, so that only going back lowers the score.
    has_goal: bool  # 9,000 for a level's width, so that `is_finish` applies.
    has_penalty: bool  # It may charge for something other than going back.


def passed_buttons(held: set[str], groups: Sequence[Sequence[Sequence[str]]]) -> set[str]:
    """stable-retro's filter: of each group of buttons, only the combinations that it lists pass."""
    passed: set[str] = set()
    for group in groups:
        combinations = [set(names) for names in group]
        if (part := held & set().union(*combinations)) in combinations:
            passed |= part
    return passed


def is_finish(score: float, last_reward: float = 0.0) -> bool:
    """Whether an episode that the game has ended, on the contest's reward, reached the goal.

    One that began part of the way along never has the full width, but it does get the bonus.
    """
    return score >= FULL_WIDTH_REWARD - 1 or last_reward >= _FINISH_BONUS
