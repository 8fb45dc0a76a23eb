"""Pathfinder's episodes: choose the best move on the map, play it, and record where it led."""

from collections import Counter, deque
from functools import partial
from typing import TYPE_CHECKING

import gymnasium as gym
import numpy as np

from sonic_agents.algorithms.pathfinder.config import PathfinderParams
from sonic_agents.algorithms.pathfinder.level_map import LevelMap, State, Try
from sonic_agents.algorithms.pathfinder.moves import Player, make_moves
from sonic_agents.algorithms.pathfinder.planner import Planner
from sonic_agents.evaluation.maps import MapDrawing
from sonic_agents.games.rules import FULL_WIDTH_REWARD

if TYPE_CHECKING:
    from sonic_agents.algorithms.pathfinder.prior import Prior
    from sonic_agents.algorithms.pathfinder.skill_moves import Skills

_STALLED_STEPS = 20  # With no new ground. It then plans again,
_MOVES_PER_PLAN, _PLAN_PIXELS = 20, 600  # after every so many moves, for this far to each side.
_LONGEST_DYING = 60  # Steps from a death to the episode's end, until they have been measured.
_SLOW_DEATH = 0.8  # The quantile of those measurements that is used.
_LONG_STALL = 100  # Steps. An end after so long with no new ground may be the game's clock.


class Pathfinder:
    def __init__(
        self,
        env: gym.Env,
        params: PathfinderParams,
        prior: "Prior | None" = None,
        skills: "Skills | None" = None,
    ) -> None:
        self._params, self._prior, self._skills = params, prior, skills
        self._rng = np.random.default_rng([params.seed, 2])
        self._moves = make_moves(params, env, prior is not None, skills.order if skills else ())
        frames_kept = policy.frames_needed if (policy := prior or skills) else 1
        self._player = Player(env, params, frames_kept)
        self.dying_steps = _LONGEST_DYING
        self._still_before_deaths: deque[int] = deque(maxlen=100)
        self._longest_episode = 0, 0  # Its steps, and the x at which it ended.
        self.forget()

    def forget(self) -> None:
        self.start: State | None = None
        self.map = LevelMap(self._params, len(self._moves))
        reluctance = [move.reluctance for move in self._moves]
        untimed = sum(move.moment is None for move in self._moves)
        self.planner = Planner(self.map, self._params, reluctance, untimed)

    def play_episode(self) -> None:
        player = self._player
        player.reset()
        self.start = state = self._state()
        path: list[State] = []
        repeats: Counter[tuple[State, int]] = Counter()
        # A hero who has died stands still for a while, so moves wait here until it has moved on.
        unconfirmed: deque[Try] = deque()
        self._farthest, self._last_gain = -1, 0
        while True:
            self._note_progress(state, len(path))
            move = self._choose(state, repeats)
            repeats[state, move] += 1
            path.append(state)
            unconfirmed.append(played := self._play(state, move))
            if played.arrival is None:
                break
            state = played.arrival
            alive_until = player.steps - min(player.still_steps, self.dying_steps)
            while unconfirmed and unconfirmed[0].start + unconfirmed[0].steps <= alive_until:
                self._record(unconfirmed.popleft())
        is_finish = self._record_ending(unconfirmed)
        self.planner.measure_pace(self._farthest * self._params.x_bin, self._last_gain + 1)
        self.planner.update_path(path)
        if not is_finish:
            self.planner.sweep(self.map.columns)

    def drawing(self) -> MapDrawing:
        def middle(x: int, y: int, *_: int) -> tuple[float, float]:
            return (x + 0.5) * self._params.x_bin, y * self._params.y_bin

        visits: Counter[tuple[float, float]] = Counter()
        for column in self.map.columns.values():
            for state in column:
                visits[middle(*state.cell)] += state.visits
        route = self.planner.best_route(self.start) if self.start else []
        return MapDrawing(
            visits=[(*place, count) for place, count in visits.items()],
            deaths=[(*middle(*cell), count) for cell, count in self.map.deaths.items()],
            route=[middle(*state.cell) for state in route],
        )

    def _state(self) -> State:
        cell = self.map.cell_of(self._player.place)
        if (state := self.map.find(cell)) is None:
            state = self.map.add(cell)
            if self._prior:
                state.doubts = self._prior.doubts(self._player.frames)
            self.planner.update(state)
        return state

    def _note_progress(self, state: State, moves: int) -> None:
        column, steps = state.cell[0], self._player.steps
        if column > self._farthest:
            # The bound is for a game whose reward leaps, as a score does.
            for passed in range(max(self._farthest + 1, column - 100), column + 1):
                self.map.extend_route(passed, state)
                self.planner.update_route(passed)
            self._farthest, self._last_gain = column, steps
        elif steps - self._last_gain > _STALLED_STEPS and moves % _MOVES_PER_PLAN == 0:
            span = round(_PLAN_PIXELS / self._params.x_bin)
            self.planner.sweep(range(column - span, min(column + span, self._farthest) + 1))

    def _choose(self, state: State, repeats: Counter[tuple[State, int]]) -> int:
        values = np.array(self.planner.update(state))
        for move in state.results:
            values[move] -= self._params.repeat_cost * repeats.get((state, move), 0)
        return int((values + self._rng.random(len(values))).argmax())

    def _play(self, state: State, move: int) -> Try:
        player, results = self._player, state.results.get(move)
        start, x, known = player.steps, player.place.x, results.fewest_steps if results else 0
        waited = player.wait_for(self._moves[move].moment)
        if self._skills and (skill := self._moves[move].skill) is not None:
            choose = partial(self._skills.choose, rng=self._rng, skill=skill)
            player.play_skill(choose, self._skills.action_repeat, self._params.skill_steps, known)
        elif self._prior and not self._moves[move].pads:
            choose = partial(self._prior.choose, rng=self._rng)
            player.follow(choose, self._prior.action_repeat, self._params.prior_steps)
        else:
            player.play(self._moves[move], known)
        end = player.place._replace(x=player.senses.odometer.x) if player.is_over else player.place
        arrival = None if player.is_over else self._state()
        return Try(state, move, start, player.steps - start, end.x - x, end, waited, arrival)

    def _record(self, played: Try, is_finish: bool = False) -> None:
        self.map.record(played, is_finish)
        self.planner.update(played.state)

    def _record_ending(self, unconfirmed: deque[Try]) -> bool:
        """Blame the move in which the hero died, if it did. Returns whether it finished."""
        player = self._player
        is_finish = player.score >= FULL_WIDTH_REWARD - 1
        is_clock = self._has_run_out_of_time()
        last_alive = player.steps - 1
        if not (is_finish or is_clock):
            self._measure_dying(min(player.still_steps, _LONGEST_DYING))
            last_alive -= min(player.still_steps, self.dying_steps)
        while len(unconfirmed) > 1 and unconfirmed[1].start <= last_alive:
            self._record(unconfirmed.popleft())
        if is_finish or not is_clock:
            last = unconfirmed[0]
            last.arrival, last.steps = None, max(1, last_alive + 1 - last.start)
            last.waited = min(last.waited, last.steps)
            self._record(last, is_finish)
        return is_finish

    def _measure_dying(self, still_steps: int) -> None:
        """Some kinds of death end the episode sooner than others, and the slow kind must be allowed
        for. The very longest waits are left out: there the hero had stood still while alive."""
        self._still_before_deaths.append(still_steps)
        self.dying_steps = int(np.quantile(self._still_before_deaths, _SLOW_DEATH, method="lower"))

    def _has_run_out_of_time(self) -> bool:
        """A game's own clock looks like a death. But it ends only the longest episodes, all on the
        same step, wherever the hero is."""
        player, (longest, its_x) = self._player, self._longest_episode
        if player.steps < longest:
            return player.is_truncated
        self._longest_episode = player.steps, player.senses.odometer.x
        if player.steps == longest:
            return player.is_truncated or abs(player.senses.odometer.x - its_x) > self._params.x_bin
        return player.is_truncated or player.steps - self._last_gain > _LONG_STALL
