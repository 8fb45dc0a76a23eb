"""A search on several workers. Each has its own archive, and they share their best route."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sonic_agents.envs.pads import action_pads, pad_number
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Catalog, Level, child_environment
from sonic_agents.games.controls import controls_of_game
from sonic_agents.games.movies import Movie
from sonic_agents.machine.processes import Child
from sonic_agents.solve.explorer import Found
from sonic_agents.solve.rewinder import pads_of

PROCESS_MIB = 100  # What a process takes before it has stored anything.
MIN_WORKER_MIB = PROCESS_MIB + 20
_ROUND_ACTIONS = 1000  # Counted and not timed, so that a seed gives one route on any machine.


class Solution(NamedTuple):
    """The best that a search has found so far."""

    movie: Movie
    score: float
    is_finished: bool
    cells: int


def most_workers(memory_mib: int) -> int:
    return (memory_mib - PROCESS_MIB) // MIN_WORKER_MIB


class Solver:
    """`memory_mib` is for this process and its workers together. Close it after use."""

    def __init__(self, level: Level, workers: int, memory_mib: int) -> None:
        if workers > most_workers(memory_mib):
            raise UserError(
                f"{memory_mib:,} MiB is too little for {workers} worker{'s' * (workers > 1)}. "
                f"Give --memory {PROCESS_MIB + workers * MIN_WORKER_MIB} or more."
            )
        max_bytes = ((memory_mib - PROCESS_MIB) // workers - PROCESS_MIB) << 20
        arguments = {"level": level, "max_bytes": max_bytes}
        factory = "sonic_agents.solve.explorer:Worker"
        self._workers = [
            Child(factory, arguments, 1, child_environment(), "A search worker")
            for _ in range(workers)
        ]

    def solutions(
        self,
        level: Level,
        actions: Sequence[Sequence[str]],
        seed: int,
        spare_actions: Sequence[Sequence[str]] = (),
    ) -> Iterator[Solution]:
        """The best route after each round of search, until one finishes the level.

        `spare_actions` are tried only while the search is stuck.
        """
        game = Catalog().game(level.game)
        held = action_pads([*actions, *spare_actions], game.console.buttons, controls_of_game(game))
        pads = [pad_number(pad, len(pad)) for pad in held]
        for number, worker in enumerate(self._workers):
            worker.call("begin", level, pads[: len(actions)], pads[len(actions) :], [seed, number])
        best = Found(False, -math.inf, b"")
        while not best.is_finished:
            for worker in self._workers:
                worker.send("search", best.to_json(), _ROUND_ACTIONS)
            replies = [worker.receive() for worker in self._workers]
            best = max(best, *(Found.from_json(found) for found, _ in replies))
            movie = Movie(level, pads_of(best.route, pads))
            yield Solution(movie, best.score, best.is_finished, sum(cells for _, cells in replies))

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
