"""Release 0.3's table of agents, as a view of the registry."""

from collections.abc import Iterator, MutableMapping
from typing import Any, NamedTuple

from sonic_agents import imports, registry
from sonic_agents.agent import AgentSpec
from sonic_agents.api.training import train_function
from sonic_agents.contest.contestant import play_function


class Agent(NamedTuple):
    """An agent as `module:name` strings."""

    play: str
    config: str = "sonic_agents.config.sections:Config"
    train: str | None = None
    check: str | None = None
    check_training: str | None = None
    builds_on: str | None = None


def load(reference: Any) -> Any:
    """A spec holds the things themselves, where the old table held their names."""
    return imports.load(reference) if isinstance(reference, str) else reference


class _Table(MutableMapping[str, Any]):
    def __getitem__(self, name: str) -> Agent:
        if name not in registry.SPECS:
            raise KeyError(name)
        spec = registry.find_agent(name)
        parts: list[Any] = [
            play_function(spec),
            spec.config,
            train_function(spec) if spec.trains else None,
        ]
        return Agent(*parts, builds_on=None if spec.family == name else spec.family)  # type: ignore[misc]

    def __setitem__(self, name: str, agent: Agent) -> None:
        def check(config: Any) -> None:
            if agent.check:
                load(agent.check)(config, 1)

        def train(config: Any, run: Any) -> None:
            if agent.check_training:
                load(agent.check_training)(config.train_params)
            load(agent.train)(config, run)

        registry.SPECS[name] = AgentSpec(
            config=load(agent.config),
            train=train if agent.train else None,
            play=load(agent.play),
            check=check,
            family=agent.builds_on,
        )

    def __delitem__(self, name: str) -> None:
        del registry.SPECS[name]

    def __iter__(self) -> Iterator[str]:
        return iter(registry.SPECS)

    def __len__(self) -> int:
        return len(registry.SPECS)


AGENTS = _Table()
