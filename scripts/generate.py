"""Write the files that follow from others: the manual's config keys, and the named Dockerfiles."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sonic_agents import registry
from sonic_agents.config.learner import AgentConfig
from sonic_agents.config.sections import Config
from sonic_agents.machine.files import write_whole

ROOT = Path(__file__).resolve().parents[1]
_START = "<!-- `make generated` writes the rest of this page from the config classes. -->\n"
_NAMED_IMAGES = ("ppo", "rainbow", "actor-critic", "maml", "reptile")
_OWN = "your own"


def generated() -> dict[Path, str]:
    page, docker = ROOT / "docs" / "configs.md", ROOT / "docker"
    general = (docker / "agent.Dockerfile").read_text("utf-8").partition("\n")[2]
    notice = "# `make generated` writes this file from agent.Dockerfile.\n"
    return {
        page: page.read_text("utf-8").partition(_START)[0] + _START + _key_tables(),
        docker / "evolution.Dockerfile": notice + general.replace("ARG AGENT=ppo", "ARG AGENT=es"),
        **{docker / f"{name}.Dockerfile": notice + _named(general, name) for name in _NAMED_IMAGES},
    }


def _named(general: str, agent: str) -> str:
    def as_words(command: re.Match[str]) -> str:
        return f"CMD {json.dumps(json.loads(command[1])[-1].split()[1:])}"

    text = re.sub(r"(ARG|ENV) AGENT=.*\n", "", general)
    text = re.sub(r"CMD (.*)", as_words, re.sub(r'\\?"\$AGENT\\?"', agent, text))
    practice = "# `none` learns from scratch.\nARG CHECKPOINT=checkpoints/practice.safetensors\n"
    return text.replace("ARG CHECKPOINT=\n", practice) if agent == "ppo" else text


def _key_tables() -> str:
    """A table for each set of agents that take the same keys."""
    kinds = {f"`{name}`": registry.find_agent(name).config for name in registry.SPECS}
    kinds[_OWN] = AgentConfig
    parts = []
    for section in Config.model_fields:
        takers: dict[tuple[str, str], list[str]] = {}
        for agent, kind in kinds.items():
            for key, text in _documented(kind.model_fields[section].annotation):
                takers.setdefault((key, text), []).append(agent)
        tables: dict[tuple[str, ...], list[str]] = {}
        for (key, text), agents in takers.items():
            tables.setdefault(tuple(agents), []).append(f"| `{key}` | {text} |")
        parts.append(f"## `{section}`")
        for takes, rows in tables.items():
            if len(tables) > 1:
                parts.append(f"### For {_listed(takes, list(kinds))}")
            parts.append("\n".join(["| Key | Meaning |", "|---|---|", *rows]))
    return "\n" + "\n\n".join(parts) + "\n"


def _documented(section: Any) -> Iterator[tuple[str, str]]:
    """A class that only narrows a key's type leaves its text to the class that declared it."""
    for key in section.model_fields:
        fields = (getattr(base, "model_fields", {}).get(key) for base in section.__mro__)
        if not (
            text := next((each.description for each in fields if each and each.description), "")
        ):
            raise ValueError(
                f"{section.__name__}.{key} needs a string below it that says what it is."
            )
        yield key, " ".join(text.split())


def _listed(agents: Sequence[str], everyone: Sequence[str]) -> str:
    if len(agents) == len(everyone):
        return "every agent"
    if len(others := [agent for agent in everyone if agent not in agents]) < len(agents) / 2:
        return f"every agent but {_listed(others, everyone)}"
    *first, last = agents
    return (f"{', '.join(first)} and {last}" if first else last).replace(_OWN, "your own agents")


if __name__ == "__main__":
    for path, text in generated().items():
        write_whole(path, text)
