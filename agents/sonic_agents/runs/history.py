"""How a run or a checkpoint was trained: what a report needs in order to name and compare it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from sonic_agents.config.layers import read_file
from sonic_agents.config.workers import PoolParams
from sonic_agents.errors import UserError
from sonic_agents.runs.checkpoints import read_description
from sonic_agents.runs.folder import RunFolder

_INCIDENTAL_KEYS = {"seed", "device", "socket_dir", *PoolParams.model_fields}


class Training(BaseModel):
    """An evaluation's record holds one of these for each of its checkpoints."""

    checkpoint: str = ""  # The file's name, less its suffix.
    steps: int
    seconds: float = 0
    settings: dict[str, Any]  # By `section.key`.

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


def of_run(folder: RunFolder) -> Training:
    """Up to its last checkpoint. With none that can be read, it has 0 steps."""
    settings = flat_settings(read_file(folder.config).values)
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
        if not (folder.is_run and own.run):
            settings = flat_settings(own.settings)
            return Training(checkpoint=path.stem, steps=own.steps, settings=settings)
        run = of_run(folder)
    except UserError:
        return None
    if path.name != folder.best.name:  # It took the whole run to find the best.
        run.steps, run.seconds = own.steps, own.run.get("seconds", 0)
    run.checkpoint = path.stem
    return run
