"""A console's pad: its buttons by name, and the check of an action that is to be played on it."""

import logging
import reprlib
from collections.abc import Sequence
from itertools import compress
from typing import Any

import gymnasium as gym
import numpy as np

from sonic_agents.errors import ArgumentError, UserError, suggestion
from sonic_agents.games.catalog import Game
from sonic_agents.games.controls import announced_controls
from sonic_agents.games.rules import BUTTONS, ROLES, SONICS_CONTROLS, Controls, passed_buttons
from sonic_agents.games.scenarios import read_scenario

logger = logging.getLogger(__name__)

MAX_BUTTONS = 32
_BITS = [1 << button for button in range(MAX_BUTTONS)]
_RELEASED_OR_HELD = frozenset((0, 1))

Buttons = Sequence[str | None]  # None is a place on the pad with no button.


def pad_number(action: Any, count: int) -> int:
    """`count` buttons as one integer, the first lowest."""
    try:
        buttons = np.asarray(action)
        if buttons.shape == (count,) and _RELEASED_OR_HELD.issuperset(held := buttons.tolist()):
            return sum(compress(_BITS, held))
    except (ValueError, TypeError):  # It is no array of numbers at all.
        pass
    raise ArgumentError(f"An action is {count} buttons, each 0 or 1: {_shown(action)}")


def choice_number(action: Any, count: int) -> int:
    """An action of a `Discrete(count)` space, as an integer."""
    try:
        number = action.item() if hasattr(action, "item") else action
        if 0 <= number < count and number == int(number):
            return int(number)
    except (ValueError, TypeError):
        pass
    raise ArgumentError(f"An action is a whole number below {count}: {_shown(action)}")


def buttons_of(env: gym.Env) -> Buttons:
    """A 2018 referee does not name its buttons. Every pad begins much as the Genesis's does."""
    space = env.action_space
    if not isinstance(space, gym.spaces.MultiBinary) or space.shape[0] <= BUTTONS.index("RIGHT"):
        raise UserError(
            f"This agent needs a pad of buttons, but the game's actions are {space}. "
            "Start a 2018 referee without --discrete-actions."
        )
    unnamed = (*BUTTONS, *[None] * space.shape[0])[: space.shape[0]]
    return getattr(env.unwrapped, "buttons", None) or unnamed


def controls_of(env: gym.Env) -> Controls:
    """The buttons that jump and run. A 2018 referee does not say, and plays only Sonic."""
    return getattr(env.unwrapped, "controls", SONICS_CONTROLS)


def true_buttons(action: Sequence[str], buttons: Buttons, controls: Controls) -> tuple[str, ...]:
    """The names of the buttons that an action holds, with each role replaced by its button.

    B is also the first button of a pad that has no B.
    """
    held = []
    for name in action:
        # The PC Engine has a button named RUN.
        is_role = name not in buttons and name.lower() in ROLES
        button = getattr(controls, name.lower()) if is_role else name
        if button == "B" and button not in buttons:
            button = buttons[0]
        if button and button not in buttons:
            hint = suggestion(button, [*filter(None, buttons), *ROLES])
            raise UserError(f"This console has no button {button}. {hint}")
        held.append(button)
    return tuple(dict.fromkeys(filter(None, held)))


def buttons_in(env: gym.Env, action: Sequence[str]) -> tuple[str, ...]:
    """`true_buttons`, in the game that `env` plays."""
    return true_buttons(action, buttons_of(env), controls_of(env))


def action_pads(
    actions: Sequence[Sequence[str]], buttons: Buttons, controls: Controls = SONICS_CONTROLS
) -> np.ndarray:
    """An (actions, buttons) array of the buttons that each action holds."""
    held = (true_buttons(action, buttons, controls) for action in actions)
    return np.array([[button in names for button in buttons] for names in held], np.int8)


def check_pad(
    actions: Sequence[Sequence[str]], games: Sequence[Game], scenario: str | None = None
) -> None:
    """Refuse games that one policy with these actions cannot play."""
    if len(consoles := sorted({game.console.name for game in games})) > 1:
        raise UserError(
            f"One policy holds one pad, but the levels are for {' and '.join(consoles)}."
        )
    check_actions(actions, games, scenario)


def check_actions(
    actions: Sequence[Sequence[str]], games: Sequence[Game], scenario: str | None = None
) -> None:
    """Refuse a button that a game's pad lacks, and warn of any that its filter drops."""
    notes = []
    for game in games:
        has_roles = any(name.lower() in ROLES for action in actions for name in action)
        controls = announced_controls(game) if has_roles else SONICS_CONTROLS
        groups = read_scenario(game.find_scenario(scenario))[0].actions
        for action in actions:
            held = set(true_buttons(action, game.console.buttons, controls))
            if dropped := held - passed_buttons(held, groups or game.console.combinations):
                notes.append(f"{'+'.join(sorted(dropped))} from {'+'.join(action)}")
    if notes:
        logger.warning(
            "The game never gets some of the actions' buttons. The contest's filter drops %s.",
            ", and ".join(dict.fromkeys(notes)),
        )


def _shown(action: Any) -> str:
    shortened = reprlib.Repr()
    shortened.maxlist = shortened.maxtuple = MAX_BUTTONS
    return shortened.repr(action.tolist() if isinstance(action, np.ndarray) else action)
