"""The default training: one environment, and an agent that observes each step."""

import copy
import reprlib
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import gymnasium as gym

from sonic_agents.agent import AgentSpec, Figures, Groups, Transition
from sonic_agents.config.learner import LearnerParams
from sonic_agents.envs.pads import choice_number
from sonic_agents.envs.pool import EnvPool
from sonic_agents.envs.wrappers import Reset, Step
from sonic_agents.errors import UserError
from sonic_agents.loops.agent_factory import make_agent, observer_of
from sonic_agents.loops.episode import play_episode
from sonic_agents.loops.training import run_trainer
from sonic_agents.machine.threads import threads, usable_cores
from sonic_agents.runs.run import Run

BEST_OF_EPISODES = 10  # One episode's score says little.


class _RunEnv(gym.Env):
    """A pool of one as a plain environment that counts its steps, and stops at the run's last."""

    def __init__(self, pool: EnvPool, run: Run) -> None:
        self._pool, self._run = pool, run
        self._observation = pool.reset(run.seed)[0]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Reset:
        return self._observation, {}  # The pool has begun the next episode already.

    def step(self, action: Any) -> Step:
        step = self._pool.step([choice_number(action, self._pool.spaces.actions)])
        self._run.advance(int(step.steps[0]), step.episodes)
        self._observation = step.observations[0]
        reached = step.final_observations.get(0, self._observation)
        truncated = step.truncated[0] or not self._run.steps_left
        return reached, step.rewards[0], step.terminated[0], truncated, {}


class Trainee:
    """Hands an agent its transitions, and keeps the last value of each figure that it returns."""

    def __init__(self, spec: AgentSpec, run: Run) -> None:
        params = run.config.train_params
        assert isinstance(params, LearnerParams)
        self.agent = make_agent(spec, run.config, run.seed, run.steps, usable_cores(params.threads))
        if not (observe := observer_of(self.agent)):
            raise UserError(f"{type(self.agent).__name__} cannot be trained: it has no `observe`.")
        self._observe = observe
        self._run, self._figures = run, dict[str, float]()

    def observe(self, transition: Transition) -> None:
        if (figures := self._observe(transition)) is None:
            return
        try:
            self._figures.update({str(name): float(value) for name, value in figures.items()})
        except (AttributeError, TypeError, ValueError):
            raise UserError(
                "observe should return None, or numbers by name as in {'loss': 0.3}, but it "
                f"returned {reprlib.repr(figures)}."
            ) from None

    def end_update(self) -> Figures:
        """With no held-out levels, the best checkpoint is that of the best recent episodes."""
        run = self._run
        scores = run.logs.recent_scores[-BEST_OF_EPISODES:]
        ready = len(scores) == BEST_OF_EPISODES or (scores and not run.steps_left)
        # Or a lucky score in the warm-up would make an untrained agent the run's best.
        warm_up = getattr(run.config.train_params, "learning_starts", 0)
        has_begun = run.steps > warm_up * run.config.env_params.action_repeat
        if ready and has_begun and not run.eval_levels:
            run.offer_best(fmean(scores))
        return self._figures

    def get_state(self) -> Groups:
        """A commit is saved later, so it must not share arrays with an agent that goes on."""
        return copy.deepcopy(self.agent.get_state())

    def set_state(self, groups: Groups) -> None:
        self.agent.set_state(groups)


@dataclass
class EpisodeTrainer:
    state: Trainee
    env: gym.Env

    def update(self) -> Figures:
        play_episode(self.state.agent, self.env, observe=self.state.observe)
        return self.state.end_update()


def train_by_episodes(spec: AgentSpec, run: Run) -> None:
    trainee = Trainee(spec, run)
    with EnvPool(run.levels, run.config.env_params, 1) as pool, threads(1):
        run_trainer(run, EpisodeTrainer(trainee, _RunEnv(pool, run)), pool.exploration)
