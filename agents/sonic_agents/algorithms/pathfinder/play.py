"""Pathfinder on one unseen level."""

import importlib.util
import logging
from collections.abc import Sequence
from pathlib import Path

import gymnasium as gym

from sonic_agents.agent import AgentSpec
from sonic_agents.algorithms.pathfinder.agent import Pathfinder
from sonic_agents.algorithms.pathfinder.config import (
    SKILL_AGENTS,
    PathfinderConfig,
    has_skills,
    read_pads,
)
from sonic_agents.contest.contestant import ContestantEnv
from sonic_agents.errors import UserError
from sonic_agents.evaluation.maps import MAP_FILE
from sonic_agents.runs.checkpoints import read_description

logger = logging.getLogger(__name__)


def play(env: gym.Env, config: PathfinderConfig, checkpoints: Sequence[Path]) -> None:
    params, prior, skills = config.train_params, None, None
    shape = env.observation_space.shape or ()
    if len(shape) != 3 or shape[2] != 3 or min(shape[:2]) < 64:
        raise UserError(f"pathfinder needs the game's own colour pictures, but these are {shape}.")
    if checkpoints and has_skills(checkpoints[0]):
        from sonic_agents.algorithms.pathfinder.skill_moves import (
            Skills,  # Only a checkpoint needs torch.
        )

        skills = Skills(checkpoints[0], env, params.cnn)
    elif checkpoints:
        from sonic_agents.algorithms.pathfinder.prior import Prior

        first_buttons = [read_pads(move.pads)[0] for move in params.moves.values()]
        prior = Prior(checkpoints[0], env, first_buttons, params.cnn)
    agent = Pathfinder(env, params, prior, skills)
    try:
        while True:
            agent.play_episode()
            if params.frozen:
                agent.forget()
    finally:
        if isinstance(env, ContestantEnv):
            env.attachments[MAP_FILE] = agent.drawing().model_dump_json()


def check(config: PathfinderConfig) -> None:
    if (count := len(config.train_params.checkpoints)) > 1:
        raise UserError(f"pathfinder takes one checkpoint as its prior, not {count}.")
    if count and not importlib.util.find_spec("torch"):
        raise UserError("A prior needs torch, which is not installed. Give --checkpoint none.")
    for path in config.train_params.checkpoints:
        from sonic_agents.algorithms.pathfinder.policy_view import policy_config

        policy_config(SKILL_AGENTS[0] if has_skills(path) else "ppo", path, config.train_params.cnn)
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
