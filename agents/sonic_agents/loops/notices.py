"""Telling the user that a run will not repeat, or that a run or a trial made no update."""

import hashlib
import logging
import sys

import numpy as np

from sonic_agents.agent import Stateful
from sonic_agents.config.learner import LearnerParams

logger = logging.getLogger(__name__)


class UpdateWatch:
    """Tells whether an agent has learnt by its state alone, so it needs no help from the agent."""

    def __init__(self, agent: Stateful, params: LearnerParams) -> None:
        self._agent, self._params = agent, params
        self._starts: set[bytes] = set()

    def note_start(self) -> None:
        """Call it whenever the agent has been given a state to start from."""
        self._starts.add(self._digest())

    def warn_if_unchanged(self, what: str) -> None:
        if self._digest() not in self._starts:
            return
        wait = getattr(self._params, "learning_starts", None)
        advice = f", or lower train_params.learning_starts from {wait}" if wait else ""
        logger.warning("This %s made no update to the agent. Give more --steps%s.", what, advice)

    def _digest(self) -> bytes:
        groups, digest = self._agent.get_state(), hashlib.sha256()
        for group in self._params.learnt_groups:
            for _, array in sorted(groups.get(group, {}).items()):
                digest.update(np.asarray(array).tobytes())
        return digest.digest()


def warn_if_unrepeatable(params: LearnerParams) -> None:
    if params.max_seconds:
        logger.warning(
            "With train_params.max_seconds, this run depends on the machine's speed, so the same "
            "seed will not repeat it."
        )
    elif (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        logger.info("A GPU's sums may vary, so only --device cpu is sure to repeat a seed's run.")
