"""`sonic_agents.train`."""

import dataclasses
import logging
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sonic_agents import registry
from sonic_agents.agent import AgentSpec
from sonic_agents.api.checks import check_agent
from sonic_agents.api.inputs import config_sources, level_list, named_in, require_trusted
from sonic_agents.api.progress import show_training
from sonic_agents.config.arguments import (
    Count,
    Name,
    Names,
    References,
    Seed,
    Settings,
    State,
    Steps,
    Switch,
    Text,
    checked,
)
from sonic_agents.config.layers import Source, read_stored
from sonic_agents.config.learner import AgentParams
from sonic_agents.config.sections import Config
from sonic_agents.config.values import as_list
from sonic_agents.errors import DivergedError, RunError, UserError
from sonic_agents.loops.default_training import train_by_episodes
from sonic_agents.loops.on_workers import train_on_workers
from sonic_agents.machine.imports import references_in
from sonic_agents.machine.reloading import reload_edited
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.logs import read_log
from sonic_agents.runs.resolving import resolve
from sonic_agents.runs.run import Run
from sonic_agents.runs.start_or_resume import (
    checked_name,
    folder_stem,
    log_dir,
    resume_run,
    start_run,
)
from sonic_agents.runs.stopping import Stopped

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

MAX_SEEDS = 1000


@dataclass(frozen=True)
class TrainingResult:
    """What a run has left in its folder."""

    folder: Path
    checkpoint: Path  # The last.
    steps: int
    score: float | None  # The mean of the last `score_episodes` episodes, if any has ended.
    score_episodes: int
    best: Path | None  # The best checkpoint, which scored `best_score` at step `best_steps`.
    best_score: float | None
    best_steps: int | None
    curve: Path
    video: Path | None = None

    def __fspath__(self) -> str:
        """So that a result can be given wherever a checkpoint can, as its folder can."""
        return str(self.best or self.checkpoint)

    @property
    def episodes(self) -> "pd.DataFrame":
        return self._log("episodes")

    @property
    def progress(self) -> "pd.DataFrame":
        return self._log("progress")

    def _log(self, name: str) -> "pd.DataFrame":
        import pandas as pd

        table = read_log(self.folder, name)
        return pd.DataFrame(table.rows, columns=table.columns)


class TrainingStopped(Stopped):
    """A signal stopped the run, which has saved. `result` is what it had by then."""

    def __init__(self, stop: Stopped, result: TrainingResult, config: Config) -> None:
        super().__init__(stop.exit_code - 128)
        self.result, self.config = result, config


@checked
def train(
    agent: Text,
    *,
    games: Name | None = None,
    game: Text | None = None,
    state: State = None,
    eval_games: Name | None = None,
    movies: Names | None = None,
    steps: Steps | None = None,
    checkpoint: Names | None = None,
    seed: Seed | str | None = None,
    device: Text | None = None,
    workers: Count | str | None = None,
    config: Names | None = (),
    settings: Settings = (),
    allow: References = (),
    run_dir: Name | None = None,
    exp_name: Text | None = None,
    resume: Switch = False,
    quiet: Switch = False,
) -> TrainingResult:
    """Train an agent, as `sonic-agents train` does. Each argument is the flag of that name.

    Ctrl-C saves the run, and then raises a `KeyboardInterrupt`.

    Args:
        agent: one of ours, or your own as `module:SPEC`.
        settings: config values, as in `{"train_params.lr": 3e-4}`. They take the place of `--set`.
    """
    reload_edited()
    require_training(agent)
    path = None if run_dir is None else Path(run_dir).expanduser()
    games = level_list(agent, games, game, state, checkpoint)
    flags = {"games": games, "eval_games": eval_games, "steps": steps, "checkpoint": checkpoint}
    machine = {"seed": seed, "device": device, "workers": workers}
    sources = config_sources(agent, config, settings, allow, movies=movies, **machine, **flags)
    return train_from(agent, sources, path, exp_name, resume, quiet, as_list(allow))


def require_training(agent: str) -> None:
    if not (spec := registry.find_agent(agent)).trains:
        reason = ", since it has no `observe`" * bool(spec.make and not spec.kind)
        raise UserError(f"{agent} has no training{reason}. Score it: sonic-agents evaluate {agent}")


def train_from(
    agent: str,
    sources: Sequence[Source],
    path: Path | None,
    name: str | None = None,
    resume: bool = False,
    quiet: bool = False,
    allowed: Sequence[str] = (),
    trainer: Callable[[Any, Run], None] | None = None,
    program: str = "sonic-agents",
) -> TrainingResult:
    """`trainer` takes the place of the agent's own, and `program` is how the user started this."""
    with _open(agent, sources, path, name, resume, allowed) as run:

        def way_on() -> str:
            return f"{program} {resume_command(agent, run.config, run.folder.path)}"

        levels = len(set(run.levels))
        logger.info(
            "Training %s on %s level%s, in %s",
            agent,
            f"{levels:,}",
            "s" * (levels > 1),
            run.folder.path,
        )
        try:
            with show_training(run, quiet):
                (trainer or train_function(registry.find_agent(agent)))(run.config, run)
        except Stopped as stop:
            logger.warning("Stopped. To go on from step %s: %s", f"{run.saved_steps:,}", way_on())
            raise TrainingStopped(stop, _result(run), run.config) from None
        except RunError as error:
            if not run.folder.is_run or DivergedError.START in str(
                error
            ):  # A resume would not help.
                raise
            saved = f"{run.folder.last} is whole. " if run.folder.last.exists() else ""
            raise RunError(f"{error}\n{saved}To go on: {way_on()}") from None
        result = _result(run)
        run.stop_request.__exit__()  # All is saved, so Ctrl-C may end the filming at once.
        return dataclasses.replace(result, video=_film(run)) if run.config.log.video else result


def resume_command(agent: str, config: Config, folder: Path) -> str:
    """It names again what a run folder may not name by itself."""
    words = ["train", agent, "--resume", "--run-dir", str(folder)]
    if own_code := references_in(config.model_dump(mode="json")):
        words += ["--allow", *own_code]
    if "://" in (pool := str(getattr(config.train_params, "workers", ""))):
        words += ["--workers", pool]
    return shlex.join(words)


def train_function(spec: AgentSpec) -> Callable[[Any, Run], None]:
    def by_default(config: Config, run: Run) -> None:
        params = config.train_params
        has_workers = isinstance(params, AgentParams) and params.workers is not None
        (train_on_workers if has_workers else train_by_episodes)(spec, run)

    return spec.train or by_default


def train_seeds(
    agent: str,
    sources: Sequence[Source],
    count: int,
    path: Path | None,
    name: str | None = None,
    resume: bool = False,
    quiet: bool = False,
    allowed: Sequence[str] = (),
) -> Iterator[TrainingResult]:
    """One run after another, each in a folder `seed-N` of `path`, from the config's seed upward."""
    config = resolve(agent, sources, with_checkpoint=False, purpose="unchecked")
    if resume and path is None:
        raise UserError("To resume several seeds, give the --run-dir that holds them.")
    if path and RunFolder(path).is_run:
        raise UserError(f"{path} holds a single run. With --seeds, choose another --run-dir.")
    begun = [] if path is None else [RunFolder(each) for each in path.glob("seed-*")]
    begun = [folder for folder in begun if folder.is_run and folder.path.name[5:].isdecimal()]
    first = config.train_params.seed
    if resume and begun and not any("seed" in s.values.get("train_params", ()) for s in sources):
        first = min(int(folder.path.name[5:]) for folder in begun)
    check_seeds(first, count)
    _check_name(name, path)
    for folder in begun if resume else ():
        _require_trusted(agent, folder, sources, allowed)
    for folder in () if resume else begun:  # Now, and not after the seeds before it have trained.
        if first <= int(folder.path.name[5:]) < first + count:
            raise UserError(
                f"{folder.path} is not empty, and a new run never overwrites one. "
                "Add --resume to go on with it, or choose another --run-dir."
            )
    path = path or RunFolder.fresh(log_dir(config), checked_name(name) or folder_stem(agent)).path
    # A seed that had not begun when the others stopped takes their config.
    shared = [read_stored(begun[0].config)] if resume and begun else []
    for seed in range(first, first + count):
        folder, own = RunFolder(path / f"seed-{seed}"), config_sources(agent, seed=seed)
        goes_on = resume and folder.is_run
        layers = [*([] if goes_on else shared), *sources, *own]
        yield train_from(agent, layers, folder.path, None, goes_on, quiet, allowed)


def check_seeds(first: int, count: int) -> None:
    if not 1 <= count <= MAX_SEEDS or first + count > 2**32:
        raise UserError(f"--seeds is from 1 to {MAX_SEEDS:,}, and every seed must be below 2^32.")


def _open(
    agent: str,
    sources: Sequence[Source],
    path: Path | None,
    name: str | None,
    resume: bool,
    allowed: Sequence[str],
) -> Run:
    _check_name(name, path)
    check = partial(check_agent, agent, training=True)
    # An empty folder is what a run leaves if it is killed in its first instant.
    if not resume or (path and path.is_dir() and RunFolder(path).is_unused):
        return start_run(agent, resolve(agent, sources), path, name, check)
    if (
        path
        and not RunFolder(path).is_run
        and (count := len(list(path.glob("seed-*/config.yaml"))))
    ):
        raise UserError(f"{path} holds several seeds. To go on with them, add: --seeds {count}")
    if path:
        folder = RunFolder(path)
    else:
        parent = log_dir(resolve(agent, sources, with_checkpoint=False, purpose="unchecked"))
        folder = RunFolder.newest(parent, agent, name)
    if folder.is_run:
        _require_trusted(agent, folder, sources, allowed)
    return resume_run(agent, folder, sources, check)


def _check_name(name: str | None, path: Path | None) -> None:
    if checked_name(name) and path:
        raise UserError("--exp_name names a new folder in runs/. With --run-dir, leave it out.")


def _require_trusted(
    agent: str, folder: RunFolder, sources: Sequence[Source], allowed: Sequence[str]
) -> None:
    require_trusted(read_stored(folder.config), sources, [agent, *allowed, *named_in(sources)])


def _result(run: Run) -> TrainingResult:
    from sonic_agents.reports.curves import plot_curve  # It is slow to import.

    if unplayed := run.logs.unplayed(run.levels):
        counts = (len(unplayed), len(run.logs.named(run.levels)))
        logger.warning("No episode has ended on %d of the %d levels: give more --steps.", *counts)
    best_steps, best_score = run.best or (None, None)
    return TrainingResult(
        folder=run.locate(),
        checkpoint=run.folder.last,
        steps=run.saved_steps,
        score=run.logs.score_mean,
        score_episodes=len(run.logs.recent_scores),
        best=run.folder.best if run.best else None,
        best_score=best_score,
        best_steps=best_steps,
        curve=plot_curve(run.folder.path),
    )


def _film(run: Run) -> Path | None:
    """The best of a few episodes on the level that the run plays best."""
    from sonic_agents.reports.videos import best_levels
    from sonic_agents.video.filming import film, write_movie

    config = run.config.changed("train_params", weights_path=(str(run.folder.chosen),))
    path = run.folder.path / "video.mp4"
    try:
        (level,) = best_levels(run.folder, 1)
        write_movie(film(run.agent, config, level, episodes=3), path, overlay=True)
    except UserError as error:
        logger.warning("The run has no video: %s", error)
        return None
    return path
