"""The package's agents by name. Only the agent in use is imported."""

from typing import get_args

from sonic_agents.agent import AgentSpec, Kind
from sonic_agents.config.sections import Config, OwnConfig
from sonic_agents.errors import UserError, suggestion
from sonic_agents.machine import imports

SPECS: dict[str, str | AgentSpec] = {
    "pathfinder": "sonic_agents.algorithms.pathfinder.play:SPEC",
    "ppo": "sonic_agents.ppo.agent:SPEC",
    "imitation": "sonic_agents.algorithms.imitation.agent:SPEC",
    "alphazero": "sonic_agents.algorithms.alphazero.agent:SPEC",
    "rainbow": "sonic_agents.algorithms.rainbow.agent:SPEC",
    "actor-critic": "sonic_agents.algorithms.actor_critic.agent:SPEC",
    "maml": "sonic_agents.algorithms.meta.agent:MAML",
    "reptile": "sonic_agents.algorithms.meta.agent:REPTILE",
    "es": "sonic_agents.algorithms.evolution.agent:ES",
    "ars": "sonic_agents.algorithms.evolution.agent:ARS",
    "ga": "sonic_agents.algorithms.evolution.agent:GA",
    "random-search": "sonic_agents.algorithms.evolution.agent:RANDOM_SEARCH",
    "ns-es": "sonic_agents.algorithms.evolution.agent:NS_ES",
    "nsr-es": "sonic_agents.algorithms.evolution.agent:NSR_ES",
    "cerl": "sonic_agents.algorithms.evolution.cerl.agent:SPEC",
    "reward-evolution": "sonic_agents.algorithms.evolution.rewards.agent:SPEC",
    "a3c": "sonic_agents.algorithms.a3c.agent:SPEC",
    "diayn": "sonic_agents.algorithms.skills.agent:DIAYN",
    "dads": "sonic_agents.algorithms.skills.agent:DADS",
    "dreamer": "sonic_agents.algorithms.world_models.dreamer.agent:SPEC",
    "mb-mpo": "sonic_agents.algorithms.world_models.mb_mpo.agent:SPEC",
    "jerk": "sonic_agents.algorithms.scripted.jerk:SPEC",
    "simple": "sonic_agents.algorithms.scripted.buttons:SIMPLE",
    "random": "sonic_agents.algorithms.scripted.buttons:RANDOM",
}
_TITLES = {"alphazero": "AlphaZero", "diayn": "DIAYN"}  # Where `title_of` would spell it wrongly.


def title_of(name: str) -> str:
    """An agent's name as a paper writes it. Short words are abbreviations."""
    if name not in SPECS:
        return name
    is_abbreviation = all(len(word) <= 4 for word in name.split("-"))
    return _TITLES.get(name, name.upper() if is_abbreviation else name.capitalize())


def find_agent(name: str) -> AgentSpec:
    """One of ours, or a user's own `module:SPEC` or `module:play`, which this imports."""
    if not isinstance(name, str):
        raise UserError("Give an agent by its name, such as 'ppo' or 'my_module:SPEC'.")
    if name not in SPECS and not imports.is_reference(name):
        hint = f"{suggestion(name, SPECS)} For your own, write my_module:SPEC or my_module:play."
        raise UserError(f"There is no agent called {name}. {hint}")
    entry = SPECS.get(name, name)
    found = imports.load(entry, "function or AgentSpec") if isinstance(entry, str) else entry
    if isinstance(found, AgentSpec):
        if not (found.make or found.play):
            raise UserError(f"{name} cannot play: give its AgentSpec a `make` or a `play`.")
        if not (isinstance(found.config, type) and issubclass(found.config, Config)):
            raise UserError(f"The config of {name} should be a subclass of AgentConfig.")
        if found.kind not in (None, *get_args(Kind)):
            raise UserError(f"The kind of {name} should be one of {', '.join(get_args(Kind))}.")
        if found.kind == "learner" and not (found.make or found.train):
            raise UserError(f"{name} is a learner, so give its AgentSpec a `make` or a `train`.")
        return found
    if isinstance(found, type) or not callable(found):
        raise UserError(
            f"{name} is neither an AgentSpec nor a `play` function. For an agent's class, write "
            "SPEC = AgentSpec(make=MyAgent), and name that."
        )
    return AgentSpec(config=OwnConfig, play=found, kind="scripted")


def family_of(name: str) -> str:
    return find_agent(name).family or name.replace(".py:", ":")
