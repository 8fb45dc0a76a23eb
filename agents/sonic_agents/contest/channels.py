"""gym-remote's description of the spaces, and its packing of actions.

A shape is Python source, which 2018 passed to `eval`. We write it so, and read it by pattern.
"""

import math
import re
import reprlib
from functools import cache
from typing import Any

import gymnasium as gym
import numpy as np

from sonic_agents.contest.wire import ProtocolError
from sonic_agents.envs.pads import MAX_BUTTONS, Buttons, choice_number, pad_number
from sonic_agents.games.rules import BUTTONS, ROLES, SONICS_CONTROLS, Controls

MAX_FRAME_BYTES = 16 << 20


def describe(
    observations: gym.Space,
    actions: gym.Space,
    buttons: Buttons | None = None,
    is_distance: bool = True,
    controls: Controls = SONICS_CONTROLS,
) -> dict[str, Any]:
    """A pad or a reward that is not the contest's gets a note, which a 2018 client passes over."""
    assert isinstance(actions, gym.spaces.MultiBinary) and isinstance(actions.n, int)
    shape = str(observations.shape)
    notes = {"n": str(actions.n), "type": "MultiBinary"}
    if buttons and tuple(buttons) != BUTTONS:
        notes["buttons"] = ",".join(name or "" for name in buttons)
    if controls != SONICS_CONTROLS:
        notes |= {role: button for role, button in controls._asdict().items() if button}
    return {
        "ac": ["int_fold", f"{[2] * actions.n},", notes],
        "ob": ["np", f'{shape}, dtype("|u1")', {"type": "Box", "shape": shape}],
        "reward": ["float", None, {} if is_distance else {"distance": "false"}],
        "done": ["bool", None, {}],
        "reset": ["bool", None, {}],
    }


def read_spaces(description: dict[str, Any]) -> tuple[gym.spaces.Box, gym.Space]:
    """The observation and action spaces that a referee describes."""
    return _observations(description.get("ob")), _actions(description.get("ac"))


def read_buttons(description: dict[str, Any], actions: gym.Space) -> Buttons | None:
    match description.get("ac"):
        case [_, _, {"buttons": str(names)}] if actions.shape == (names.count(",") + 1,):
            return tuple(name or None for name in names.split(","))
    return None


def read_controls(description: dict[str, Any]) -> Controls:
    match description.get("ac"):
        case [_, _, dict(notes)]:
            return Controls(**{role: str(notes[role]) for role in ROLES if role in notes})
    return SONICS_CONTROLS


def pays_distance(description: dict[str, Any]) -> bool:
    match description.get("reward"):
        case [_, _, {"distance": "false"}]:
            return False
    return True


def _observations(channel: Any) -> gym.spaces.Box:
    pattern = r"""\(((?:\d{1,9},){1,2}\d{1,9})\),dtype\(["'](?:\|u1|uint8)["']\)"""
    match channel:
        case ["np", str(source), _] if found := re.fullmatch(pattern, source.replace(" ", "")):
            shape = tuple(int(side) for side in found[1].split(","))
            if 0 < math.prod(shape) <= MAX_FRAME_BYTES:
                return gym.spaces.Box(0, 255, shape, np.uint8)
    raise ProtocolError(
        f"The referee's frames are not a byte image of at most {MAX_FRAME_BYTES >> 20} MiB: "
        f"{reprlib.repr(channel)}."
    )


def _actions(channel: Any) -> gym.Space:
    match channel:
        case ["int_fold", str(source), _] if re.fullmatch(r"\[(2, ?)*2\],?", source):
            if source.count("2") <= MAX_BUTTONS:
                return gym.spaces.MultiBinary(source.count("2"))
        case ["int", _, {"n": count}] if re.fullmatch(r"[1-9][0-9]{0,5}", str(count)):
            return gym.spaces.Discrete(int(count))
    raise ProtocolError(
        f"The referee's actions are neither buttons nor a choice: {reprlib.repr(channel)}."
    )


def fold(action: Any, space: gym.Space) -> int:
    """Buttons as one integer, the first lowest. A `Discrete` action is one already."""
    if isinstance(space, gym.spaces.Discrete):
        return choice_number(action, int(space.n))
    assert space.shape is not None
    return pad_number(action, space.shape[0])


@cache
def unfold(pad: int, buttons: int) -> np.ndarray:
    return pad >> np.arange(buttons) & 1


def update_message(channels: str) -> str:
    """`channels` is JSON already, less the braces: the encoder is too slow for every step."""
    return f'{{"type": "update", "content": {{{channels}}}}}'
