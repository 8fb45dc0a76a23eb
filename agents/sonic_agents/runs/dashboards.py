"""A run's figures in TensorBoard, and in Weights & Biases."""

import importlib.util
import json
import logging
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from sonic_agents.config.sections import Config, LogParams
from sonic_agents.errors import UserError

logger = logging.getLogger(__name__)

_TAGS = {
    "score_mean": "score/mean",
    "length_mean": "episodes/length_mean",
    "episodes": "episodes/count",
    "seconds": "time/seconds",
    "steps_per_second": "time/steps_per_second",
    "loss": "loss/total",
}
HELD_OUT = "held_out/score_mean"


class Dashboard(Protocol):
    def add(self, folder: Path, steps: int, scalars: Mapping[str, float]) -> None:
        """`folder` is the run's, which may have been renamed since the last call."""

    def close(self) -> None: ...


def tag_of(column: str) -> str:
    """Both dashboards group their charts by what stands before the slash."""
    if "/" in column or column in _TAGS:
        return _TAGS.get(column, column)
    if column.endswith("_loss"):
        return f"loss/{column.removesuffix('_loss')}"
    return f"score/{column[6:]}" if column.startswith("score_") else f"train/{column}"


def require_dashboards(log: LogParams) -> None:
    for name in ("tensorboard", "wandb"):
        if getattr(log, name) and importlib.util.find_spec(name) is None:
            raise UserError(f"log.{name} needs a package that is not installed: pip install {name}")


def open_dashboards(agent: str, config: Config, run_id: str | None, steps: int) -> list[Dashboard]:
    """Each starts at its first figure. `steps` is where a resumed run goes on from."""
    sections = config.model_dump(mode="json", exclude={"log"})
    settings = {"agent": agent} | {
        f"{section}.{key}": value if isinstance(value, int | float | str) else json.dumps(value)
        for section, keys in sections.items()
        for key, value in keys.items()
    }
    boards: list[Dashboard] = [_TensorBoard(settings, steps)] if config.log.tensorboard else []
    return boards + ([_WandB(config.log.wandb, settings, run_id)] if config.log.wandb else [])


class _TensorBoard:
    def __init__(self, settings: Mapping[str, Any], steps: int) -> None:
        self._settings, self._steps = settings, steps
        self._folder: Path | None = None
        self._writer: Any = None

    def add(self, folder: Path, steps: int, scalars: Mapping[str, float]) -> None:
        from tensorboard.compat.proto.summary_pb2 import Summary

        if folder != self._folder:
            self._open(folder)
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self._write(steps, summary=Summary(value=values))
        self._writer.flush()
        self._steps = steps

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def _open(self, folder: Path) -> None:
        from tensorboard.compat.proto.event_pb2 import SessionLog
        from tensorboard.plugins.hparams.summary_v2 import hparams_pb
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        self.close()
        self._folder, self._writer = folder, EventFileWriter(str(folder / "tensorboard"))
        # This has TensorBoard drop the later points, whose steps a resumed run takes again.
        self._write(self._steps + 1, session_log=SessionLog(status=SessionLog.START))
        self._write(self._steps + 1, summary=hparams_pb(self._settings))

    def _write(self, steps: int, **content: Any) -> None:
        from tensorboard.compat.proto.event_pb2 import Event

        self._writer.add_event(Event(wall_time=time.time(), step=steps, **content))


class _WandB:
    """It sends the figures and the config. It sends no code, console output or error report."""

    def __init__(self, project: str, settings: Mapping[str, Any], run_id: str | None) -> None:
        self._arguments: dict[str, Any] = {
            "project": project,
            "config": dict(settings),
            "id": run_id,
        }
        self._run: Any = None
        self._has_failed = False

    def add(self, folder: Path, steps: int, scalars: Mapping[str, float]) -> None:
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        import wandb

        if self._has_failed:
            return
        try:
            if self._run is None:
                quiet = wandb.Settings(
                    console="off", save_code=False, disable_git=True, silent=True
                )
                self._run = wandb.init(
                    **self._arguments, name=folder.name, dir=folder, resume="allow", settings=quiet
                )
                # Not W&B's own step, which may never go back as a resumed run's steps do.
                self._run.define_metric("*", step_metric="steps")
            self._run.log({"steps": steps, **scalars})
        except wandb.Error as error:
            self._has_failed = True
            logger.warning("Training goes on without Weights & Biases: %s", error)

    def close(self) -> None:
        if self._run:
            self._run.finish()
