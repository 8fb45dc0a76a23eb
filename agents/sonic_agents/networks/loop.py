"""The training loop of every agent: update, log, score and save until the steps are spent."""

import itertools
from collections.abc import Callable, Mapping

import torch

from sonic_agents.envs.episodes import Actor, play_episodes
from sonic_agents.envs.exploration import Exploration
from sonic_agents.networks import device as hardware
from sonic_agents.networks.config import NetworkParams
from sonic_agents.networks.state import Stateful
from sonic_agents.runs.run import Run


def train_until_done(
    run: Run,
    params: NetworkParams,
    update: Callable[[], Mapping[str, float]],
    agent: Stateful,
    actor: Actor,
    exploration: Exploration | None = None,
) -> None:
    """Start from the run's checkpoint, if any. However it ends, the last whole update is saved.

    Args:
        update: takes steps, counts them with `run.advance`, learns, and returns figures to log.
        agent: holds all that a resume needs, but for the counts of `exploration`.
        actor: the policy as it stands, for the second list.
    """
    exploration = exploration or Exploration({})
    if run.resumed:
        agent.set_state(run.resumed.groups, "all")
        exploration.set_state(run.resumed.group("counts"))
    elif run.initial:
        agent.set_state(run.initial.groups, params.adam_stats)

    def commit() -> None:
        run.commit({**agent.get_state(), "counts": exploration.get_state()})

    commit()
    try:
        run.start_clock()
        for count in itertools.count(1):
            if run.steps_left:
                figures = update()
                if count % params.log_interval == 0 or not run.steps_left:
                    run.log_progress(figures)
                commit()
            if scored := run.evaluation_due:
                _score_second_list(actor, run)
                commit()
            if not run.steps_left:
                return
            due = params.save_interval and count % params.save_interval == 0
            if due or scored or run.is_at_best:
                run.save()
    finally:
        run.save()


def _score_second_list(actor: Actor, run: Run) -> None:
    """It leaves training's random numbers alone."""
    config = run.config
    device = hardware.choose_device(config.train_params.device)
    with torch.random.fork_rng([device] if device.type == "cuda" else []), hardware.threads(1):
        torch.manual_seed(config.train_params.seed)
        episodes = play_episodes(
            actor,
            run.eval_levels * config.log.eval_episodes,
            config.env_params,
            config.train_params.seed,
            lambda _: run.stop_request.check(),
        )
    run.log_evaluation(episodes)
