"""`sonic_agents.evaluate`."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from sonic_agents.api.checks import check_agent, check_games, plan_jobs
from sonic_agents.api.inputs import (
    config_sources,
    describe_checkpoints,
    level_list,
    playing_config,
)
from sonic_agents.api.progress import ProgressDisplay, time_left
from sonic_agents.api.training import check_seeds
from sonic_agents.config.arguments import (
    Count,
    Name,
    Names,
    References,
    Seconds,
    Seed,
    Settings,
    State,
    Steps,
    Switch,
    Text,
    checked,
)
from sonic_agents.config.sections import Config
from sonic_agents.errors import UserError
from sonic_agents.evaluation import protocol
from sonic_agents.evaluation.scores import Score, ScoreFolder, level_means, mean_of
from sonic_agents.games.catalog import PLAIN_VARIABLE, Level
from sonic_agents.games.importing import require_levels
from sonic_agents.games.level_lists import read_levels
from sonic_agents.machine.reloading import reload_edited
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.start_or_resume import folder_stem, log_dir

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class EvaluationResult:
    """An agent's scores under the contest's protocol."""

    folder: Path
    rows: Sequence[Score] = field(repr=False)  # One for each level and seed.
    flags: Mapping[Level, Sequence[str]] = field(repr=False)  # Such as "trained on".
    mean: float  # Over the levels on which an episode ended, or NaN with none.
    standard_error: float | None  # Over those levels.
    started_from: str | None  # The checkpoint, in words. None for an agent that takes none.

    @property
    def scores(self) -> "pd.DataFrame":
        """The columns of scores.csv: game, state, seed, episodes, steps and score."""
        import pandas as pd

        return pd.DataFrame(self.rows, columns=Score._fields).astype({"score": float})


@checked
def evaluate(
    agent: Text,
    *,
    games: Name | None = None,
    game: Text | None = None,
    state: State = None,
    checkpoint: Names | None = None,
    steps: Steps | None = None,
    seconds: Seconds = math.inf,
    frozen: Switch | None = None,
    seed: Seed | str | None = None,
    seeds: Count = 1,
    jobs: Count | None = None,
    device: Text | None = None,
    config: Names | None = (),
    settings: Settings = (),
    allow: References = (),
    run_dir: Name | None = None,
    quiet: Switch = False,
) -> EvaluationResult:
    """Score an agent, as `sonic-agents evaluate` does. Each argument is the flag of that name.

    Args:
        agent: one of ours, or your own as `module:SPEC` or `module:play`.
        steps: the budget for each level and seed.
        settings: config values, as in `{"train_params.lr": 3e-4}`. They take the place of `--set`.
    """
    reload_edited()
    if (games := level_list(agent, games, game, state, checkpoint)) is None:
        raise UserError("Give the levels to play: --games LIST, or --game and --state for one.")
    flags = {"games": games, "budget": steps, "checkpoint": checkpoint, "frozen": frozen}
    sources = config_sources(agent, config, settings, allow, seed=seed, device=device, **flags)
    for source in (each for each in sources if each.role == "setting"):
        if source.values.get("env_params", {}).get("socket_dir"):
            raise UserError("env_params.socket_dir is for `play`. `evaluate` has its own referee.")
    path = None if run_dir is None else Path(run_dir).expanduser()
    return evaluate_from(
        agent, playing_config(agent, sources), read_levels(games), path, seeds, seconds, jobs, quiet
    )


def evaluate_from(
    agent: str,
    config: Config,
    levels: Sequence[Level],
    path: Path | None,
    seeds: int = 1,
    seconds: float = math.inf,
    jobs: int | None = None,
    quiet: bool = False,
) -> EvaluationResult:
    check_seeds(config.train_params.seed, seeds)
    protocol.check_size(levels, seeds)
    games = require_levels(levels)
    check_games(games, (agent, config))
    jobs, devices = plan_jobs(agent, config, jobs, len(set(levels)) * seeds)
    check_agent(agent, config, jobs)
    if start := describe_checkpoints(agent, config):
        logger.info("Checkpoint: %s.", start)
    evaluation = protocol.Evaluation(agent, config, levels, seeds, seconds, devices)
    if path is None:
        path = RunFolder.fresh(log_dir(config), f"scores-{folder_stem(agent)}").path
        logger.info("Scoring %s in %s. To go on there later, give it as --run-dir.", agent, path)
    folders = [path]
    with ProgressDisplay(quiet) as display:

        def show(share: float) -> None:
            left = time_left(display.seconds / share * (1 - share) if share else None)
            display.update(share, lambda: f"{share:.0%} of {len(evaluation.trials)} trials  {left}")

        scores = protocol.evaluate(evaluation, path, jobs, show, folders.append)
    _warn_of_differences(scores, folder := ScoreFolder(folders[-1]))
    stored = folder.read_flags()
    flags = {level: stored[level] for level in levels}
    overall = mean_of(mean.value for mean in level_means(scores).values())
    mean = math.nan if overall.value is None else overall.value
    return EvaluationResult(folders[-1], scores, flags, mean, overall.standard_error, start)


def _warn_of_differences(scores: list[Score], folder: ScoreFolder) -> None:
    """A best episode may score otherwise with none of the emulator's shortcuts."""
    for level, seed in (row.key for row in scores):
        if difference := folder.read_difference(level, seed):
            logger.warning(
                "%s, seed %d: the best episode scored %.1f, but its replay on the plain path %.1f. "
                "Score it again in another --run-dir, with %s=1.",
                *(level, seed, *difference, PLAIN_VARIABLE),
            )
