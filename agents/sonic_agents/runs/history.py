"""How a run or a checkpoint was trained: what a report needs in order to name and compare it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from sonic_agents.config.layers import read_file
from sonic_agents.config.sections import Config
from sonic_agents.config.workers import PoolParams
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Level
from sonic_agents.games.level_lists import read_levels
from sonic_agents.games.seed_ranges import covered
from sonic_agents.runs import backtracking, fingerprints
from sonic_agents.runs.checkpoints import read_description
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.logs import read_log
from sonic_agents.runs.saved_tables import read_table

_INCIDENTAL_KEYS = {"seed", "device", "socket_dir", *PoolParams.model_fields}
# These keys name files, which are compared by their content instead.
FILE_KEYS = frozenset(
    {"env_params.game_states", *(f"train_params.{k}" for k in ("weights_path", "movies", "routes"))}
)


class Training(BaseModel):
    """An evaluation's record holds one of these for each of its checkpoints."""

    checkpoint: str = ""  # The file's name, less its suffix.
    steps: int
    seconds: float = 0
    settings: dict[str, Any]  # By `section.key`.
    seed: int | None = None
    recipe: str | None = None  # As `recipe_of` gives it. Both are None if they are not known.

    @property
    def budget(self) -> tuple[float, str]:
        """The limit at which the training ended, and its unit. Runs overshoot a limit unequally."""
        seconds = self.settings.get("train_params.max_seconds")
        steps = self.settings.get("train_params.max_steps") or self.steps
        if seconds and self.seconds >= seconds:
            return seconds, "seconds"
        return min(self.steps, steps), "steps"


def flat_settings(sections: Mapping[str, Any]) -> dict[str, Any]:
    """By `section.key`, without the keys that cannot change what is learnt."""
    return {
        f"{section}.{key}": value
        for section, keys in sections.items()
        if section != "log"
        for key, value in (keys or {}).items()
        if section == "agent_params" or key not in _INCIDENTAL_KEYS
    }


def _settings_of(folder: RunFolder) -> dict[str, Any]:
    settings = flat_settings(read_file(folder.config).values)
    return backtracking.settled(settings, folder.read_provenance())


def of_named_files(config: Config) -> fingerprints.Digests:
    """What the config's `FILE_KEYS` name, by content."""
    listed = read_levels(name) if (name := config.env_params.game_states) else []
    contents: dict[str, Any] = {"env_params.game_states": listed}
    contents["train_params.weights_path"] = fingerprints.of_checkpoints(config)
    keys = FILE_KEYS & flat_settings(config.model_dump()).keys()
    movies = fingerprints.of_movies(config)
    return {key: fingerprints.of_value(contents.get(key, movies)) for key in sorted(keys)}


def listed_levels(folder: RunFolder) -> list[Level]:
    """As the folder names them, so that a report needs none of their games."""
    return _levels_in(folder.levels)


def _levels_in(path: Path) -> list[Level]:
    rows = read_table(path, {"game": str, "state": str}).rows
    return [Level(row["game"], row["state"]) for row in rows]


def not_held_out(folder: RunFolder) -> set[Level]:
    """The levels of its eval.csv that it, or the checkpoint that it began from, trained on."""
    scored = [Level(row["game"], row["state"]) for row in read_log(folder.path, "eval").rows]
    recorded = {Level(*pair) for pair in folder.read_provenance().get("not_held_out", ())}
    return covered([*listed_levels(folder), *recorded], scored)


def chosen_on(checkpoint: Path) -> list[Level]:
    """The held-out levels whose scores made this file its run's best checkpoint."""
    folder = RunFolder(checkpoint.absolute().parent.parent)
    if not (checkpoint.absolute() == folder.best and folder.eval_levels.is_file()):
        return []
    return _levels_in(folder.eval_levels)


def recipe_of(folder: RunFolder) -> str:
    """A digest that two runs share if they differ only in their seeds."""
    record, settings = folder.read_provenance(), _settings_of(folder)
    if record.get("made_by"):
        settings = {key: value for key, value in settings.items() if key not in FILE_KEYS}
        changes = filter(None, (resume.get("changes") for resume in record["resumes"]))
        files = [record["made_by"], record.get("began_from"), *changes]
    else:  # Release 0.4 and those before it recorded less.
        files = [record.get(key) for key in ("versions", "git", "roms", "scenarios")]
    return fingerprints.of_value([record["agent"], settings, listed_levels(folder), files])


def seed_of(folder: RunFolder) -> int:
    return int(read_file(folder.config).values.get("train_params", {}).get("seed", 0))


def of_run(folder: RunFolder) -> Training:
    """Up to its last checkpoint. With none that can be read, it has 0 steps."""
    settings = _settings_of(folder)
    try:
        last = read_description(folder.last)
    except UserError:
        return Training(steps=0, settings=settings)
    return Training(steps=last.steps, seconds=last.run.get("seconds", 0), settings=settings)


def of_checkpoint(path: Path) -> Training | None:
    """None for a file that is not one of our checkpoints, as a user's own agent may have."""
    folder = RunFolder(path.absolute().parent.parent)
    try:
        own = read_description(path)
        origin: dict[str, Any] = {"checkpoint": path.stem, "seed": own.seed, "recipe": own.recipe}
        if not (folder.is_run and own.run and own.run.get("id") == folder.id):
            return Training(steps=own.steps, settings=flat_settings(own.settings), **origin)
        run = of_run(folder)
        if own.recipe is None:
            origin |= {"seed": seed_of(folder), "recipe": recipe_of(folder)}
    except UserError:
        return None
    if path.name != folder.best.name:  # It took the whole run to find the best.
        run.steps, run.seconds = own.steps, own.run.get("seconds", 0)
    return run.model_copy(update=origin)
