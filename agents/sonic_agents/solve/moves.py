"""Random play, in phrases: each holds one action, which another interrupts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sonic_agents.solve.draws import weighted

# What a player can do and the default actions cannot: steer a full jump, climb, and let go.
SPARE_ACTIONS = (("RIGHT", "run", "jump"), ("LEFT", "run", "jump"), ("UP",), ())

_PHRASE_ACTIONS = (2, 4, 8, 16, 32)  # A phrase has one of these lengths, or up to half more.
_SHORT_LENGTHS, _SHORT_SHARE = 3, 0.7  # This share of blind phrases has one of the first so many.
_INTERRUPTION_CHANCES = (0.0, 0.08, 0.2, 0.4, 0.8)  # Before each action. A phrase has one.
_HOLD_CHANCES = (0.0, 0.4, 0.7)  # The same, for an interruption to go on.
_ALIKE_SHARE = 0.6  # Of blind phrases: the two actions tend to differ in few buttons.
_BUTTON_ODDS = 3  # By so much for each button.
_MEMORY = 0.97  # What is left of an option's record, after a phrase that used it.


class _Style(NamedTuple):
    """A phrase's choices, as indices."""

    held: int
    other: int
    interruption: int
    hold: int


class Moves:
    """It favours the choices that have lately gained most. A *blind* phrase ignores that record."""

    def __init__(self, pads: Sequence[int], rng: np.random.Generator) -> None:
        self._rng = rng
        sizes = len(pads), len(pads), len(_INTERRUPTION_CHANCES), len(_HOLD_CHANCES)
        self._records = [_Record(size, rng) for size in sizes]
        self._likeness = np.array(
            [[1 / _BUTTON_ODDS ** (a ^ b).bit_count() for b in pads] for a in pads]
        )
        np.fill_diagonal(self._likeness, 0)
        self._phrases: list[tuple[_Style, int]] = []  # Of the latest try, with their lengths.

    def draw(
        self, length: int, choices: int, blind_share: float, first: int | None = None
    ) -> bytes:
        """A try's actions, from the first `choices` pads. The first phrase may hold `first`."""
        self._phrases, actions = [], list[int]()
        while len(actions) < length:
            is_blind = first is None and self._rng.random() < blind_share
            style, first = self._style(choices, is_blind, first), None
            self._phrases.append((style, len(phrase := self._phrase(style, is_blind))))
            actions += phrase
        return bytes(actions[:length])

    def credit(self, gains: Sequence[float]) -> None:
        """What each action of the latest try has gained, as far as it was played."""
        start = 0
        for style, length in self._phrases:
            if own := gains[start : start + length]:
                for record, option in zip(self._records, style, strict=True):
                    record.add(option, max(0.0, math.fsum(own)), len(own))
            start += length

    def _style(self, choices: int, is_blind: bool, held: int | None) -> _Style:
        helds, others, interruptions, holds = self._records
        if held is None or held >= choices:
            held = helds.draw(is_blind, choices)
        if is_blind and self._rng.random() < _ALIKE_SHARE:
            other = weighted(self._likeness[held, :choices], self._rng)
        else:
            other = others.draw(is_blind, choices, but=held)
        return _Style(held, other, interruptions.draw(is_blind), holds.draw(is_blind))

    def _phrase(self, style: _Style, is_blind: bool) -> list[int]:
        rng = self._rng
        is_short = is_blind and rng.random() < _SHORT_SHARE
        shortest = _PHRASE_ACTIONS[
            rng.integers(_SHORT_LENGTHS if is_short else len(_PHRASE_ACTIONS))
        ]
        chances = _INTERRUPTION_CHANCES[style.interruption], _HOLD_CHANCES[style.hold]
        phrase, is_interrupted = [], False
        for draw in rng.random(int(shortest * (1 + rng.random() / 2))).tolist():
            is_interrupted = draw < chances[is_interrupted]
            phrase.append(style.other if is_interrupted else style.held)
        return phrase


class _Record:
    """For each option of one choice, the gain for each action that was played with it."""

    def __init__(self, options: int, rng: np.random.Generator) -> None:
        self._gains, self._actions, self._rng = np.zeros(options), np.zeros(options), rng

    def add(self, option: int, gain: float, actions: int) -> None:
        self._gains[option] = _MEMORY * self._gains[option] + gain
        self._actions[option] = _MEMORY * self._actions[option] + actions

    def draw(self, is_blind: bool, options: int | None = None, but: int | None = None) -> int:
        """In proportion to the cube of the gain. An untried option counts as the best."""
        actions = self._actions[:options]
        means = self._gains[:options] / np.maximum(1, actions)
        means = np.where(actions > 0, means, means.max())
        allowed = np.arange(len(means)) != but
        weights = allowed * means * means * means
        return weighted(allowed if is_blind or not weights.any() else weights, self._rng)
