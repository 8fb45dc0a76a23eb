"""The names of earlier releases, which still import from where they were.

An import hook supplies them, so no other module mentions them.
"""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

_PACKAGE = "sonic_agents"

# By old module: the modules that its names have gone to. The first that has a name supplies it.
MOVED: dict[str, Sequence[str]] = {
    "actor_critic.agent": ["actor_critic.loss"],
    "actor_critic.train": ["loops.stepwise"],
    "cli.options": ["api.inputs"],
    "cli.progress": ["api.progress"],
    "contest.channels": ["envs.pads"],
    "envs.episodes": ["loops.held_out"],
    "envs.params": ["config.env", "config.values"],
    "envs.rules": ["games.rules"],
    "envs.wrappers": ["envs.pads"],
    "evolution.cerl.train": ["evolution.cerl.agent"],
    "evolution.config_2018": ["config.files_2018"],
    "evolution.episode": ["loops.episode"],
    "evolution.rewards.train": ["evolution.rewards.agent"],
    "evolution.train": ["evolution.agent"],
    "games.emulator": ["games.hosted", "games.states"],
    "meta.train": ["meta.agent"],
    "networks.choice": ["loops.choice"],
    "networks.config": ["config.network", "config.learner"],
    "networks.device": ["machine.device"],
    "networks.gradients": ["networks.checks"],
    "networks.limits": ["machine.memory"],
    "networks.shapes": ["config.architectures", "config.network"],
    "ppo.train": ["ppo.agent"],
    "rainbow.play": ["rainbow.agent"],
    "rainbow.train": ["rainbow.agent"],
    "reports.window": ["envs.window"],
    "runs.checkpoints": ["agent"],
    "runs.config": ["config.sections", "config.values"],
    "runs.layers": ["config.layers", "runs.resolving"],
    "workers.config": ["config.workers"],
    "workers.pool": ["workers.opening"],
}

# By old module and name: what has another name now, or an adapter for what has another shape.
RENAMED: dict[str, dict[str, str]] = {
    "actor_critic.agent": {
        name: f"compat.actor_critic:{name}" for name in ("ActorCritic", "Trajectory", "play")
    },
    "actor_critic.train": {"train": "compat.actor_critic:train"},
    "envs.episodes": {"Actor": "agent:Actor"},
    "evolution.cerl.limits": {"check": "compat.adapters:check_cerl"},
    "evolution.config_2018": {"translate": "config.files_2018:_translate_evolution"},
    "evolution.limits": {"check": "compat.adapters:check_evolution"},
    "evolution.loop": {"Verdict": "evolution.loop:GenerationSummary"},
    "evolution.search": {"Wanderer": "evolution.search:ReferenceSampler"},
    "evolution.strategies.base": {
        "Outcome": "evolution.strategies.base:Fitness",
        "Trial": "evolution.strategies.base:Candidate",
    },
    "games.importing": {"Outcome": "games.importing:ImportResult"},
    "games.unseen": {"SWITCH": "games.catalog:PLAIN_VARIABLE"},
    "networks.choice": {
        "play_from_best": "compat.adapters:play_from_best",
        "start_from_best": "compat.adapters:start_from_best",
    },
    "networks.limits": {"check": "compat.adapters:check_network"},
    "networks.loop": {"train_until_done": "compat.adapters:train_until_done"},
    "networks.state": {"AdamStats": "config.learner:AdamStats", "Stateful": "agent:Stateful"},
    "ppo.limits": {
        "check": "compat.adapters:check_ppo",
        "check_one": "compat.adapters:check_one_ppo",
    },
    "ppo.model": {"Learner": "ppo.model:PPOLearner"},
    "ppo.policy": {"Actor": "ppo.policy:PolicyAgent"},
    "rainbow.learner": {"Learner": "rainbow.learner:QLearner"},
    "rainbow.limits": {"check": "compat.adapters:check_rainbow"},
    "registry": {
        "AGENTS": "compat.table:AGENTS",
        "Agent": "compat.table:Agent",
        "check": "api.checks:check_agent",
        "load": "compat.table:load",
    },
    "runs.logs": {"require_tensorboard": "compat.adapters:require_tensorboard"},
}


def install() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        old = name.removeprefix(f"{_PACKAGE}.")
        if old == name or not (old in MOVED or old in RENAMED):
            return None
        found = PathFinder.find_spec(name, path)
        if found is None:
            return ModuleSpec(name, _GoneLoader())  # type: ignore[arg-type]
        found.loader = _PresentLoader(name, str(found.origin))
        return found


class _PresentLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _add_old_names(module)


class _GoneLoader:
    def create_module(self, spec: ModuleSpec) -> None:
        """Python then makes an empty module."""

    def exec_module(self, module: ModuleType) -> None:
        _add_old_names(module)


def _add_old_names(module: ModuleType) -> None:
    old = module.__name__.removeprefix(f"{_PACKAGE}.")

    def find(name: str) -> Any:
        if name == "__all__":  # For `import *`.
            homes = [importlib.import_module(f"{_PACKAGE}.{new}") for new in MOVED.get(old, ())]
            names = {name for home in (module, *homes) for name in vars(home)}
            return [name for name in names.union(RENAMED.get(old, ())) if name[0] != "_"]
        places = [] if name.startswith("__") else [f"{new}:{name}" for new in MOVED.get(old, ())]
        for place in filter(None, [RENAMED.get(old, {}).get(name), *places]):
            new_module, _, new_name = place.partition(":")
            if new_name in (home := vars(importlib.import_module(f"{_PACKAGE}.{new_module}"))):
                return home[new_name]
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = find
