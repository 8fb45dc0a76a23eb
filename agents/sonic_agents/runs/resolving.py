"""An agent's config: its presets, the settings that its checkpoint carries, and the user's."""

import json
import math
import shlex
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Literal

from sonic_agents import registry
from sonic_agents.agent import AgentSpec
from sonic_agents.config import files_2018
from sonic_agents.config.env import fits_alike
from sonic_agents.config.ignoring import Reasons, because
from sonic_agents.config.layers import (
    Source,
    completed,
    known_part,
    layer_config,
    read_stored,
    translated,
)
from sonic_agents.config.learner import AgentConfig
from sonic_agents.config.refusing import Use, refuse_ignored
from sonic_agents.config.sections import Config
from sonic_agents.config.values import Layer
from sonic_agents.errors import UserError
from sonic_agents.machine import bundled
from sonic_agents.machine.imports import references_in, require_allowed
from sonic_agents.runs.checkpoints import read_description
from sonic_agents.runs.folder import RunFolder

Purpose = Literal["training", "test time", "showing", "either", "unchecked"]


def resolve(
    agent: str,
    sources: Sequence[Source],
    *,
    with_checkpoint: bool = True,
    test_time: bool = False,
    purpose: Purpose | None = None,
) -> Config:
    """Layer `sources` in order over the agent's preset, and refuse a key that would do nothing.

    Args:
        with_checkpoint: the first of `weights_path` supplies its network and frame settings, over
            the preset and under the sources.
        test_time: any `<agent>_test.yaml` joins the preset.
        purpose: what the config is for, if `test_time` does not say. `showing` is play without
            learning, and `either` is training or test time. `unchecked` refuses no key, and is
            for a look at some of the layers before all of them are resolved.
    """
    spec = registry.find_agent(agent)
    kind, presets = spec.config, _presets(agent, spec, sources, test_time)
    with files_2018.quietly() if purpose == "unchecked" else nullcontext():
        sources = [translated(kind, source, test_time) for source in sources]
    defaults = [Source(f"The defaults of {agent}", spec.defaults)]
    layered = partial(layer_config, kind, presets, defaults=defaults)
    config = layered(sources)
    paths = config.train_params.checkpoints
    if paths and not (spec.takes_checkpoints) and agent in registry.SPECS:
        raise UserError(f"{agent} is scripted, and takes no checkpoint.")
    if stored := _stored_settings(agent, spec, paths if with_checkpoint else []):
        carried = known_part(kind, Source(str(paths[0]), completed(stored[0])))
        _require_named(carried, config, sources)
        layered = partial(layered, defaults=[*defaults, carried])
        config = layered(sources)
        for path, settings in zip(paths, stored, strict=True) if spec.trains else ():
            check_fits(config, settings, path)
    purpose = purpose or ("test time" if test_time else "training")
    if purpose != "unchecked":
        ignored = partial(_ignored, spec)
        refuse_ignored(agent, config, sources, layered, ignored, *_uses(spec, purpose))
    return config


def ignored_keys(agent: str, config: Config, training: bool) -> Reasons:
    """The keys that would change nothing in training, or else at test time, and why."""
    return _ignored(registry.find_agent(agent), config, "training" if training else "test time")


def read_trusted(folder: RunFolder, allowed: Iterable[str]) -> Source:
    """A run's config, if its agent and all the code that it names are ours or are `allowed`."""
    stored = read_stored(folder.config)
    require_allowed([folder.read_provenance()["agent"], stored.values], allowed, folder.path)
    return stored


def check_fits(config: Config, settings: Layer, checkpoint: Path) -> None:
    """Refuse a config under which a checkpoint's weights would mean something else."""
    ours, stored = config.checkpoint_settings(), completed(settings)
    for section, keys in config.checkpoint_keys.items():
        for key in keys:
            value = ours[section][key]
            theirs = stored.get(section, {}).get(key, value)
            if not fits_alike(key, value, theirs):
                raise UserError(
                    f"{checkpoint} was trained with {section}.{key}: {theirs}, but the config says "
                    f"{value}. Leave that key out, or use another checkpoint."
                )


def _presets(agent: str, spec: AgentSpec, sources: Sequence[Source], test_time: bool) -> list[str]:
    for source in reversed(sources):
        if preset := spec.config.preset_for(source.values):
            return [preset]
    names = [name for name in dict.fromkeys([spec.family, agent]) if name]
    presets = [f"{name}{end}.yaml" for end in ("", "_test")[: 1 + test_time] for name in names]
    has_preset = any((bundled.CONFIGS / preset).is_file() for preset in presets)
    return presets if has_preset or not (spec.trains or spec.make) else ["own_agent.yaml"]


def _uses(spec: AgentSpec, purpose: Purpose) -> tuple[list[Use], list[Use]]:
    """This command's, and those of other commands with the same agent."""
    both: list[Use] = ["training", "test time"] if spec.trains else ["test time"]
    if purpose == "either":
        return both, both
    if purpose == "showing":
        return ["showing"], both
    use = both[0] if purpose == "training" else both[-1]
    return [use], both


def _ignored(spec: AgentSpec, config: Config, use: Use) -> Reasons:
    if use == "showing" and spec.episodes_to_show == 1:
        config = config.changed("train_params", frozen=True)
    if use == "showing":
        config = config.changed("env_params", budget=math.inf)
    found = config.ignored(use == "training")
    if use == "showing":
        reason = "`record` and `watch` play whole episodes of one level, and make no run folder"
        found |= because(reason, "game_states budget socket_dir", "env_params")
        found |= because(reason, "log_dir", "log")
    # Our configs speak for our code. A user's own may read any key that it is handed.
    functions: list[object] = [spec.train if use == "training" else spec.play]
    functions += [] if isinstance(config, AgentConfig) else [spec.make]
    if all(getattr(f, "__module__", "").startswith("sonic_agents.") for f in functions if f):
        return found
    outside = ("log.", "train_params.max_steps")
    return {name: reason for name, reason in found.items() if name.startswith(outside)}


def _stored_settings(agent: str, spec: AgentSpec, paths: Sequence[Path]) -> list[Layer]:
    """What each checkpoint carries for the agent. A prior carries nothing."""
    if spec.prior:
        for path in paths:
            read_description(path, spec.prior)
        return []
    if spec.trains:
        return [read_description(path, agent).settings_by_role for path in paths]
    return _frame_settings(paths[0]) if paths else []


def _frame_settings(path: Path) -> list[Layer]:
    """For a user's own `play`, whose checkpoint may be ours or in any format of its own."""
    try:
        return [{"env_params": read_description(path).settings_by_role.get("env_params", {})}]
    except UserError:
        return []


def _require_named(carried: Source, config: Config, sources: Sequence[Source]) -> None:
    """Importing a module runs it, so a name that only a checkpoint gives is never imported."""
    named, flags = references_in(config.model_dump(mode="json")), []
    for section, keys in carried.values.items():
        for key, value in keys.items():
            is_given = any(key in source.values.get(section, ()) for source in sources)
            if not is_given and set(references_in(value)) - set(named):
                text = value if isinstance(value, str) else json.dumps(value)
                flags.append(shlex.quote(f"{section}.{key}={text}"))
    if flags:
        raise UserError(
            f"{carried.name} was trained with code that is not in the package, and a checkpoint "
            f"never imports code by itself. If you trust it, name it: --set {' '.join(flags)}"
        )
