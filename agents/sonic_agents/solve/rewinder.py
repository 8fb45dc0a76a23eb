"""Putting the emulator at the end of any route, from the nearest save state that is still kept."""

from collections import OrderedDict
from collections.abc import Sequence

from sonic_agents.games.emulator import Emulator, SavedGame

FRAMES_PER_ACTION = 8  # As the default PPO holds an action, so that it can copy a route exactly.


def pads_of(route: bytes, actions: Sequence[int]) -> list[int]:
    """The pad of each frame. `actions` has the pad that each byte of a route stands for."""
    return [actions[action] for action in route for _ in range(FRAMES_PER_ACTION)]


class Rewinder:
    """Make it at the level's start. Past `max_bytes`, it drops the longest unused states."""

    def __init__(self, emulator: Emulator, actions: Sequence[int], max_bytes: int) -> None:
        self._emulator, self._actions, self._max_bytes = emulator, actions, max_bytes
        self._start = emulator.save()
        self._saved: OrderedDict[bytes, SavedGame] = OrderedDict()
        self.bytes = 0

    def go_to(self, route: bytes) -> None:
        known = next((route[:n] for n in range(len(route), 0, -1) if route[:n] in self._saved), b"")
        if known:
            self._saved.move_to_end(known)
        self._emulator.restore(self._saved.get(known, self._start))
        if known != route:
            self._emulator.advance(pads_of(route[len(known) :], self._actions), draw=False)
            self.remember(route)

    def remember(self, route: bytes) -> None:
        """Save the game, which must be at the end of this route."""
        if route not in self._saved:
            self._saved[route] = saved = self._emulator.save()
            self.bytes += _size(saved)
        while self.bytes > self._max_bytes:
            self.bytes -= _size(self._saved.popitem(last=False)[1])


def _size(saved: SavedGame) -> int:
    return len(saved.pads) + len(saved.console) + len(saved.script)
