"""Joint training: a pool of emulators fills one buffer, and steps while the learner updates."""

from sonic_agents.envs.pool import EnvPool, PoolStep
from sonic_agents.networks import device as hardware
from sonic_agents.networks.loop import train_until_done
from sonic_agents.rainbow.config import RainbowConfig
from sonic_agents.rainbow.learner import Learner, warn_if_too_short
from sonic_agents.rainbow.network import QActor
from sonic_agents.rainbow.replay import Replay
from sonic_agents.runs.run import Run


class Collector:
    """Joins a pool, a buffer and a learner."""

    def __init__(self, pool: EnvPool, config: RainbowConfig, seed: int, steps: int = 0) -> None:
        self.learner = Learner(config.train_params, config.env_params, seed, steps)
        self.replay = Replay(config.train_params, config.env_params, pool.size, seed)
        self._pool = pool
        self._cores = hardware.usable_cores(config.train_params.threads)
        self._observations = pool.reset(seed)
        for lane, observation in enumerate(self._observations):
            self.replay.begin(lane, observation)

    def step(self) -> PoolStep:
        with hardware.threads(self._cores):
            actions = self.learner.choose(self._observations)
            self._pool.send(actions)
            self.learner.advance(len(actions), self.replay)
        step = self._pool.receive()
        for lane, observation in enumerate(step.observations):
            reached = step.final_observations.get(lane, observation)
            self.replay.add(lane, actions[lane], step.rewards[lane], reached, step.terminated[lane])
            if lane in step.final_observations:
                self.replay.begin(lane, observation)
        self._observations = step.observations
        return step


def train(config: RainbowConfig, run: Run) -> None:
    params = config.train_params
    warn_if_too_short(params, run.steps_left, config.env_params.action_repeat)
    with EnvPool(run.levels, config.env_params, params.n_envs) as pool:
        collector = Collector(pool, config, run.seed, run.steps)
        learner = collector.learner

        def update() -> dict[str, float]:
            goal = run.steps + min(params.round_steps, run.steps_left)
            while run.steps < goal:
                step = collector.step()
                run.advance(int(step.steps.sum()), step.episodes)
            return learner.statistics

        actor = QActor(learner.online, params)
        train_until_done(run, params, update, learner, actor, pool.exploration)
