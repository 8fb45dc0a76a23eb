"""A hero who takes several hits seldom dies in random play, so his health is found and lowered."""

import collections
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sonic_agents.games.rig import State
from sonic_agents.integrate.endings import Ending, Outcome, Watcher

_MOST_CHANGES = 2  # In a clip. A byte that changes more often is not counting hits.
_MOST_BYTES, _MOST_HITS = 25, 4  # To try; and for each.
_AFTER_FRAMES = 30  # For the hero to be thrown back, and die.


class _Hit(NamedTuple):
    state: State
    pads: list[int]
    loss: int


class Hits:
    """The bytes that start full and go down now and then, each with play in which it does."""

    def __init__(self, full: np.ndarray) -> None:
        self._full, self._rises = full, np.zeros(len(full), int)
        self._hits: dict[int, list[_Hit]] = collections.defaultdict(list)

    def note(self, state: State, outcome: Outcome) -> None:
        moving, values, _ = outcome.clips[0]
        steps = np.diff(values.astype(int), axis=0)
        self._rises[moving] += (steps > 0).any(0)
        is_hit = (steps <= 0).all(0) & (np.count_nonzero(steps, axis=0) <= _MOST_CHANGES)
        is_hit &= (values[0] <= self._full[moving]) & (values[-1] > 0)
        for column in np.flatnonzero(is_hit):
            hit = _Hit(state, outcome.pads[: len(steps)], -int(steps[:, column].sum()))
            self._hits[int(moving[column])].append(hit)

    def fatal(self, watcher: Watcher) -> Iterator[Ending]:
        """The same play again, with just enough left in that byte for the hit to empty it."""
        rig = watcher.rig
        ranks = {
            index: (self._rises[index] / len(hits), len({hit.loss for hit in hits}), -len(hits))
            for index, hits in self._hits.items()
        }
        for index in sorted(ranks, key=ranks.__getitem__)[:_MOST_BYTES]:
            hits = self._hits[index]
            for state, pads, loss in hits[:: -(-len(hits) // _MOST_HITS)]:
                rig.load(state)
                rig.poke(index, loss)
                outcome = watcher.play(weak := rig.save(), pads + [0] * _AFTER_FRAMES)
                if not (outcome.is_death and (outcome.clips[0].read([index]) == 0).any()):
                    break
                yield Ending(weak, outcome)
