"""Work done in the test's own process, since each new one takes seconds to import torch.

Arguments and results still cross as JSON, as they do between processes.
"""

import json
import os
from pathlib import Path

import numpy as np

from sonic_agents.evaluation.trial import Trial
from sonic_agents.workers import emulator, pool, tasks


def as_sent(value):
    return json.loads(json.dumps(value))


class InlinePool(pool.Pool):
    def run(self, batch):
        self.while_waiting()
        results = [tasks.execute(t.name, as_sent(t.arguments), t.payload.data) for t in batch]
        return [pool.checked(r._replace(values=as_sent(r.values))) for r in results]

    def close(self):
        emulator.close_game()


class InlineJob:
    """A trial that is over by the time that the evaluator first looks."""

    is_late = False

    def __init__(self, agent, config, level, seconds, folder):
        self.level, self.seed = level, config.train_params.seed
        self.device = config.train_params.device
        steps = np.zeros(1, np.int64)
        trial = Trial(steps, agent, as_sent(config.model_dump(mode="json")))
        trial.run(*as_sent([level, seconds, str(folder)]))
        self.steps = int(steps[0])
        always_readable = Path(os.devnull).open()  # noqa: SIM115
        self.fileno, self.close = always_readable.fileno, always_readable.close

    def end_if_exited(self):
        pass

    def finish(self, has_answered):
        assert has_answered
