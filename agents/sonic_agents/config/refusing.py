"""Refusing a key that the user has set, and that the agent would pass over."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from sonic_agents.config.ignoring import Reasons
from sonic_agents.config.layers import Source
from sonic_agents.config.sections import Config
from sonic_agents.errors import UserError

Use = Literal["training", "test time"]
_COMMANDS = {"training": "train", "test time": "evaluate"}

# These only say that something is off, or that there is one of it. Where the agent passes over the
# key, that is so already.
_HARMLESS: dict[str, Any] = {
    **dict.fromkeys(("video", "tensorboard", "backtracking", "scale_rew"), False),
    **dict.fromkeys(("eval_games", "wandb", "max_seconds"), None),
    **dict.fromkeys(("exp_type", "exp_const", "wrappers"), ()),
    **dict.fromkeys(("nmixup", "muon_gain", "save_interval"), 0),
    **dict.fromkeys(("n_envs", "threads", "action_repeat"), 1),
    **{"device": "cpu", "precision": "float32", "adam_stats": "none", "workers": "1"},
    "frozen": True,
}


def refuse_ignored(
    agent: str,
    config: Config,
    sources: Sequence[Source],
    layered: Callable[[Sequence[Source]], Config],
    ignored: Callable[[Config, Use], Reasons],
    uses: Sequence[Use],
    all_uses: Sequence[Use],
) -> None:
    """Raise for the first key that changes nothing.

    Args:
        layered: the config that some sources give, over the agent's presets and checkpoint.
        uses: what this command does with the config. A single setting must matter to one of them.
        all_uses: what any command could do with it. A file's key must matter to one of those.
    """
    here = [ignored(config, use) for use in uses]
    for name, reason in here[0].items():
        section, key = name.split(".")
        given = [n for n, each in enumerate(sources) if key in each.values.get(section, ())]
        if not given or (source := sources[given[-1]]).role == "stored":
            continue
        value = getattr(getattr(config, section), key)
        if _HARMLESS.get(key, ...) == value or not all(name in each for each in here):
            continue
        plain = _if_valid(layered, [_without(each, section, key) for each in sources])
        if plain and getattr(getattr(plain, section), key) == value:
            continue
        elsewhere = [
            use
            for use in all_uses
            if (use not in uses or len(uses) > 1)
            and any(name not in ignored(each, use) for each in _with_other_flags(config))
        ]
        if source.role == "file":
            # A later layer may switch off what the file is for, as an experiment would.
            alone = _if_valid(layered, sources[: given[-1] + 1])
            if elsewhere or (alone and any(name not in ignored(alone, use) for use in uses)):
                continue
        advice = "Leave it out."
        if (
            elsewhere
            and elsewhere[0] not in uses
            and reason != ignored(config, elsewhere[0]).get(name)
        ):
            advice = f"Leave it out here, and give it to `{_COMMANDS[elsewhere[0]]}`."
        raise UserError(f"{source.name}: {name} does nothing for {agent} here: {reason}. {advice}")


def _with_other_flags(config: Config) -> list[Config]:
    """The command that shares a file may have a checkpoint or none, held-out levels and workers."""
    flags = {"frozen": False, "workers": "auto"}
    values = {k: v for k, v in flags.items() if k in type(config.train_params).model_fields}
    scored = config.changed("log", eval_games="held-out")
    return [
        scored.changed("train_params", weights_path=paths, **values) for paths in ((), ("", ""))
    ]


def _without(source: Source, section: str, key: str) -> Source:
    if source.role == "stored":
        return source
    kept = {k: v for k, v in source.values.get(section, {}).items() if k != key}
    return source._replace(values={**source.values, section: kept})


def _if_valid(
    layered: Callable[[Sequence[Source]], Config], sources: Sequence[Source]
) -> Config | None:
    try:
        return layered(sources)
    except UserError:
        return None
