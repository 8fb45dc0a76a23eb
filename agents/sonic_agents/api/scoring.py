"""`sonic_agents.evaluate`."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from sonic_agents import registry
from sonic_agents.api.checks import check_agent, check_games, plan_jobs
from sonic_agents.api.inputs import (
    Name,
    Names,
    Settings,
    config_sources,
    level_list,
    playing_config,
)
from sonic_agents.api.progress import ProgressDisplay, time_left
from sonic_agents.api.training import check_seeds
from sonic_agents.config.sections import Config
from sonic_agents.contest import evaluation as protocol
from sonic_agents.contest.scores import Score, ScoreFolder, level_means, mean_of
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import PLAIN_VARIABLE, Game, Level
from sonic_agents.games.importing import require_roms
from sonic_agents.games.level_lists import read_levels
from sonic_agents.games.origins import own_rule_files
from sonic_agents.games.seed_ranges import covered
from sonic_agents.imports import reload_edited
from sonic_agents.runs.checkpoints import read_description
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.opening import folder_stem, log_dir

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class EvaluationResult:
    """An agent's scores under the contest's protocol."""

    folder: Path
    rows: Sequence[Score] = field(repr=False)  # One for each level and seed.
    flags: Mapping[Level, Sequence[str]] = field(repr=False)  # Such as "trained on".
    mean: float  # Over the levels that have a finished episode, or NaN if none has.
    standard_error: float | None  # Over those levels.

    @property
    def scores(self) -> "pd.DataFrame":
        """The columns of scores.csv: game, state, seed, episodes, steps and score."""
        import pandas as pd

        return pd.DataFrame(self.rows, columns=Score._fields).astype({"score": float})


def evaluate(
    agent: str,
    *,
    games: Name | None = None,
    game: str | None = None,
    state: str | None = None,
    checkpoint: Names | None = None,
    steps: int | str | None = None,
    seconds: float = math.inf,
    frozen: bool | None = None,
    seed: int | str | None = None,
    seeds: int = 1,
    jobs: int | None = None,
    device: str | None = None,
    config: Names = (),
    settings: Settings = (),
    run_dir: Name | None = None,
    quiet: bool = False,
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
    sources = config_sources(agent, config, settings, seed=seed, device=device, **flags)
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
    if not seconds > 0 or (jobs is not None and jobs < 1):
        raise UserError("seconds and jobs should be above 0.")
    games = require_roms(level.game for level in levels)
    check_games(games, (agent, config))
    jobs, devices = plan_jobs(agent, config, jobs, len(set(levels)) * seeds)
    check_agent(agent, config, jobs)
    trained_on = _trained_on(agent, config, levels)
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
    applies = {
        "trained on": trained_on,
        "stand-in ROM": _levels_of(levels, [game for game in games if game.is_stand_in]),
        "your own scenario": _levels_of(levels, [game for game in games if own_rule_files(game)]),
        "differs on the plain path": _warn_of_differences(scores, ScoreFolder(folders[-1])),
    }
    flags = {level: [flag for flag in applies if level in applies[flag]] for level in levels}
    overall = mean_of(mean.value for mean in level_means(scores).values())
    mean = math.nan if overall.value is None else overall.value
    return EvaluationResult(folders[-1], scores, flags, mean, overall.standard_error)


def _trained_on(agent: str, config: Config, levels: Sequence[Level]) -> set[Level]:
    spec = registry.find_agent(agent)
    paths = config.train_params.checkpoints if spec.trains or spec.prior else []
    return covered((name for path in paths for name in read_description(path).levels), levels)


def _levels_of(levels: Sequence[Level], games: Sequence[Game]) -> set[Level]:
    names = {game.name for game in games}
    return {level for level in levels if level.game in names}


def _warn_of_differences(scores: list[Score], folder: ScoreFolder) -> set[Level]:
    """The levels whose best episode scores otherwise with none of the emulator's shortcuts."""
    levels = set()
    for level, seed in (row.key for row in scores):
        if difference := folder.read_difference(level, seed):
            levels.add(level)
            logger.warning(
                "%s, seed %d: the best episode scored %.1f, but its replay on the plain path %.1f. "
                "Score it again in another --run-dir, with %s=1.",
                *(level, seed, *difference, PLAIN_VARIABLE),
            )
    return levels
