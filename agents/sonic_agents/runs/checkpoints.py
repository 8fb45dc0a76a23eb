"""Checkpoints: safetensors files that say in their metadata what they are."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel, ValidationError

from sonic_agents import registry
from sonic_agents.agent import Arrays, Groups
from sonic_agents.config.learner import AdamStats
from sonic_agents.config.values import Layer
from sonic_agents.errors import DivergedError, UserError, refuse_newer_format
from sonic_agents.games.catalog import Level
from sonic_agents.games.controls import jumps_on_b
from sonic_agents.games.seed_ranges import is_range
from sonic_agents.machine import bundled
from sonic_agents.machine.files import write_whole

FORMAT = 2  # Format 1 has no ranges among its levels. A checkpoint that has none is written as 1.
_KEY = "sonic_agents"


class Description(BaseModel):
    """What a checkpoint is."""

    format: int = 1
    agent: str
    family: str | None = None  # Older checkpoints leave it to the registry.
    steps: int
    settings: Layer  # The config keys that the weights depend on.
    levels: list[Level]  # All that the weights trained on, in earlier runs too. Some may be ranges.
    seed: int | None = None  # Of the run that wrote it.
    recipe: str | None = None  # A digest of all else that made that run.
    run: dict[str, Any] = {}  # What the run folder needs in order to resume.

    @property
    def settings_by_role(self) -> Layer:
        """Weights from Sonic or a practice game know B as the jump, whatever a game's jump is."""
        actions = self.settings.get("env_params", {}).get("actions")
        if not (actions and self.levels and all(jumps_on_b(level.game) for level in self.levels)):
            return self.settings
        by_role = [["jump" if name == "B" else name for name in action] for action in actions]
        return {**self.settings, "env_params": {**self.settings["env_params"], "actions": by_role}}


@dataclass(frozen=True)
class Checkpoint:
    description: Description
    groups: Groups

    def group(self, name: str) -> Arrays:
        return self.groups.get(name, {})


def flatten(groups: Groups) -> Arrays:
    return {
        f"{group}/{name}": a for group, members in groups.items() for name, a in members.items()
    }


def unflatten(arrays: Arrays) -> Groups:
    groups: dict[str, dict[str, np.ndarray]] = {}
    for key, array in arrays.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = array
    return groups


def first_not_finite(groups: Groups) -> str | None:
    """The name of an array with NaN or infinity. A lone number, as a best score, may be -inf."""
    floats = ((name, a) for name, a in flatten(groups).items() if a.ndim and a.dtype.kind == "f")
    return next((name for name, array in floats if not np.isfinite(array).all()), None)


def json_array(value: Any) -> np.ndarray:
    """Plain data as an array that a checkpoint can hold. `json.loads(array.tobytes())` reads it."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def to_bytes(arrays: Arrays, metadata: dict[str, str] | None = None) -> bytes:
    plain = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    return safetensors.numpy.save(plain, metadata)


def save_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    """Write the file whole, or leave what was there."""
    if name := first_not_finite(checkpoint.groups):
        raise DivergedError(f"{name} is not finite, so {path} was not written")
    description = checkpoint.description
    if any(is_range(Level(*name)) for name in description.levels):
        description = description.model_copy(update={"format": FORMAT})
    metadata = {_KEY: description.model_dump_json()}
    write_whole(path, to_bytes(flatten(checkpoint.groups), metadata))


def load_checkpoint(path: Path, agent: str | None = None) -> Checkpoint:
    description = read_description(path, agent)
    arrays = {
        name: array.astype(np.float32) if array.dtype == np.float16 else array
        for name, array in safetensors.numpy.load_file(bundled.in_run_folder(path)).items()
    }
    if name := first_not_finite(groups := unflatten(arrays)):
        raise UserError(
            f"{path} cannot be used: its {name} is not finite, so the training that wrote it had "
            "diverged. Use an earlier checkpoint."
        )
    return Checkpoint(description, groups)


def weights_only(checkpoint: Checkpoint) -> Checkpoint:
    """All that playing or fine-tuning needs, with the weights in half precision."""
    weights = dict(checkpoint.group("weights"))
    for name, array in weights.items():
        if array.dtype == np.float32:
            if not (np.abs(array) <= np.finfo(np.float16).max).all():
                raise UserError(f"The weights in {name} are too large for half precision.")
            weights[name] = array.astype(np.float16)
    description = checkpoint.description.model_copy(update={"run": {}})
    return Checkpoint(description, {"weights": weights, "reward": checkpoint.group("reward")})


def read_description(path: Path, agent: str | tuple[str, ...] | None = None) -> Description:
    """Read the metadata alone. Given agents, it refuses a checkpoint of any other family."""
    path = bundled.in_run_folder(path)
    if not path.is_file():
        hint = " It is a folder, but not a run's that has saved one." * path.is_dir()
        for seed in sorted(path.glob("seed-*"))[:1]:
            hint = f" It holds several runs: name one, such as {seed}."
        raise UserError(f"There is no checkpoint file {path}.{hint}")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            text = (file.metadata() or {}).get(_KEY)
    except safetensors.SafetensorError:
        raise UserError(f"{path} is {_what_is(path)}.") from None
    if text is None:
        raise UserError(f"{path} is a foreign safetensors file: sonic-agents did not write it.")
    try:
        refuse_newer_format(json.loads(text)["format"], FORMAT, path)
        description = Description.model_validate_json(text)
    except (ValidationError, ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged: its metadata cannot be read.") from None
    wanted = (agent,) if isinstance(agent, str) else agent
    if wanted and not any(
        name == description.agent or registry.family_of(name) == _family(description)
        for name in wanted
    ):
        names = " or ".join(wanted)
        raise UserError(f"{path} is a checkpoint of {description.agent}, not of {names}.")
    return description


def _family(description: Description) -> str:
    """It imports no agent but the package's own."""
    if description.family or description.agent not in registry.SPECS:
        return description.family or description.agent
    return registry.family_of(description.agent)


def _members(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.namelist()
    except zipfile.BadZipFile:
        return []


def _what_is(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(9)
    if head[8:] == b"{" or not head:
        return "a truncated or damaged checkpoint. Copy it again, or use an earlier one"
    members = _members(path)
    if "Input Log.txt" in members:
        return "a .bk2 movie, not a checkpoint. To film it: sonic-agents record --replay"
    if members and not any(name.endswith((".pkl", ".pth", ".pt")) for name in members):
        return "a zip archive, not a checkpoint. If it holds a .safetensors file, unpack that"
    if head.startswith((b"\x80", b"PK\x03\x04")):
        return (
            "a pickle, as 2018's weights and torch's own files are. Loading one can run code, so "
            "only .safetensors checkpoints from `sonic-agents train` are read"
        )
    return "not a checkpoint. Use a .safetensors file from `sonic-agents train`"


def with_adam_stats(groups: Groups, stats: AdamStats) -> Groups:
    """A checkpoint's groups, with as much of the optimiser's state as `stats` allows."""
    adam = {} if stats == "none" else dict(groups.get("adam", {}))
    if stats == "weight_stats":
        adam |= {name: np.zeros_like(a) for name, a in adam.items() if name.endswith("/step")}
    return {**groups, "adam": adam}
