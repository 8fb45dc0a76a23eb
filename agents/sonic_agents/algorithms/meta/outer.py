"""The outer loop: the weights that every task starts from, and Adam on the tasks' results."""

from collections.abc import Sequence

from sonic_agents.agent import Arrays, Groups
from sonic_agents.algorithms.meta import gradients
from sonic_agents.algorithms.meta.config import MetaConfig
from sonic_agents.games.catalog import Level
from sonic_agents.loops.rounds import TaskMaker
from sonic_agents.networks import state
from sonic_agents.networks.checks import clip_gradient
from sonic_agents.ppo.policy import make_policy
from sonic_agents.workers.tasks import Payload, Task


class MetaLearner:
    """It stays on the CPU: its one step an update is far less work than a task."""

    def __init__(self, config: MetaConfig, agent: str | None = None) -> None:
        self._config, self._agent, params = config, agent or config.algorithm, config.train_params
        self.policy = make_policy(params, config.env_params, params.seed)

    def tasks(self, levels: Sequence[Level], steps: int) -> list[Task]:
        """Those of the update that begins after so many steps."""
        maker, weights = (
            TaskMaker(self._agent, self._config, levels),
            state.get_weights(self.policy),
        )
        return maker.round("adapt", self._config.train_params.n_tasks, steps, Payload.of(weights))

    def step(self, results: Sequence[Arrays], progress: float = 0.0) -> None:
        """An Adam step on the mean meta-gradient, with `progress` of the run's steps taken."""
        params = self._config.train_params
        state.set_gradient(self.policy, gradients.mean(results))
        clip_gradient(self.policy)
        self.policy.optimizer.param_groups[0]["lr"] = params.lr_meta * params.lr_scale(progress)
        self.policy.optimizer.step()

    def get_state(self) -> Groups:
        return state.get_groups(self.policy, self.policy.optimizer)

    def set_state(self, groups: Groups) -> None:
        state.set_groups(self.policy, self.policy.optimizer, groups)
