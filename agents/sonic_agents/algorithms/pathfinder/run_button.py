"""Finding a button that makes the hero faster. It is tried when he has a clear road."""

from collections import Counter

from sonic_agents.algorithms.pathfinder.model.forecast import LANDS
from sonic_agents.algorithms.pathfinder.moves import DIRECTIONS, Move
from sonic_agents.algorithms.pathfinder.plan.planner import Planner
from sonic_agents.algorithms.pathfinder.player import Player
from sonic_agents.algorithms.pathfinder.sight.tracker import Place

_PRESS, _TRIES = 6, 3  # Steps, and of each button.
_FASTER, _CRUISING = 1.2, 0.9  # Times his top speed.
_HOPED_FOR = 1.5  # Times his speed, at which the road must be clear.
_STEADY, _STEADY_RANGE = 4, 1.1  # Steps, and pixels a step.
_LEVEL, _SAFE = 8, 0.9  # Pixels of height, and a chance.


class RunButton:
    def __init__(self, player: Player, planner: Planner, runs: dict[int, int]) -> None:
        self._player, self._planner, self._runs = player, planner, runs
        self._tries = Counter[str]()

    def trial(self, place: Place) -> Move | None:
        """If there is a button to try, and this is the moment."""
        pad, planner = self._player.pad, self._planner
        names = [name for name in pad.others if self._tries[name] < _TRIES and not pad.controls.run]
        if not names or abs(place.speed) < _CRUISING * planner.model.physics.top_speed:
            return None
        speeds = [step.place.speed for step in self._player.trail[-_STEADY:]]
        if max(speeds) - min(speeds) > _STEADY_RANGE or not self._player.lookout.scene().is_empty:
            return None
        way = 1 if place.speed > 0 else -1
        faster = place._replace(speed=_HOPED_FOR * place.speed)
        end = planner.propose(self._runs[way], faster).forecast
        is_clear = end.ending == LANDS and end.safety > _SAFE and abs(end.y - place.y) < _LEVEL
        if not (is_clear and min(end.x, place.x) > 0):
            return None
        return Move([(*DIRECTIONS[way], min(names, key=self._tries.__getitem__))], _PRESS)

    def judge(self, trial: Move, first: int) -> bool:
        """Of one that was played after step `first`. Returns whether the pad has a new button."""
        pad, name = self._player.pad, trial.buttons[0][-1]
        start, *places = (step.place for step in self._player.trail[first : first + _PRESS + 1])
        self._tries[name] += 1
        is_level = all(abs(place.y - start.y) < _LEVEL for place in places)
        speeds = [place.speed / start.speed for place in places[-2:]]
        if not (is_level and min(speeds, default=0) > _FASTER + 0.5 / abs(start.speed)):
            return False
        pad.assign(pad.controls._replace(run=name))
        pad.others.remove(name)
        return True
