"""Pathfinder's episodes: choose the best move on the map, play it, and learn from where it led."""

from functools import cached_property, partial

import gymnasium as gym
import numpy as np

from sonic_agents.algorithms.pathfinder.blame import LONGEST_DYING
from sonic_agents.algorithms.pathfinder.chart import Chart
from sonic_agents.algorithms.pathfinder.config import PathfinderParams
from sonic_agents.algorithms.pathfinder.experience import Experience, Played
from sonic_agents.algorithms.pathfinder.gambles import Gambles
from sonic_agents.algorithms.pathfinder.given import Given
from sonic_agents.algorithms.pathfinder.lead import Lead
from sonic_agents.algorithms.pathfinder.lessons import learn_from_trials
from sonic_agents.algorithms.pathfinder.lookout import FALLING
from sonic_agents.algorithms.pathfinder.model.body import Body, believed
from sonic_agents.algorithms.pathfinder.model.forecast import IS_STOPPED, IS_UNKNOWN
from sonic_agents.algorithms.pathfinder.moves import WAIT, WATCH, Move, improvise
from sonic_agents.algorithms.pathfinder.plan.planner import Choice, Planner
from sonic_agents.algorithms.pathfinder.player import Player
from sonic_agents.algorithms.pathfinder.purse import Purse
from sonic_agents.algorithms.pathfinder.repertoire import Repertoire
from sonic_agents.algorithms.pathfinder.run_button import RunButton
from sonic_agents.algorithms.pathfinder.rush import Rush
from sonic_agents.algorithms.pathfinder.sight.tracker import Place
from sonic_agents.algorithms.pathfinder.steering import is_charging, steered
from sonic_agents.algorithms.pathfinder.timing import Timing
from sonic_agents.algorithms.pathfinder.trials import Trials
from sonic_agents.games.rules import MAX_EPISODE_STEPS

_LAST_STEPS = 250  # Of an episode, in which he goes as far to the right as he can.
_BLIND_VIEW = 200  # Pixels to each side, that are taken to be flat if he cannot be seen.
_PROGRESS = 64  # Pixels past the episode's farthest place, at which a trial has paid.
_SAFE = 0.8  # A gamble is made only where a run is at least so safe.
_LONG_FALL = 40  # Steps.
_DEAF_STEPS = 40  # For which a game may ignore the pad, once its title card has gone.


class Pathfinder:
    def __init__(
        self, env: gym.Env, params: PathfinderParams, given: Given, chart: Chart | None = None
    ) -> None:
        self._rng, self.chart = np.random.default_rng([params.seed, 2]), chart or Chart()
        self.player, self.bodies = Player(env, params, given.frames_needed), (Body(), Body())
        self.repertoire = Repertoire(self.bodies, given.moves)
        self.planner = Planner(self.player.terrain, params, self.repertoire.most)
        self.planner.novelty.is_run[list(self.repertoire.runs.values())] = True
        first = self.repertoire.improvising + 1
        self.planner.novelty.is_given[first + given.has_prior : first + len(given.moves)] = True
        self.trials = Trials(self.player, self._rng)
        self._gambles = Gambles(self.repertoire, self._rng)
        self._lead = Lead(first if given.has_prior else None, self.planner.goals, self.bodies[0])
        self._run_button = RunButton(self.player, self.planner, self.repertoire.runs)
        self._timing = Timing(params.timed_moves, params.timing_cycle, self._rng)
        self.purse = Purse(params.rush_stake)
        self.experience = Experience(
            self.player, self.bodies, self.planner, self._timing, params.memory
        )
        self._refit()

    def play_episode(self) -> None:
        player, is_rush = self.player, self.trials.is_done and self.purse.can_rush
        self._begin_episode()
        if is_rush:
            self._play_rush()
            self.purse.note_rush(player.score, player.steps, player.has_finished)
        else:
            self._begin_planning()
            fatal = self._play_planned()
            self._lead.end_episode(player.score, player.steps, fatal)
            self.purse.note_planned(player.score, player.steps, player.has_finished)

    @cached_property
    def _rush(self) -> Rush:
        """It is made at its first use, when the body has been measured."""
        return Rush(self.player, self.chart, self.bodies[0].physics.top_speed, self._rng)

    def _play_rush(self) -> None:
        player = self.player
        jump = ("jump",) if self.trials.jumps else tuple(player.pad.likeliest)
        with player.lookout.things.unjudged():  # No hurt is looked for.
            self._rush.play(jump)
            player.play(self.repertoire.moves[WAIT], 0)  # Until he is on the ground.
        if player.is_over:
            self.chart.note_end(player.score, None)
        else:
            self._begin_planning()
            self.planner.goals.retrace([step.place for step in player.trail])
            self._play_planned()
        self._rush.end_episode()

    def _begin_planning(self) -> None:
        for part in (self.planner, self._timing, self._gambles, self._lead):
            part.begin_episode()

    def _play_planned(self) -> Choice | None:
        """To the episode's end. Returns the move that killed him, if one did."""
        player, place = self.player, self.player.place
        while not player.is_over:
            self.chart.note_move(place)
            if trial := self._run_button.trial(place):
                place = self._try_to_run(place, trial)
                continue
            choice = self._choose(place)
            is_firm = player.terrain.is_firm(place.x, place.y)
            if is_firm and (steps := self._timing.wait_at(place.x, choice.forecast.x)):
                place = self._wait(place, steps)
            else:
                place = self._play(choice)
            if any(body.measure() for body in self.bodies):
                self._refit()
        fatal, death = self.experience.end_episode() or (None, None)
        self.chart.note_end(player.score, death)
        return fatal

    def _choose(self, place: Place) -> Choice:
        player, planner = self.player, self.planner
        if not player.tracker.hero:
            player.terrain.assume_flat(place.x - _BLIND_VIEW, place.x + _BLIND_VIEW)
        scene = player.lookout.scene()
        if self._is_falling:  # In a level that wraps, he could for ever.
            way = int(self._rng.choice((-1, 1)))
            return planner.impose(self.repertoire.runs[way], place, scene)
        if way := planner.goals.locks.way_to_push(place):
            return planner.impose(self.repertoire.runs[way], place, scene)
        if (move := self._lead.priors_move(place)) is not None:
            return planner.impose(move, place, scene)
        is_ending = (self.experience.clock or MAX_EPISODE_STEPS) - player.steps < _LAST_STEPS
        if not is_ending and (gamble := self._gamble(place)):
            return gamble
        choice = planner.choose(place, scene, is_ending)
        return choice if choice.value else planner.impose(self.repertoire.improvising, place, scene)

    def _gamble(self, place: Place) -> Choice | None:
        """Only where nothing is near that could make it fatal."""
        player = self.player
        move = self._gambles.draw(player.trail, self.planner.model.physics.top_speed)
        if (
            move is None
            or not player.lookout.scene().is_empty
            or player.terrain.is_near_pit(*place[:2])
        ):
            return None
        choice = self.planner.propose(move, place)
        is_safe = choice.forecast.safety > _SAFE and choice.forecast.ending != IS_UNKNOWN
        return choice._replace(is_trial=True) if is_safe else None

    def _begin_episode(self) -> None:
        player = self.player
        player.reset()
        self._is_falling = False
        if self.trials.is_done:
            for _ in range(player.tracker.delay + 1):
                player.step(())
            for _ in range(_DEAF_STEPS):
                if not player.place.x:
                    player.step(("RIGHT",))
        else:
            with player.lookout.things.unjudged():  # No hurt is looked for.
                self.trials.play()
            last = player.steps - LONGEST_DYING * player.is_over
            learn_from_trials(self.bodies, player, self.trials.jumps, last)
            self._refit()

    def _refit(self) -> None:
        self.repertoire.fit()
        physics = [body.physics for body in believed(self.bodies)]
        self.planner.set_moves(self.repertoire.by_medium, physics)
        self.planner.novelty.appeals[:] = self.repertoire.appeals()
        self.player.tracker.gravities = [each.gravity for each in physics]

    def _play(self, choice: Choice) -> Place:
        """Returns where he is then taken to be."""
        player, repertoire, first = self.player, self.repertoire, self.player.steps
        is_improvised = choice.move == repertoire.improvising
        move = repertoire.by_medium[choice.start.medium][choice.move]
        move = improvise(player.pad.others, self._rng) if is_improvised else move
        is_whole = self._perform(choice, move)
        place, has_found = player.place, False
        self._is_falling = player.steps - first > _LONG_FALL and place.fall > 2 * FALLING
        has_paid = place.x > self._lead.farthest + _PROGRESS
        self._lead.note_move(choice, place, player.steps - first)
        if not player.is_over:
            player.terrain.tread(place.x, place.y)
            has_found = self.planner.visit([step.place for step in player.trail[first:]]) > 1
        if choice.is_trial:
            repertoire.note_trial(choice.move, has_found or has_paid)
            self.planner.novelty.appeals[:] = repertoire.appeals()
        if is_improvised and has_found and (index := repertoire.invent(move)) is not None:
            choice, is_improvised = choice._replace(move=index), False
            self._refit()
        played = Played(choice, move, first, player.steps, is_whole and not is_improvised)
        self.experience.add(played)
        return played.end(player.trail) if player.tracker.hero else place

    def _perform(self, choice: Choice, move: Move) -> bool:
        """Returns whether it was played to its end."""
        player, model, aim = self.player, self.planner.model, choice.forecast
        if choice.move == WATCH:
            player.lookout.platforms.watch_near(choice.start.x)
        if not (move.is_foreseen and player.tracker.hero):
            return player.play(move, aim.steps)
        is_charge = choice.move in self.repertoire.runs.values() and aim.ending == IS_STOPPED
        goes_on = partial(is_charging, player, model, move.ways[0]) if is_charge else None
        return player.play(move, aim.steps, steered(player, model, move, aim), goes_on)

    def _try_to_run(self, place: Place, trial: Move) -> Place:
        player, first = self.player, self.player.steps
        choice = self.planner.impose(self.repertoire.improvising, place)
        player.play(trial, trial.steps)
        self.experience.add(Played(choice, trial, first, player.steps, is_repeatable=False))
        if self._run_button.judge(trial, first):
            for body in self.bodies:
                body.forget_runs()
        return player.place

    def _wait(self, place: Place, steps: int) -> Place:
        player, first = self.player, self.player.steps
        brakes = self.planner.model.bodies[place.medium].accelerations[0].max()
        for _ in range(steps):
            speed = player.place.speed
            player.step((("RIGHT", "LEFT")[speed > 0],) if abs(speed) > brakes else ())
        choice, move = self.planner.impose(WAIT, place), self.repertoire.moves[WAIT]
        self.experience.add(Played(choice, move, first, player.steps, is_repeatable=False))
        return player.place
