"""What a worker does: take the current weights, play on for a rollout, and return its gradient."""

import gymnasium as gym
import numpy as np

from sonic_agents import registry
from sonic_agents.agent import Arrays, Transition
from sonic_agents.algorithms.a3c.config import A3CConfig
from sonic_agents.algorithms.a3c.learner import A3CAgent
from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.wrappers import SampleLevels, Tally, wrap
from sonic_agents.games.catalog import Level
from sonic_agents.loops.agent_factory import make_agent
from sonic_agents.machine.threads import threads
from sonic_agents.networks import state
from sonic_agents.workers.emulator import Arguments, Output, staying_on_emulator


class Worker:
    """Its episode outlasts a task. Between episodes, it takes the task's `level` and `seed`."""

    def __init__(self, game: gym.Env, config: A3CConfig, arguments: Arguments) -> None:
        on_cpu = config.changed("train_params", device="cpu")
        agent = make_agent(registry.find_agent(arguments["agent"]), on_cpu, arguments["seed"])
        assert isinstance(agent, A3CAgent)
        self._agent, self._level = agent, Level(*arguments["level"])
        named = SampleLevels(game, [self._level])  # The bonuses count by the level's name.
        self._env = Tally(wrap(named, config.env_params, Exploration(config.env_params.bonuses)))
        self._observation: np.ndarray | None = None

    def __call__(self, weights: Arrays, arguments: Arguments) -> Output:
        agent, env, steps_before = self._agent, self._env, self._env.steps
        if (observation := self._observation) is None:
            self._level = Level(*arguments["level"])
            observation, _ = env.reset(seed=arguments["seed"], options={"level": self._level})
        rollout: list[Transition] = []
        with threads(1):
            state.set_weights(agent, weights)
            while not (rollout and agent.is_whole(rollout)):
                action = agent.act(observation)
                reached, reward, *ending, _ = env.step(action)
                rollout.append(Transition(observation, action, float(reward), reached, *ending))
                observation = reached
            figures = agent.backward(rollout)
        self._observation = None if any(ending) else observation
        episodes = [(self._level, *env.episodes.pop())] if any(ending) else []
        report = {"steps": env.steps - steps_before, "episodes": episodes, "figures": figures}
        return report, state.get_gradient(agent)


rollout = staying_on_emulator(Worker)
