"""Making an agent from its spec, and giving it a checkpoint."""

import importlib
from collections.abc import Callable

from sonic_agents.agent import AgentSpec, Figures, Groups, Player, Setup, Transition
from sonic_agents.config.network import NetworkParams
from sonic_agents.config.sections import Config
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.errors import UserError
from sonic_agents.machine.seeding import keeping_random_state, seed_globals


def make_agent(
    spec: AgentSpec, config: Config, seed: int, steps: int = 0, threads: int = 1
) -> Player:
    assert spec.make is not None
    if isinstance(config.train_params, NetworkParams):
        importlib.import_module("torch")  # Were `make` the first to, it would miss the seed.
    seed_globals(seed)
    agent = spec.make(config, Setup(*spaces_of(config.env_params), seed, steps, threads))
    has_state = spec.trains or config.train_params.checkpoints
    methods = ("reset", "act", *("get_state", "set_state") * bool(has_state))
    if missing := [name for name in methods if not callable(getattr(agent, name, None))]:
        raise UserError(f"{type(agent).__name__} is no agent: it lacks {', '.join(missing)}.")
    return agent


def observer_of(agent: Player) -> Callable[[Transition], Figures | None] | None:
    """None for an agent that only plays."""
    return getattr(agent, "observe", None)


def make_frozen(spec: AgentSpec, config: Config, groups: Groups, seed: int) -> Player:
    """An agent that plays by this state. It leaves the global random numbers as they were."""
    with keeping_random_state():
        agent = make_agent(spec, config.changed("train_params", frozen=True), seed)
    agent.set_state(groups)
    return agent
