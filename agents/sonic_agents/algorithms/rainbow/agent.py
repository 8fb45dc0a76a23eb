"""Rainbow: the one place where acting, storing and learning are joined, and its two loops."""

from collections.abc import Sequence
from pathlib import Path

import gymnasium as gym
import numpy as np

from sonic_agents.agent import AgentSpec, Figures, Groups, MemoryNeeds, Setup, Transition
from sonic_agents.algorithms.rainbow.config import RainbowConfig
from sonic_agents.algorithms.rainbow.learner import QLearner, warn_if_too_short
from sonic_agents.algorithms.rainbow.replay import Replay, bytes_per_slot
from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.pool import EnvPool, PoolStep
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.envs.wrappers import wrap
from sonic_agents.loops.best_checkpoint import play_from_best
from sonic_agents.loops.episode import play_episode
from sonic_agents.loops.training import run_trainer
from sonic_agents.machine.threads import threads, usable_cores
from sonic_agents.runs.run import Run


class Rainbow:
    """A learner and the buffer that it fills. Each environment has a lane of that buffer.

    Attributes:
        is_learning: if False, it stores what it observes, and makes no update.
    """

    def __init__(self, learner: QLearner, replay: Replay | None) -> None:
        self.learner, self.replay, self.is_learning = learner, replay, True
        self._playing: set[int] = set()  # The lanes whose episodes have begun in the buffer.

    def reset(self) -> None:
        self._playing.clear()

    def act(self, observation: np.ndarray) -> int:
        return int(self.act_in_lanes(observation[None])[0])

    def observe(self, transition: Transition) -> None:
        self.store(0, transition)
        self.learn(1)

    def act_in_lanes(self, observations: np.ndarray) -> np.ndarray:
        for lane, observation in enumerate(observations):
            self._begin(lane, observation)
        return self.learner.choose(observations)

    def store(self, lane: int, step: Transition) -> None:
        self._begin(lane, step.observation)
        if self.replay:
            self.replay.add(lane, step.action, step.reward, step.next_observation, step.terminated)
        if step.terminated or step.truncated:
            self._playing.discard(lane)

    def learn(self, decisions: int) -> None:
        """Make the updates that fall due in so many decisions."""
        self.learner.advance(decisions, self.replay if self.is_learning else None)

    def get_state(self) -> Groups:
        return self.learner.get_state()

    def set_state(self, groups: Groups) -> None:
        self.learner.set_state(groups)

    def _begin(self, lane: int, observation: np.ndarray) -> None:
        if self.replay and lane not in self._playing:
            self.replay.begin(lane, observation)
            self._playing.add(lane)


def make(config: RainbowConfig, setup: Setup, lanes: int = 1) -> Rainbow:
    params, env = config.train_params, config.env_params
    learner = QLearner(params, env, setup.seed, setup.steps)
    return Rainbow(learner, None if params.frozen else Replay(params, env, lanes, setup.seed))


class Collector:
    """Steps a pool of emulators, which run while the agent learns."""

    def __init__(self, pool: EnvPool, config: RainbowConfig, seed: int, steps: int = 0) -> None:
        self.agent = make(config, Setup(*pool.spaces, seed, steps), pool.size)
        self.learner, self.replay = self.agent.learner, self.agent.replay
        self._pool, self._cores = pool, usable_cores(config.train_params.threads)
        self._observations = pool.reset(seed)

    def step(self) -> PoolStep:
        with threads(self._cores):
            actions = self.agent.act_in_lanes(self._observations)
            self._pool.send(actions)
            self.agent.learn(len(actions))
        step = self._pool.receive()
        for lane, seen in enumerate(self._observations):
            reached = step.final_observations.get(lane, step.observations[lane])
            ending = step.terminated[lane], step.truncated[lane]
            self.agent.store(
                lane, Transition(seen, actions[lane], step.rewards[lane], reached, *ending)
            )
        self._observations = step.observations
        return step


class RainbowTrainer:
    def __init__(self, config: RainbowConfig, run: Run, pool: EnvPool) -> None:
        self._run, self._round_steps = run, config.train_params.round_steps
        self._collector = Collector(pool, config, run.seed, run.steps)
        self.state = self._collector.agent

    def update(self) -> Figures:
        run = self._run
        goal = run.steps + min(self._round_steps, run.steps_left)
        while run.steps < goal:
            step = self._collector.step()
            run.advance(int(step.steps.sum()), step.episodes)
        return self.state.learner.statistics


def train(config: RainbowConfig, run: Run) -> None:
    params = config.train_params
    warn_if_too_short(params, params.max_steps, config.env_params.action_repeat)
    with EnvPool(run.levels, config.env_params, params.n_envs) as pool:
        run_trainer(run, RainbowTrainer(config, run, pool), pool.exploration)


def play(env: gym.Env, config: RainbowConfig, checkpoints: Sequence[Path]) -> None:
    params, settings = config.train_params, config.env_params
    env = wrap(env, settings, Exploration(settings.bonuses))
    agent = make(config, Setup(*spaces_of(settings), params.seed))

    def episode(is_learning: bool = True) -> float:
        agent.is_learning = is_learning
        return play_episode(agent, env, observe=agent.observe).score

    # The checkpoints only fill the buffer in their turns, or the last would have the most to go on.
    play_from_best(agent, checkpoints, params, episode, lambda: episode(is_learning=False))


def memory(config: RainbowConfig, training: bool) -> MemoryNeeds:
    params = config.train_params
    size = 0 if params.frozen else params.buffer_size * bytes_per_slot(config.env_params)
    return MemoryNeeds(params.n_envs if training else 1, 0, size, "buffer_size")


SPEC = AgentSpec(
    make, RainbowConfig, train=train, play=play, memory=memory, family="rainbow", kind="learner"
)
