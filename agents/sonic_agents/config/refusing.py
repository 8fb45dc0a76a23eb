"""Refusing a key that the user has set, and that the agent would pass over."""

import logging
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal

from sonic_agents.config.ignoring import TEST_TIME_ONLY, Reasons
from sonic_agents.config.layers import Source
from sonic_agents.config.sections import Config
from sonic_agents.errors import UserError

logger = logging.getLogger(__name__)

Use = Literal["training", "test time", "showing"]
_COMMANDS = {"training": "train", "test time": "evaluate"}

# These only say that something is off, or that there is one of it. Where the agent passes over the
# key, that is so already.
_HARMLESS: dict[str, Any] = {
    **dict.fromkeys(("video", "tensorboard", "backtracking", "scale_rew"), False),
    **dict.fromkeys(("eval_games", "wandb", "max_seconds"), None),
    **dict.fromkeys(("exp_type", "exp_const", "wrappers"), ()),
    **dict.fromkeys(("nmixup", "muon_gain", "save_interval"), 0),
    **dict.fromkeys(("prior_steps", "review_steps", "rush_stake", "timed_moves"), 0),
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
    """Raise for the first key that changes nothing, unless it only repeats the default.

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
        if source.role == "file":
            # A later layer may switch off what the file is for, as an experiment would.
            alone = _if_valid(layered, sources[: given[-1] + 1]) or config
            configs = [*_with_other_flags(config), *_with_other_flags(alone)]
            if any(name not in ignored(each, use) for each in configs for use in all_uses):
                if list(uses) == ["training"] and reason != TEST_TIME_ONLY:
                    _warn_once(f"{source.name}: training {agent} does not use {name}: {reason}.")
                continue
        others = (use for use in all_uses if use not in uses and name not in ignored(config, use))
        advice = f" here, and give it to `{_COMMANDS[use]}`" if (use := next(others, None)) else ""
        raise UserError(
            f"{source.name}: {name} does nothing for {agent}: {reason}. Leave it out{advice}."
        )


@cache  # A sweep resolves the same file for each of its runs.
def _warn_once(message: str) -> None:
    logger.warning("%s", message)


def _with_other_flags(config: Config) -> list[Config]:
    """The command that shares a file may have checkpoints or none, held-out levels and workers."""
    flags = {"frozen": False, "workers": "auto"}
    values = {k: v for k, v in flags.items() if k in type(config.train_params).model_fields}
    scored = config.changed("log", eval_games="any")
    choices = ((), ("any", "other"))
    return [scored.changed("train_params", weights_path=paths, **values) for paths in choices]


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
