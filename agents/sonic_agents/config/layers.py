"""Reading config files and `--set` values, and layering them into one checked config."""

import logging
import reprlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import ValidationError

from sonic_agents.config import files_2018
from sonic_agents.config.documents import parse_document, parse_yaml
from sonic_agents.config.env import EnvParams
from sonic_agents.config.hints import meant_key
from sonic_agents.config.sections import Config, OwnConfig
from sonic_agents.config.values import TOP_LEVEL, Layer, keys_of
from sonic_agents.errors import UserError, nearest, suggestion
from sonic_agents.machine import bundled
from sonic_agents.machine.files import read_text

logger = logging.getLogger(__name__)

# What pasting and joining files leave behind, which YAML would refuse or take for part of a key.
_INVISIBLE = str.maketrans("\xa0", " ", "\ufeff\0\x1a")
MAX_CONFIG_BYTES = 64 << 10
# What a stored config or checkpoint means when it lacks a key that a preset now sets.
_WHEN_ABSENT: Layer = {"env_params": {"action_repeat": 1}}
_TO_LIST_KEYS = "`sonic-agents config AGENT` lists an agent's keys."
_LIST_KEYS = (("env_params", "game_states"), ("log", "eval_games"))


class Source(NamedTuple):
    """A layer, and where it came from.

    Its `role` says when a key of it is refused for changing nothing. A `setting` must matter to
    this command, and a `file` to this or another. What is `stored` is never refused.
    """

    name: str
    values: Layer
    role: Literal["setting", "file", "stored"] = "setting"


def read_file(name: str | Path, is_stored: bool = False) -> Source:
    """A user's config file, or a bundled one given by bare name."""
    path = bundled.find(name, bundled.CONFIGS)
    is_stored = is_stored or _was_written_by_us(path)
    lines = read_text(path, MAX_CONFIG_BYTES).translate(_INVISIBLE).expandtabs(2)
    document = parse_document(lines, str(path), is_stored)
    if not isinstance(document, dict | None):
        raise UserError(f"{path} should hold the sections {', '.join(Config.model_fields)}.")
    values: Layer = {}
    for section, keys in (document or {}).items():
        if section in OwnConfig.model_fields and not isinstance(keys, dict | None):
            raise UserError(f"{path}: {section} should hold indented lines of `key: value`.")
        if isinstance(keys, dict | None):
            values[str(section)] = {str(key): value for key, value in (keys or {}).items()}
        else:
            values.setdefault(TOP_LEVEL, {})[str(section)] = keys
    for section, key in _LIST_KEYS:  # A level list may lie beside the config that names it.
        listed = values.get(section, {}).get(key)
        if (
            isinstance(listed, str)
            and not Path(listed).exists()
            and (path.parent / listed).is_file()
        ):
            values[section][key] = str(path.parent / listed)
    is_bundled = path.resolve().parent == bundled.CONFIGS.resolve()
    is_fixed = is_stored or is_bundled or files_2018.is_original(values)
    return Source(str(path), values, "stored" if is_fixed else "file")


def _was_written_by_us(path: Path) -> bool:
    """An image's config or a run's, which reach a command through `--config`."""
    is_runs = path.name == "config.yaml" and path.with_name("provenance.json").is_file()
    return is_runs or path.name == "image.yaml"


def read_stored(path: Path) -> Source:
    """The config that a run folder holds."""
    return Source(str(path), completed(read_file(path, is_stored=True).values), "stored")


def read_setting(text: str) -> Source:
    """One `section.key=value`, where the value is YAML."""
    name, equals, value = text.partition("=")
    section, _, key = name.strip().partition(".")
    if not equals or (section in OwnConfig.model_fields and not key):
        raise UserError(f"--set {text}: write section.key=value, as in train_params.lr=0.001.")
    return Source("--set", {section: {key: parse_yaml(value, f"--set {name}")} if key else {}})


def layer_config(
    kind: type[Config],
    presets: Sequence[str],
    sources: Sequence[Source],
    defaults: Sequence[Source] = (),
) -> Config:
    """Layer, in order: the bundled `presets` that exist, `defaults`, and the user's `sources`."""
    paths = filter(Path.is_file, (bundled.CONFIGS / preset for preset in presets))
    base = [known_part(kind, read_file(path)) for path in paths]
    for source in (*defaults, *sources):
        _check_keys(kind, source)
    return _validate(kind, [*base, *defaults, *sources])


def warn_of_other_presets(kind: type[Config], family: str, sources: Sequence[Source]) -> None:
    """Say so if a file selects a preset of 2018, unless it leaves nothing for that to supply."""
    for source in sources:
        if (
            not (preset := kind.preset_for(source.values))
            or Path(source.name).parent == bundled.CONFIGS
        ):
            continue
        names = (preset, f"{family}.yaml")
        presets = [known_part(kind, read_file(bundled.CONFIGS / name)) for name in names]
        if any(keys_of(each.values) - keys_of(source.values) for each in presets):
            logger.warning(
                "%s has the keys of a 2018 file, so the others come from %s, and not from the "
                "default. `sonic-agents config` shows the result.",
                *(source.name, preset),
            )


def resolve_env_params(values: Mapping[str, Any]) -> EnvParams:
    """The default PPO's `env_params`, with `values` over them."""
    preset = known_part(Config, read_file(bundled.CONFIGS / "ppo.yaml"))
    given = Source("The arguments", {"env_params": {str(k): v for k, v in values.items()}})
    _check_keys(Config, given)
    return _validate(Config, [preset, given]).env_params


def completed(stored: Layer) -> Layer:
    """With the keys that the release which stored it did not have."""
    return stored | {name: keys | stored.get(name, {}) for name, keys in _WHEN_ABSENT.items()}


def known_part(kind: type[Config], preset: Source) -> Source:
    """A family's preset has the keys of all its agents."""
    known = _known_keys(kind)
    parts = {
        section: {k: v for k, v in keys.items() if k in known[section] or not known[section]}
        for section, keys in preset.values.items()
        if section in known
    }
    return Source(preset.name, parts)


def _known_keys(kind: type[Config]) -> dict[str, Any]:
    return {
        section: getattr(field.annotation, "model_fields", ())
        for section, field in kind.model_fields.items()
    }


def translated(kind: type[Config], source: Source, test_time: bool) -> Source:
    try:
        return source._replace(values=kind.translate(source.values, test_time))
    except UserError as error:
        raise UserError(f"{source.name}: {error}.") from None


def _check_keys(kind: type[Config], source: Source) -> None:
    known = _known_keys(kind)
    full_names = {key: f"{section}.{key}" for section, keys in known.items() for key in keys}
    for section, keys in source.values.items():
        if section not in known:
            section = next(iter(keys), section) if section == TOP_LEVEL else section
            match = (
                full_names.get(meant_key(section, full_names) or "")
                or next((name for name in known if name.startswith(f"{section}_")), None)
                or nearest(section, known, cutoff=0.7)
            )
            hint = f"Did you mean {match}?" if match else suggestion("", known)
            raise UserError(f"{source.name}: unknown section {section}. {hint}")
        for key in (key for key in keys if known[section] and key not in known[section]):
            if key == "workers":
                raise UserError(f"{source.name}: this agent does not train on a pool of workers.")
            if key == "movies" and "routes" in known[section]:
                raise UserError(
                    f"{source.name}: ppo takes movies as --set train_params.routes=PATH."
                )
            if (whole := key.partition(".")[0]) in known[section]:
                raise UserError(f"{source.name}: give {section}.{whole} whole, not a part of it.")
            match = meant_key(key, full_names)
            hint = f"Did you mean {full_names[match]}?" if match else _TO_LIST_KEYS
            raise UserError(f"{source.name}: unknown key {section}.{key}. {hint}")


def _validate(kind: type[Config], sources: Sequence[Source]) -> Config:
    merged: Layer = {}
    origins = {}
    for source in sources:
        for section, keys in source.values.items():
            merged.setdefault(section, {}).update(keys)
            origins.update({(section, key): source.name for key in keys})
    try:
        return kind.model_validate(merged)
    except ValidationError as errors:
        error = errors.errors()[0]
        place = error["loc"][:2]
        problem = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if error["type"] == "string_type" and isinstance(error["input"], int | float):
            problem += ", so put it in quotes"
        if len(place) < 2:
            raise UserError(f"{''.join(f'{name}: ' for name in place)}{problem}.") from None
        section, key = map(str, place)
        value = reprlib.repr(merged.get(section, {}).get(key))
        origin = origins.get((section, key), "The config")
        raise UserError(f"{origin}: {section}.{key} is {value}: {problem}.") from None
