"""The parts of a config that every agent has."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue

from sonic_agents.config import files_2018
from sonic_agents.config.documents import format_yaml
from sonic_agents.config.env import EnvParams
from sonic_agents.config.ignoring import (
    BONUS_KEYS,
    ON_THE_CPU,
    REWARD_KEYS,
    TEST_TIME_ONLY,
    TRAINING_ONLY,
    Reasons,
    because,
)
from sonic_agents.config.values import Count, Layer, Section, Whole, as_list
from sonic_agents.games.rules import BUDGET
from sonic_agents.machine import bundled

ConfigT = TypeVar("ConfigT", bound="Config")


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
    """The game's steps to train for, rounded up to a step of every emulator, or to a whole update
    on workers."""
    seed: Annotated[Whole, Field(lt=2**32)] = 0
    """With the same CPU and thread count, the same seed gives the same run."""
    device: Annotated[str, AfterValidator(_device)] = "auto"
    """`auto` (CUDA where there is one), `cpu`, `cuda` or `cuda:N`."""
    weights_path: Annotated[
        tuple[str, ...], BeforeValidator(as_list), AfterValidator(_weights)
    ] = ()
    """A checkpoint or a run folder to start from. At test time there may be several to choose
    among. `practice` is the checkpoint that ships with the package, and `none` is no checkpoint."""
    frozen: bool = False
    """At test time, play without learning."""

    @property
    def checkpoints(self) -> list[Path]:
        return [bundled.checkpoint(name) for name in self.weights_path]

    def plays(self, checkpoint: Path) -> bool:
        """False if the other settings leave that checkpoint no part in the play."""
        return True

    def time_spent(self, seconds: float) -> float:
        """The share of the training's time limit that these seconds are, or 0 if it has none."""
        return 0.0

    def is_trained(self, steps: int, seconds: float) -> bool:
        return steps >= self.max_steps or self.time_spent(seconds) >= 1


class LogParams(Section):
    log_dir: str | None = "runs"
    """Where new run folders go."""
    keep_checkpoints: Whole = 3
    """How many numbered checkpoints stay."""
    recent_episodes: Count | None = 100
    """The episodes in `score_mean`, or `null` for all."""
    eval_games: str | None = None
    """Held-out levels to score on during training."""
    eval_interval: Count = 100_000
    """The steps between scores on the held-out levels."""
    eval_episodes: Count = 1
    """The episodes on each held-out level."""
    tensorboard: bool = False
    """Also write TensorBoard events. It needs the `tensorboard` extra."""
    wandb: Annotated[str, Field(pattern=r"^[^/\\#?%:]{1,128}$")] | None = None
    """A Weights & Biases project to log to. It needs the `wandb` extra."""
    video: bool = False
    """When training ends, film the best of three episodes on the level that it plays best."""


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
    # It trains on the levels of its `movies`. A level list only chooses among those.
    needs_movies: ClassVar[bool] = False
    # Which of 2018's files it reads, and under which agent's name. See `files_2018`.
    reads_2018: ClassVar[str | None] = None

    @classmethod
    def preset_for(cls, layer: Layer) -> str | None:
        """The bundled preset that a file was written against, where that is not the default."""
        return files_2018.preset_for(cls.reads_2018, layer)

    @classmethod
    def translate(cls, layer: Layer, test_time: bool) -> Layer:
        """A layer in this config's own keys, if it came in those of 2018."""
        known = getattr(cls.model_fields["train_params"].annotation, "model_fields", ())
        return files_2018.translate(cls.reads_2018, layer, known, test_time)

    @property
    def actions(self) -> Sequence[Sequence[str]]:
        """The combinations of buttons that the config has the agent press."""
        return self.env_params.actions

    @property
    def movies(self) -> Sequence[str]:
        """The .bk2 files and folders that training needs. They become `Run.recordings`."""
        return ()

    def ignored(self, training: bool) -> Reasons:
        """The keys that change nothing, with its other values as they are, and why.

        `training` chooses between training and test time. A subclass adds to its parent's.
        """
        if training:
            found = because(TEST_TIME_ONLY, "frozen")
            found |= because(TEST_TIME_ONLY, "budget socket_dir", "env_params")
            if not self.log.eval_games:
                found |= because("there are no --eval-games", "eval_interval eval_episodes", "log")
        else:
            found = because("at test time, --steps sets the budget", "max_steps")
            found |= because(TRAINING_ONLY, LogParams.model_fields.keys() - {"log_dir"}, "log")
        if not self.env_params.exp_type:
            found |= because("env_params.exp_type names no bonus", "exp_const", "env_params")
        if not self.env_params.scale_rew:
            found |= because("env_params.scale_rew is false", "reward_scale", "env_params")
        return found

    def checkpoint_settings(self) -> Layer:
        values = self.model_dump(mode="json")
        settings: Layer = {}
        for section, keys in (*self.checkpoint_keys.items(), *self.checkpoint_defaults.items()):
            settings.setdefault(section, {}).update({key: values[section][key] for key in keys})
        if wrappers := values["env_params"]["wrappers"]:
            settings["env_params"]["wrappers"] = wrappers
        return settings

    def changed(self: ConfigT, section: str, **values: Any) -> ConfigT:
        """A copy with other values in one section. They are not checked."""
        return self.model_copy(update={section: getattr(self, section).model_copy(update=values)})

    def to_yaml(self) -> str:
        return format_yaml(self.model_dump(mode="json"))


class BareConfig(Config):
    """For an agent that plays the game as it comes, with none of the wrappers."""

    def ignored(self, training: bool) -> Reasons:
        frames = "color frame_size small_size stack"
        keys = f"actions action_repeat wrappers {frames} {REWARD_KEYS} {BONUS_KEYS}"
        reason = "this agent takes the game's own pictures, pad and reward"
        found = super().ignored(training) | because(ON_THE_CPU, "device")
        return found | because(reason, keys, "env_params")


class OwnConfig(Config):
    """For a user's own `play`, whose settings go in `agent_params` under any names."""

    agent_params: dict[str, JsonValue] = Field(default_factory=dict)

    def ignored(self, training: bool) -> Reasons:
        """A user's code may read any of `env_params`."""
        found = super().ignored(training)
        return {key: reason for key, reason in found.items() if not key.startswith("env_params.")}
