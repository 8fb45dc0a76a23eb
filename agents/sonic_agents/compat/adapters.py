"""Release 0.3's functions whose arguments have changed, on top of today's."""

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from sonic_agents.agent import Actor, Figures, Groups
from sonic_agents.api.checks import check_agent
from sonic_agents.config.learner import AdamStats
from sonic_agents.config.sections import LogParams
from sonic_agents.envs.exploration import Exploration
from sonic_agents.loops import choice, training
from sonic_agents.runs.dashboards import require_dashboards
from sonic_agents.runs.run import Run


class _TwoArguments:
    """An agent whose `set_state` also takes `adam_stats`, which the loops now apply themselves."""

    def __init__(self, agent: Any) -> None:
        self._agent = agent

    def get_state(self) -> Groups:
        return {name: group for name, group in self._agent.get_state().items() if name != "counts"}

    def set_state(self, groups: Groups) -> None:
        is_old = len(inspect.signature(self._agent.set_state).parameters) > 1
        self._agent.set_state(groups, *["all"] * is_old)


def train_until_done(
    run: Run,
    params: Any,
    update: Callable[[], Figures],
    agent: Any,
    actor: Actor,
    exploration: Exploration | None = None,
) -> None:
    training.train_until_done(run, update, _TwoArguments(agent), exploration, actor)


def start_from_best(
    agent: Any, checkpoints: Sequence[Path], adam_stats: AdamStats, take_turn: Callable[[], float]
) -> None:
    choice.start_from_best(_TwoArguments(agent), checkpoints, adam_stats, take_turn)


def play_from_best(
    agent: Any,
    checkpoints: Sequence[Path],
    params: Any,
    play_episode: Callable[[], float],
    play_in_turn: Callable[[], float] | None = None,
) -> None:
    choice.play_from_best(_TwoArguments(agent), checkpoints, params, play_episode, play_in_turn)


def _check_as(agent: str, training: bool = False) -> Callable[..., None]:
    return lambda config, copies=1: check_agent(agent, config, copies, training)


check_network, check_evolution, check_cerl = map(_check_as, ("actor-critic", "es", "rainbow"))
check_ppo, check_one_ppo, check_rainbow = (
    _check_as("ppo", True),
    _check_as("ppo"),
    _check_as("rainbow", True),
)


def require_tensorboard() -> None:
    require_dashboards(LogParams(tensorboard=True))
