"""The table of agents. Entries are `module:name` strings, so only the agent in use is imported."""

import importlib
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

from sonic_agents.errors import UserError, suggestion


class Agent(NamedTuple):
    play: str  # play(env, config, checkpoints)
    config: str = "sonic_agents.runs.config:Config"
    train: str | None = None  # train(config, run). Scripted agents have none.
    check: str | None = None  # check(config, copies), which refuses what this machine cannot run.
    check_training: str | None = None  # The same of train_params, for what only training needs.
    builds_on: str | None = None  # Whose presets lie under its own, and whose checkpoints it reads.
    prior: str | None = None  # For an agent that does not train: whose checkpoints it can consult.
    # To show its best, `record` plays this many episodes. With more than one, it learns in them.
    episodes_to_show: int = 1


_CHECK_POOL = "sonic_agents.workers.pool:check_back_end"


def _meta(config: str) -> Agent:
    return Agent(
        play="sonic_agents.ppo.play:play",
        config=f"sonic_agents.meta.config:{config}",
        train="sonic_agents.meta.train:train",
        check="sonic_agents.ppo.limits:check_one",
        check_training=_CHECK_POOL,
        builds_on="ppo",
    )


def _search(config: str) -> Agent:
    return Agent(
        play="sonic_agents.evolution.play:play",
        config=f"sonic_agents.evolution.config:{config}",
        train="sonic_agents.evolution.train:train",
        check="sonic_agents.evolution.limits:check",
        check_training=_CHECK_POOL,
        builds_on="evolution",
    )


AGENTS = {
    "ppo": Agent(
        play="sonic_agents.ppo.play:play",
        config="sonic_agents.ppo.config:PPOConfig",
        train="sonic_agents.ppo.train:train",
        check="sonic_agents.ppo.limits:check",
    ),
    "rainbow": Agent(
        play="sonic_agents.rainbow.play:play",
        config="sonic_agents.rainbow.config:RainbowConfig",
        train="sonic_agents.rainbow.train:train",
        check="sonic_agents.rainbow.limits:check",
    ),
    "actor-critic": Agent(
        play="sonic_agents.actor_critic.agent:play",
        config="sonic_agents.actor_critic.config:ActorCriticConfig",
        train="sonic_agents.actor_critic.train:train",
        check="sonic_agents.networks.limits:check",
    ),
    "maml": _meta("MamlConfig"),
    "reptile": _meta("ReptileConfig"),
    "es": _search("EsConfig"),
    "ars": _search("ArsConfig"),
    "ga": _search("GaConfig"),
    "random-search": _search("RandomSearchConfig"),
    "ns-es": _search("NsEsConfig"),
    "nsr-es": _search("NsrEsConfig"),
    "cerl": Agent(
        play="sonic_agents.rainbow.play:play",
        config="sonic_agents.evolution.cerl.config:CerlConfig",
        train="sonic_agents.evolution.cerl.train:train",
        check="sonic_agents.evolution.cerl.limits:check",
        check_training=_CHECK_POOL,
        builds_on="rainbow",
    ),
    "reward-evolution": Agent(
        play="sonic_agents.evolution.rewards.play:play",
        config="sonic_agents.evolution.rewards.config:RewardConfig",
        train="sonic_agents.evolution.rewards.train:train",
        check="sonic_agents.ppo.limits:check_one",
        check_training=_CHECK_POOL,
        builds_on="ppo",
    ),
    "pathfinder": Agent(
        play="sonic_agents.pathfinder.play:play",
        config="sonic_agents.pathfinder.config:PathfinderConfig",
        check="sonic_agents.pathfinder.play:check",
        prior="ppo",
        episodes_to_show=60,
    ),
    "jerk": Agent("sonic_agents.scripted.jerk:play", "sonic_agents.scripted.config:JerkConfig"),
    "simple": Agent("sonic_agents.scripted.buttons:play_simple"),
    "random": Agent("sonic_agents.scripted.buttons:play_random"),
}


def find_agent(name: str) -> Agent:
    """One of ours, or a user's own as `module:function`."""
    if re.fullmatch(r"\w[\w.]*:\w+", name):
        return Agent(name.replace(".py:", ":"), "sonic_agents.runs.config:OwnConfig")
    if name not in AGENTS:
        hint = f"{suggestion(name, AGENTS)} For your own, write my_module:play."
        raise UserError(f"There is no agent called {name}. {hint}")
    return AGENTS[name]


def family_of(name: str) -> str:
    """Agents of one family share a network, and so their checkpoints."""
    return (AGENTS[name].builds_on if name in AGENTS else None) or name


def check(name: str, config: Any, copies: int = 1) -> None:
    """Refuse an agent that cannot be loaded, or a config whose `copies` cannot all run here."""
    agent = find_agent(name)
    load(agent.play)
    if agent.check:
        load(agent.check)(config, copies)


def load(reference: str) -> Any:
    """A user's module may also be in the working folder."""
    module, _, name = reference.partition(":")
    if not module.startswith("sonic_agents.") and (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)
    try:
        found = getattr(importlib.import_module(module), name, None)
    except ModuleNotFoundError as error:
        where = "installed, or in the working folder"
        raise UserError(
            f"{reference} needs the module {error.name}, which is not {where}."
        ) from None
    except SystemExit as leaving:
        raise UserError(
            f"The module {module} exited as it was imported, by sys.exit({leaving.code!r}). "
            'Put its script under `if __name__ == "__main__":`.'
        ) from None
    if not callable(found):
        raise UserError(f"The module {module} has no function {name}.")
    return found
