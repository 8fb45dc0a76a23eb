"""Pathfinder on one unseen level."""

import importlib.util
import logging
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import gymnasium as gym

from sonic_agents.agent import AgentSpec
from sonic_agents.algorithms.pathfinder.config import SKILL_AGENTS, PathfinderConfig
from sonic_agents.algorithms.pathfinder.review import Review
from sonic_agents.contest.contestant import ContestantEnv
from sonic_agents.errors import UserError
from sonic_agents.evaluation.maps import MAP_FILE
from sonic_agents.runs.checkpoints import read_description

logger = logging.getLogger(__name__)

_SEED_GAP = 2**32  # So that the later maps of one seed do not repeat those of the next.


def play(env: gym.Env, config: PathfinderConfig, checkpoints: Sequence[Path]) -> None:
    # Numba is slow to import, and every command loads this module.
    from sonic_agents.algorithms.pathfinder.agent import Pathfinder
    from sonic_agents.algorithms.pathfinder.given import given_moves

    params, shape = config.train_params, env.observation_space.shape or ()
    if len(shape) != 3 or shape[2] != 3 or min(shape[:2]) < 64:
        raise UserError(f"pathfinder needs the game's own colour pictures, but these are {shape}.")
    given = given_moves(env, params, checkpoints)
    agent, review = Pathfinder(env, params, given), Review(params.review_steps)
    try:
        for episode in count(1):
            agent.play_episode()
            if not params.frozen:
                if not review.gives_up_after(agent.player.score, agent.player.steps):
                    continue
                logger.info("Its map has stopped paying, so pathfinder starts afresh.")
            seed = params.seed * _SEED_GAP + episode
            agent = Pathfinder(env, params.model_copy(update={"seed": seed}), given, agent.chart)
    finally:
        if isinstance(env, ContestantEnv):
            env.attachments[MAP_FILE] = agent.chart.drawing().model_dump_json()


def check(config: PathfinderConfig) -> None:
    params = config.train_params
    if (number := len(params.checkpoints)) > 1:
        raise UserError(f"pathfinder takes one checkpoint as its prior, not {number}.")
    if not number:
        return
    (path,) = params.checkpoints
    if not (use := params.use_of(path)):
        return
    if not importlib.util.find_spec("torch"):
        raise UserError("A prior needs torch, which is not installed. Give --checkpoint none.")
    from sonic_agents.algorithms.pathfinder.policy_view import policy_config

    policy_config(SKILL_AGENTS[0] if use == "skills" else "ppo", path, params.cnn)
    if names := read_description(path).settings["env_params"].get("wrappers"):
        logger.warning(
            "%s was trained with %s, which a prior does not use. It is of no help if that "
            "changed the frames or the actions.",
            *(path, " and ".join(names)),
        )


SPEC = AgentSpec(
    config=PathfinderConfig,
    play=play,
    check=check,
    prior=("ppo", *SKILL_AGENTS),
    episodes_to_show=60,
    kind="planner",
)
