"""Pathfinder on a toy, and small worlds drawn by hand."""

from contextlib import suppress

import numpy as np

from sonic_agents.algorithms.pathfinder.agent import Pathfinder
from sonic_agents.algorithms.pathfinder.given import given_moves
from sonic_agents.algorithms.pathfinder.model.arcs import LONGEST_MOVE
from sonic_agents.algorithms.pathfinder.model.body import FULL, Physics
from sonic_agents.algorithms.pathfinder.model.cells import CELL, FLOOR, SEEN, WALL
from sonic_agents.algorithms.pathfinder.model.terrain import Terrain
from sonic_agents.algorithms.pathfinder.moves import Move
from sonic_agents.algorithms.pathfinder.plan.planner import Planner
from sonic_agents.config.layers import Source
from sonic_agents.contest.contestant import BudgetSpent, ContestantEnv
from sonic_agents.contest.referee import Budget, Referee
from sonic_agents.runs.resolving import resolve

# He reaches 8 pixels a step at once. A jump rises 16 + 12 + 8 + 4 pixels, and lasts 9 steps.
_FALLS = np.minimum(-16.0 + 4 * np.arange(LONGEST_MOVE), 16)
PHYSICS = Physics(
    8.0, np.full((2, 3), 100.0), np.array([_FALLS] * 3), 4.0, 16.0, 24.0, 0.0, 0.0, 0.0
)
MOVES = [Move([()], steps, is_foreseen=True) for steps in (4, 40)]
MOVES += [Move([(way,)], 2, is_foreseen=True) for way in ("RIGHT", "LEFT")]
MOVES += [Move([(way, "jump")], 2, FULL, is_foreseen=True) for way in ("RIGHT", "LEFT")]
RIGHT, LEFT, JUMP, JUMP_LEFT = range(2, 6)
GROUND = 0, 0, 1024, 64


def params(**settings):
    return resolve("pathfinder", [Source("test", {"train_params": settings})]).train_params


def play(game, steps, seed=0, until=lambda scores: False, given=None, **settings):
    """The agent, and its episodes."""
    chosen, referee, episodes = (
        params(seed=seed, **settings),
        Referee(game, Budget(steps), seed),
        [],
    )
    referee.on_episode = episodes.append
    env = ContestantEnv(referee, getattr(game, "max_steps", 4500))
    agent = Pathfinder(env, chosen, given or given_moves(env, chosen))
    with suppress(BudgetSpent):
        while not until([episode.score for episode in episodes]):
            agent.play_episode()
    return agent, episodes


def drawn(*boxes, width=1024):
    """Terrain in view from y = -256 to 128, and solid in each (left, top, right, bottom)."""
    terrain = Terrain()
    records, columns = terrain.cells.records, slice(0, width // CELL)
    rows = np.arange(-256 // CELL, 128 // CELL)
    terrain.kinds[columns, rows], records["sightings"][columns, rows] = SEEN, 1
    for left, top, right, bottom in boxes:
        box = slice(left // CELL, right // CELL), np.arange(top // CELL, bottom // CELL)
        terrain.kinds[box], records["looks_solid"][box] = SEEN | FLOOR | WALL, True
    return terrain


def planner_of(*boxes, **settings):
    planner = Planner(drawn(*boxes), params(**settings), len(MOVES))
    planner.set_moves([MOVES] * 2, [PHYSICS] * 2)
    planner.novelty.appeals[:] = 0
    planner.goals.begin_episode()
    return planner
