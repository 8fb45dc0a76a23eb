"""The training loop of every agent: update, log, score and save until the steps are spent."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from sonic_agents import registry
from sonic_agents.agent import Actor, Figures, Groups, Stateful, Trainer
from sonic_agents.config.learner import LearnerParams
from sonic_agents.envs.exploration import Exploration
from sonic_agents.errors import UserError
from sonic_agents.loops.held_out import score_held_out
from sonic_agents.loops.notices import UpdateWatch, warn_if_unrepeatable
from sonic_agents.runs.checkpoints import flatten, with_adam_stats
from sonic_agents.runs.run import Run


class _Parts(NamedTuple):
    state: Stateful
    update: Callable[[], Figures]


def train_until_done(
    run: Run,
    update: Callable[[], Figures],
    agent: Stateful,
    exploration: Exploration | None = None,
    actor: Actor | None = None,
) -> None:
    """`run_trainer`, for an update that is one function."""
    run_trainer(run, _Parts(agent, update), exploration, actor)


def run_trainer(
    run: Run, trainer: Trainer, exploration: Exploration | None = None, actor: Actor | None = None
) -> None:
    """Start from the run's checkpoint, if any. However it ends, the last whole update is saved.

    Args:
        exploration: the bonuses, whose counts a checkpoint holds beside the trainer's state.
        actor: plays the held-out levels, for an agent whose spec has no `make`.
    """
    agent = trainer.state
    params, exploration = run.config.train_params, exploration or Exploration({})
    assert isinstance(params, LearnerParams)
    if run.eval_levels and not (actor or registry.find_agent(run.agent).make):
        raise UserError(
            f"To be scored on held-out levels, the AgentSpec of {run.agent} needs `make`."
        )
    if run.resumed:
        agent.set_state(run.resumed.groups)
        exploration.set_state(run.resumed.group("counts"))
    elif run.initial:
        agent.set_state(with_adam_stats(run.initial.groups, params.adam_stats))

    def commit() -> None:
        run.commit({**_checked_state(agent), "counts": exploration.get_state()})

    commit()
    watch, is_later_part = UpdateWatch(agent, params), run.steps > 0
    if run.steps_left:
        warn_if_unrepeatable(params)
        watch.note_start()
    try:
        run.start_clock()
        for count in itertools.count(1):
            if run.steps_left:
                figures = trainer.update()
                if count % params.log_interval == 0 or not run.steps_left:
                    run.log_progress(figures)
                commit()
            if scored := run.evaluation_due:
                score_held_out(run, agent, actor)
                commit()
            if not run.steps_left:
                watch.warn_if_unchanged("part of the run" if is_later_part else "run")
                return
            due = params.save_interval and count % params.save_interval == 0
            if due or scored or run.is_at_best:
                run.save()
    finally:
        run.save()


def _checked_state(agent: Stateful) -> Groups:
    groups: Any = agent.get_state()
    if not (
        isinstance(groups, Mapping)
        and "weights" in groups
        and all(isinstance(group, Mapping) and "/" not in name for name, group in groups.items())
        and all(_is_numeric(array) for array in flatten(groups).values())
    ):
        raise UserError(
            "get_state should return groups of NumPy arrays of numbers, as in {'weights': "
            "{'table': array}}. For a torch network, use sonic_agents.networks.state.get_groups."
        )
    if "counts" in groups:
        raise UserError("get_state: the group `counts` is the exploration bonuses'. Rename yours.")
    return groups


def _is_numeric(array: object) -> bool:
    return isinstance(array, np.ndarray | np.generic) and array.dtype.kind in "biuf"
