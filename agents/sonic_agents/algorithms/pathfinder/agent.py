"""Pathfinder's episodes: choose the best move on the map, play it, and learn from where it led."""

import gymnasium as gym
import numpy as np

from sonic_agents.algorithms.pathfinder.chart import Chart
from sonic_agents.algorithms.pathfinder.config import PathfinderParams
from sonic_agents.algorithms.pathfinder.experience import LONGEST_DYING, Experience, Played
from sonic_agents.algorithms.pathfinder.given import Given
from sonic_agents.algorithms.pathfinder.lessons import learn_from_trials
from sonic_agents.algorithms.pathfinder.model.body import Body
from sonic_agents.algorithms.pathfinder.moves import WAIT, WATCH, improvise
from sonic_agents.algorithms.pathfinder.plan.planner import Choice, Planner
from sonic_agents.algorithms.pathfinder.player import Player
from sonic_agents.algorithms.pathfinder.repertoire import Repertoire
from sonic_agents.algorithms.pathfinder.sight.tracker import Place
from sonic_agents.algorithms.pathfinder.timing import Timing
from sonic_agents.algorithms.pathfinder.trials import Trials
from sonic_agents.algorithms.pathfinder.trust import Trust
from sonic_agents.evaluation.maps import MapDrawing
from sonic_agents.games.rules import MAX_EPISODE_STEPS

_LAST_STEPS = 250  # Of an episode, in which he goes as far to the right as he can.
_BLIND_VIEW = 200  # Pixels to each side, that are taken to be flat if he cannot be seen.
_FRONT, _STALL = 64, 48  # Pixels behind the farthest floor, and steps since he got there.
_DEAF_STEPS = 40  # For which a game may ignore the pad, once its title card has gone.


class Pathfinder:
    def __init__(self, env: gym.Env, params: PathfinderParams, given: Given) -> None:
        self._rng = np.random.default_rng([params.seed, 2])
        self.player, self.body = Player(env, params, given.frames_needed), Body()
        self.repertoire = Repertoire(self.body, given.moves)
        self.planner = Planner(self.player.platforms, params, self.repertoire.most)
        self.planner.novelty.is_run[list(self.repertoire.runs.values())] = True
        first = self.repertoire.improvising + 1
        self.planner.novelty.is_given[first + given.has_prior : first + len(given.moves)] = True
        self.trials, self._trust, self._chart = Trials(self.player, self._rng), Trust(), Chart()
        self._timing = Timing(params.timed_moves, params.timing_cycle, self._rng)
        self._experience = Experience(
            self.player, self.body, self.planner, self._timing, params.memory
        )
        self._priors_move = first if given.has_prior else None
        self._refit()

    def play_episode(self) -> None:
        player = self.player
        self._begin_episode()
        place = player.place
        while not player.is_over:
            self._chart.note_move(place)
            choice = self._choose(place)
            if steps := self._timing.wait_at(place.x, choice.forecast.x):
                place = self._wait(place, steps)
            else:
                place = self._play(choice)
            if self.body.measure():
                self._refit()
        fatal, death = self._experience.end_episode() or (None, None)
        if fatal and (fatal.move == self._priors_move or self._is_at_front(fatal.start)):
            self._trust.note_death(fatal.move == self._priors_move, player.steps)
        self._chart.note_end(player.score, death)

    def drawing(self) -> MapDrawing:
        return self._chart.drawing()

    def _choose(self, place: Place) -> Choice:
        player, planner = self.player, self.planner
        if not player.tracker.hero:
            player.terrain.assume_flat(place.x - _BLIND_VIEW, place.x + _BLIND_VIEW)
        if way := planner.goals.locks.way_to_push(place):
            return planner.impose(self.repertoire.runs[way], place)
        is_trusted = self._trust.favours_prior(self.body.physics.top_speed)
        if self._priors_move and is_trusted and self._is_at_front(place):
            return planner.impose(self._priors_move, place)
        steps_left = (self._experience.clock or MAX_EPISODE_STEPS) - player.steps
        choice = planner.choose(place, is_ending=steps_left < _LAST_STEPS)
        return choice if choice.value else planner.impose(self.repertoire.improvising, place)

    def _is_at_front(self, place: Place) -> bool:
        goals = self.planner.goals
        is_advancing = goals.stalled_steps < _STALL and goals.finish_x == np.inf
        return is_advancing and place.x > goals.front - _FRONT

    def _begin_episode(self) -> None:
        player = self.player
        player.reset()
        if self.trials.is_done:
            for _ in range(player.tracker.delay + 1):
                player.step(())
            for _ in range(_DEAF_STEPS):
                if not player.place.x:
                    player.step(("RIGHT",))
        else:
            self.trials.play()
            learn_from_trials(
                self.body, player, self.trials.jumps, player.steps - LONGEST_DYING * player.is_over
            )
            self._refit()
        self.planner.goals.begin_episode()
        self.planner.drop_plan()
        self._timing.begin_episode()

    def _refit(self) -> None:
        self.repertoire.fit()
        self.planner.set_moves(self.repertoire.moves, self.body.physics)
        self.planner.novelty.appeals[:] = self.repertoire.appeals()
        self.player.tracker.gravity = self.body.physics.gravity

    def _play(self, choice: Choice) -> Place:
        """Returns where he is then taken to be."""
        player, repertoire, first = self.player, self.repertoire, self.player.steps
        is_improvised = choice.move == repertoire.improvising
        move = (
            improvise(player.pad.others, self._rng)
            if is_improvised
            else repertoire.moves[choice.move]
        )
        if choice.move == WATCH:
            player.platforms.watch_near(choice.start.x)
        player.play(move, choice.forecast.steps)
        place, has_found = player.place, False
        front, was_at_front = self.planner.goals.front, self._is_at_front(choice.start)
        if not player.is_over:
            if player.platforms.is_watched(place.x):
                player.terrain.tread(place.x, place.y)
            has_found = self.planner.visit([step.place for step in player.trail[first:]]) > 1
        if was_at_front:
            gained = max(place.x, front) - max(choice.start.x, front)
            gained += self.body.head_start(place.speed) - self.body.head_start(choice.start.speed)
            self._trust.note(choice.move == self._priors_move, gained, player.steps - first)
        if choice.is_trial:
            repertoire.note_trial(choice.move, has_found)
            self.planner.novelty.appeals[:] = repertoire.appeals()
        if is_improvised and has_found and (index := repertoire.invent(move)) is not None:
            choice, is_improvised = choice._replace(move=index), False
            self._refit()
        self._experience.add(Played(choice, move, first, player.steps, not is_improvised))
        is_guessed = player.tracker.hero and not place.is_seen and move.is_foreseen
        return place._replace(y=choice.forecast.y) if is_guessed else place

    def _wait(self, place: Place, steps: int) -> Place:
        player, first = self.player, self.player.steps
        brakes = self.body.physics.accelerations[0].max()
        for _ in range(steps):
            speed = player.place.speed
            player.step((("RIGHT", "LEFT")[speed > 0],) if abs(speed) > brakes else ())
        choice, move = self.planner.impose(WAIT, place), self.repertoire.moves[WAIT]
        self._experience.add(Played(choice, move, first, player.steps, is_repeatable=False))
        return player.place
