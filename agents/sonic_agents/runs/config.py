"""The parts of a config that every agent has."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, JsonValue

from sonic_agents import bundled
from sonic_agents.envs.params import Count, EnvParams, Section, Whole, as_list
from sonic_agents.envs.rules import BUDGET

Layer = dict[str, dict[str, Any]]  # Values by section and key; any of them may be absent.
TOP_LEVEL = ""  # The section for a file's values that stand outside any.
ConfigT = TypeVar("ConfigT", bound="Config")


def key_set(names: str) -> frozenset[str]:
    return frozenset(names.split())


def keys_of(layer: Layer) -> set[str]:
    return {key for section in layer.values() for key in section}


def _device(name: str) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:\d{1,3})?", name):
        raise ValueError("should be auto, cpu, cuda or cuda:N")
    return name


def _weights(names: tuple[str, ...]) -> tuple[str, ...]:
    """`none` is no checkpoint, unless a file has that name."""
    return () if names == ("none",) and not Path("none").is_file() else names


class TrainParams(Section):
    """The `train_params` that all agents take. Each agent adds its own."""

    max_steps: Count = BUDGET
    seed: Annotated[Whole, Field(lt=2**32)] = 0
    device: Annotated[str, AfterValidator(_device)] = "auto"
    weights_path: Annotated[
        tuple[str, ...], BeforeValidator(as_list), AfterValidator(_weights)
    ] = ()
    frozen: bool = False

    @property
    def checkpoints(self) -> list[Path]:
        return [bundled.checkpoint(name) for name in self.weights_path]


class LogParams(Section):
    log_dir: str | None = "runs"
    keep_checkpoints: Whole = 3
    recent_episodes: Count | None = 100
    eval_games: str | None = None
    eval_interval: Count = 100_000
    eval_episodes: Count = 1
    tensorboard: bool = False
    video: bool = False


class Config(Section):
    """An agent's whole config."""

    train_params: TrainParams = TrainParams()
    env_params: EnvParams = EnvParams()
    log: LogParams = LogParams()

    # The keys that give a network's weights their meaning. A checkpoint carries them.
    checkpoint_keys: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "env_params": ("actions", "action_repeat", "color", "frame_size", "small_size", "stack"),
    }

    # It carries these too, but a config may change them.
    checkpoint_defaults: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    # The `train_params` that shape the rest of a checkpoint, which a resume may not change.
    resume_keys: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def preset_for(cls, layer: Layer) -> str | None:
        """The bundled preset that a file was written against, where that is not the default."""
        return None

    @classmethod
    def translate(cls, layer: Layer, test_time: bool) -> Layer:
        """A layer in this config's own keys, if it came in those of 2018."""
        return layer

    @property
    def actions(self) -> Sequence[Sequence[str]]:
        """The combinations of buttons that the config has the agent press."""
        return self.env_params.actions

    def checkpoint_settings(self) -> Layer:
        values = self.model_dump(mode="json")
        settings: Layer = {}
        for section, keys in (*self.checkpoint_keys.items(), *self.checkpoint_defaults.items()):
            settings.setdefault(section, {}).update({key: values[section][key] for key in keys})
        return settings

    def changed(self: ConfigT, section: str, **values: Any) -> ConfigT:
        """A copy with other values in one section. They are not checked."""
        return self.model_copy(update={section: getattr(self, section).model_copy(update=values)})

    def to_yaml(self) -> str:
        return yaml.dump(self.model_dump(mode="json"), Dumper=_Dumper, sort_keys=False, width=100)


class OwnConfig(Config):
    """For a user's own agent, whose settings go in `agent_params` under any names."""

    agent_params: dict[str, JsonValue] = Field(default_factory=dict)


class _Dumper(yaml.SafeDumper):
    """Writes each list on one line."""


_Dumper.add_representer(
    list, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True)
)
