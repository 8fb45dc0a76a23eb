"""At test time, the choice of which checkpoint to go on from."""

import copy
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from sonic_agents.agent import Stateful
from sonic_agents.config.learner import AdamStats, LearnerParams
from sonic_agents.loops.notices import UpdateWatch
from sonic_agents.machine.threads import threads
from sonic_agents.runs.checkpoints import load_checkpoint, with_adam_stats

logger = logging.getLogger(__name__)


def start_from_best(
    agent: Stateful,
    checkpoints: Sequence[Path],
    adam_stats: AdamStats,
    take_turn: Callable[[], float],
    on_start: Callable[[], None] = lambda: None,
) -> None:
    """Load the checkpoint. Of several, each takes a turn, and the best keeps what it has learnt."""
    if not checkpoints:
        logger.info("No checkpoint: starting from scratch.")
        on_start()
    candidates = []
    for path in checkpoints:
        agent.set_state(with_adam_stats(load_checkpoint(path).groups, adam_stats))
        on_start()
        if len(checkpoints) > 1:
            candidates.append((take_turn(), path, copy.deepcopy(agent.get_state())))
    if candidates:
        score, path, trained = max(candidates, key=lambda candidate: candidate[0])
        logger.info("Going on from %s, which scored %.0f.", path, score)
        agent.set_state(trained)


def play_on_from_best(
    agent: Stateful,
    checkpoints: Sequence[Path],
    params: LearnerParams,
    take_turn: Callable[[], float],
    play_on: Callable[[], object],
) -> None:
    """Choose a checkpoint, and then call `play_on` until the budget's end stops it."""
    watch = UpdateWatch(agent, params)
    on_start = (lambda: None) if params.frozen else watch.note_start
    try:
        start_from_best(agent, checkpoints, params.adam_stats, take_turn, on_start)
        while True:
            play_on()
    except (Exception, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # The budget is spent.
        if not params.frozen:
            watch.warn_if_unchanged("trial")
        raise


def play_from_best(
    agent: Stateful,
    checkpoints: Sequence[Path],
    params: LearnerParams,
    play_episode: Callable[[], float],
    play_in_turn: Callable[[], float] | None = None,
) -> None:
    """All of `play` for an agent that goes an episode at a time. The budget's end stops it.

    Each function plays an episode and gives its score; the second, if any, before the choice.
    """

    def take_turn() -> float:
        return fmean((play_in_turn or play_episode)() for _ in range(params.weights_choose_eps))

    # Sums depend on the thread count, which must not differ between `evaluate` and `play`.
    with threads(params.threads or 1):
        play_on_from_best(agent, checkpoints, params, take_turn, play_episode)
