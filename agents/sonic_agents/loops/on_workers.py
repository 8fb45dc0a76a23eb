"""The default training on workers: they play whole episodes, which the agent then observes.

Each episode is played by a copy of the agent as it was when the round began. So the result does
not depend on how many workers there are.
"""

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import gymnasium as gym
import numpy as np

from sonic_agents import registry
from sonic_agents.agent import AgentSpec, Arrays, Figures, Transition
from sonic_agents.config.learner import AgentParams
from sonic_agents.config.sections import Config
from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.pool import Episode
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.envs.wrappers import wrap
from sonic_agents.games.catalog import Level
from sonic_agents.loops.agent_factory import make_agent
from sonic_agents.loops.default_training import Trainee
from sonic_agents.loops.episode import Played, play_episode
from sonic_agents.loops.rounds import TaskMaker, open_workers
from sonic_agents.loops.training import run_trainer
from sonic_agents.machine.threads import threads
from sonic_agents.runs.checkpoints import flatten, unflatten
from sonic_agents.runs.run import Run
from sonic_agents.workers.emulator import Arguments, Output, on_emulator
from sonic_agents.workers.pool import Pool
from sonic_agents.workers.tasks import Payload, Result


@dataclass
class RoundTrainer:
    run: Run
    state: Trainee
    pool: Pool
    episodes: int  # In a round.
    exploration: Exploration

    def update(self) -> Figures:
        run, payload = self.run, Payload.of(flatten(self.state.get_state()))
        tasks = TaskMaker.of(run).round(
            "episode", self.episodes, run.steps, payload, steps=run.steps
        )
        for task, result in zip(tasks, self.pool.run(tasks), strict=True):
            self._observe(task.arguments["level"], result)
        return self.state.end_update()

    def _observe(self, level: Level, result: Result) -> None:
        config, played = self.run.config, Played(**result.values["played"])
        self.state.agent.reset()
        for step, position in zip(_transitions(result, config), played.positions, strict=True):
            frame = step.next_observation[..., -config.env_params.frame_shape[2] :]
            bonus = self.exploration.visit(str(level), position, frame)
            self.state.observe(step._replace(reward=step.reward + bonus))
        self.run.advance(played.length, [Episode(level, played.score, played.length)])


def train_on_workers(spec: AgentSpec, run: Run) -> None:
    params, trainee = run.config.train_params, Trainee(spec, run)
    assert isinstance(params, AgentParams)
    exploration = Exploration(run.config.env_params.bonuses)
    with open_workers(run, params.episodes_per_round) as pool, threads(1):
        trainer = RoundTrainer(run, trainee, pool, params.episodes_per_round, exploration)
        run_trainer(run, trainer, exploration)


def _play(game: gym.Env, config: Config, state: Arrays, arguments: Arguments) -> Output:
    spec, seed = registry.find_agent(arguments["agent"]), arguments["seed"]
    transitions: list[Transition] = []
    with threads(1):
        agent = make_agent(spec, config, seed, arguments["steps"])
        agent.set_state(unflatten(state))
        played = play_episode(agent, wrap(game, config.env_params), seed, 0, transitions.append)
    frames = np.stack(
        [transitions[0].observation, *(each.next_observation for each in transitions)]
    )
    values = {
        "played": played._replace(actions=[int(action) for action in played.actions])._asdict(),
        "rewards": [transition.reward for transition in transitions],
    }
    return values, {"frames": np.frombuffer(zlib.compress(frames.tobytes(), 1), np.uint8)}


def _transitions(result: Result, config: Config) -> Iterator[Transition]:
    played, shape = (
        Played(**result.values["played"]),
        spaces_of(config.env_params).observation_shape,
    )
    count = len(played.actions)
    packed = result.arrays["frames"].tobytes()
    unpacked = zlib.decompressobj().decompress(packed, (count + 1) * math.prod(shape))
    frames = np.frombuffer(bytearray(unpacked), np.uint8).reshape(count + 1, *shape)
    for t, (action, reward) in enumerate(
        zip(played.actions, result.values["rewards"], strict=True)
    ):
        is_last = t == count - 1
        ending = (is_last and played.terminated, is_last and not played.terminated)
        yield Transition(frames[t], action, reward, frames[t + 1], *ending)


play_for_learner = on_emulator(_play, uses_device=True)
