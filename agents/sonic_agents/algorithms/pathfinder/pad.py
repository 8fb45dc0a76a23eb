"""The pad's buttons, by what they have been seen to do."""

import gymnasium as gym
import numpy as np

from sonic_agents.algorithms.pathfinder.moves import Buttons
from sonic_agents.envs.pads import action_pads, buttons_of
from sonic_agents.games.rules import DIRECTIONS, MENU_BUTTONS, Controls

_MAIN_BUTTONS, _LIKELIEST = 4, 3  # Games keep to a pad's first few buttons.


class Pad:
    """It never asks the game which buttons jump and run, since a referee need not say.

    Attributes:
        candidates: the buttons that might jump, likeliest first.
        likeliest: the first few of them, which might also run.
        others: those that have been tried, and neither jump nor run.
    """

    def __init__(self, env: gym.Env) -> None:
        self._buttons = buttons_of(env)
        names = [name for name in self._buttons if name and name not in DIRECTIONS + MENU_BUTTONS]
        self.candidates = [*names[:_MAIN_BUTTONS], "UP"]
        self.likeliest = names[:_LIKELIEST]
        self.others: list[str] = []
        self.assign(Controls(self.candidates[0]))

    def assign(self, controls: Controls) -> None:
        self.controls, self._actions = controls, dict[Buttons, np.ndarray]()

    def action(self, held: Buttons) -> np.ndarray:
        if held not in self._actions:
            self._actions[held] = action_pads([held], self._buttons, self.controls)[0]
        return self._actions[held]
