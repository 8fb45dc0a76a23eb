"""Whole episodes by a policy that does not learn, beside the training that is going on."""

from collections.abc import Callable, Sequence
from typing import Any

from sonic_agents import registry
from sonic_agents.agent import Actor, Stateful
from sonic_agents.config.env import EnvParams
from sonic_agents.envs.pool import Episode
from sonic_agents.envs.wrappers import wrap
from sonic_agents.games.catalog import Level
from sonic_agents.loops.agent_factory import make_frozen
from sonic_agents.loops.episode import play_episode
from sonic_agents.machine.seeding import keeping_random_state, seed_globals
from sonic_agents.machine.threads import threads
from sonic_agents.runs.run import Run


def play_episodes(
    actor: Actor,
    levels: Sequence[Level],
    params: EnvParams,
    seed: int,
    on_step: Callable[[Any], None] = lambda _: None,
) -> list[Episode]:
    """One episode on each of `levels`, in order. `on_step` is given the game."""
    from sonic_agents.envs.contest import ContestEnv  # An agent's image has no emulator.

    game = ContestEnv(levels[0], params.max_episode_steps, hosted=True)
    episodes = []
    with wrap(game, params) as env:
        for index, level in enumerate(levels):
            first_seed, options = None if index else seed, {"level": level}
            played = play_episode(actor, env, first_seed, 0, lambda _: on_step(game), options)
            episodes.append(Episode(level, played.score, played.length))
    return episodes


def score_held_out(run: Run, agent: Stateful, actor: Actor | None = None) -> None:
    """A frozen copy of the agent plays, or else `actor`. Training goes on as if neither had."""
    config, spec = run.config, registry.find_agent(run.agent)
    seed, levels = config.train_params.seed, run.eval_levels * config.log.eval_episodes
    with keeping_random_state(), threads(1):
        actor = actor or make_frozen(spec, config, agent.get_state(), seed)
        seed_globals(seed)
        episodes = play_episodes(
            actor, levels, config.env_params, seed, lambda _: run.stop_request.check()
        )
    run.log_evaluation(episodes)
