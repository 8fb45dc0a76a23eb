"""An agent's config: its presets, the settings that its checkpoint carries, and the user's."""

import json
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from sonic_agents import bundled, registry
from sonic_agents.agent import AgentSpec
from sonic_agents.config.layers import (
    Source,
    completed,
    known_part,
    layer_config,
    read_stored,
    translated,
)
from sonic_agents.config.sections import Config
from sonic_agents.config.values import Layer
from sonic_agents.errors import UserError
from sonic_agents.imports import references_in, require_allowed
from sonic_agents.runs.checkpoints import read_description
from sonic_agents.runs.folder import RunFolder


def resolve(
    agent: str, sources: Sequence[Source], *, with_checkpoint: bool = True, test_time: bool = False
) -> Config:
    """Layer `sources` in order over the agent's preset.

    With `with_checkpoint`, the first of `weights_path` supplies its network and frame settings,
    over the preset and under the sources. With `test_time`, any `<agent>_test.yaml` joins it.
    """
    spec = registry.find_agent(agent)
    kind, presets = spec.config, _presets(agent, spec, sources, test_time)
    sources = [translated(kind, source, test_time) for source in sources]
    defaults = [Source(f"The defaults of {agent}", spec.defaults)]
    config = layer_config(kind, presets, sources, defaults)
    paths = config.train_params.checkpoints
    if paths and not (spec.trains or spec.prior) and agent in registry.SPECS:
        raise UserError(f"{agent} is scripted, and takes no checkpoint.")
    if not (with_checkpoint and paths):
        return config
    if spec.prior:
        for path in paths:
            read_description(path, spec.prior)
        return config
    if spec.trains:
        stored = [read_description(path, agent).settings for path in paths]
    else:
        stored = _frame_settings(paths[0])
    if not stored:
        return config
    carried = known_part(kind, Source(str(paths[0]), completed(stored[0])))
    _require_named(carried, config, sources)
    config = layer_config(kind, presets, sources, [*defaults, carried])
    if spec.trains:
        for path, settings in zip(paths, stored, strict=True):
            check_fits(config, settings, path)
    return config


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
            if (theirs := stored.get(section, {}).get(key, value)) != value:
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
    return presets if has_preset or not spec.trains else ["own_agent.yaml"]


def _frame_settings(path: Path) -> list[Layer]:
    """For a user's own `play`, whose checkpoint may be ours or in any format of its own."""
    try:
        return [{"env_params": read_description(path).settings.get("env_params", {})}]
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
