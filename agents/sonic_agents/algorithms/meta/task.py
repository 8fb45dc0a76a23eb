"""The meta-learners' task, as a worker runs it."""

from sonic_agents.algorithms.meta.inner import adapt_on
from sonic_agents.workers.emulator import on_emulator

adapt = on_emulator(
    lambda game, config, weights, task: adapt_on(game, config, weights, task["seed"]),
    uses_device=True,
)
