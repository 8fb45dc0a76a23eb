"""Training and scoring each combination of a sweep."""

import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from sonic_agents.api.scoring import evaluate_from
from sonic_agents.api.training import check_seeds, train_from
from sonic_agents.config.layers import Source, read_stored
from sonic_agents.config.sections import Config
from sonic_agents.errors import DivergedError, RunError
from sonic_agents.evaluation.scores import ScoreFolder
from sonic_agents.games.catalog import Level
from sonic_agents.games.level_lists import read_levels
from sonic_agents.machine.bundled import VERSION
from sonic_agents.runs import fingerprints, history
from sonic_agents.runs.checkpoints import read_description
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.resolving import resolve
from sonic_agents.sweeps.folder import SweepFolder
from sonic_agents.sweeps.plan import Plan
from sonic_agents.sweeps.ranking import Outcome, Ranked, RelativeScores, rank, write_ranking
from sonic_agents.sweeps.search import require_optuna, search
from sonic_agents.sweeps.space import Choices, Combination, corners, grid, label_of

logger = logging.getLogger(__name__)


@dataclass
class Sweep:
    """Each combination is trained with each seed, and then scored under the contest's protocol.

    An agent that does not train is only scored, with the combination's settings.
    """

    agent: str
    sources: Sequence[Source]  # What all combinations share.
    space: Choices
    path: Path
    seeds: int = 1
    trials: int | None = None  # For Optuna. With None, it is the whole grid.
    budget: int | None = None  # On each held-out level.
    frozen: bool = False
    jobs: int | None = None
    quiet: bool = False

    def __post_init__(self) -> None:
        if self.trials:
            require_optuna(self.trials)
        self._samples = corners(self.space) if self.trials else grid(self.space)
        self.plan = Plan(
            self.agent, self.sources, self.space, self._samples, self.budget, self.frozen
        )
        check_seeds(self.plan.first_seed, self.seeds)
        self._seeds = range(self.plan.first_seed, self.plan.first_seed + self.seeds)
        self._folder, self._outcomes = SweepFolder(self.path), list[Outcome]()

    def run(self) -> list[Ranked]:
        """Do whatever the folder still lacks. Returns the combinations, best first."""
        plan, self._outcomes = self.plan, []
        with closing(self._folder.lock()):
            self._folder.claim(self.space, plan.terms(), plan.made_by(self._samples))
            counts = (self.trials or len(self._samples), self.seeds, len(plan.held_out))
            logger.info("Combinations: %d. Seeds of each: %d. Held-out levels: %d.", *counts)
            if self.trials:
                relative = RelativeScores()
                search(self.space, self.trials, plan.first_seed, lambda c: relative(self._try(c)))
            else:
                for combination in self._samples:
                    self._try(combination)
            ranking = rank(self._outcomes, plan.held_out)
            write_ranking(self._folder.ranking, list(self.space), ranking)
        return ranking

    def folders(self) -> list[Path]:
        """Those of the last `run`'s combinations, for its report."""
        scored = [outcome.combination for outcome in self._outcomes if outcome.seeds]
        paths = [self._held_out(each, seed) for each in scored for seed in self._seeds]
        paths += [self._training(each, seed) for each in scored for seed in self._seeds]
        return [path for path in dict.fromkeys(paths) if path.is_dir()]

    def _training(self, combination: Combination, seed: int) -> Path:
        return self._folder.training(label_of(self.plan.training_part(combination)), seed)

    def _held_out(self, combination: Combination, seed: int) -> Path:
        return self._folder.held_out(label_of(combination), seed)

    def _try(self, combination: Combination) -> Outcome:
        logger.info("Combination %d: %s", len(self._outcomes) + 1, label := label_of(combination))
        try:
            seeds, flags = [], set[str]()
            for seed in self._seeds:
                checkpoint = self._train(combination, seed) if self.plan.trains else None
                config = self.plan.test_config(combination, seed, checkpoint)
                folder = self._score(combination, config, self._held_out(combination, seed))
                seeds.append(folder.read())
                flags.update(*folder.read_flags().values())
            outcome = Outcome(combination, seeds, sorted(flags))
        except RunError as error:
            if DivergedError.START not in str(error):
                raise
            logger.warning("%s: %s", label, error)
            outcome = Outcome(combination, [], [])
        self._outcomes.append(outcome)
        return outcome

    def _train(self, combination: Combination, seed: int) -> Path:
        """Returns the last checkpoint. The best may have been chosen on the held-out levels."""
        folder = RunFolder(self._training(combination, seed))
        layers = self.plan.training_layers(combination, seed)
        config = resolve(self.agent, layers)
        last = read_description(folder.last) if folder.last.exists() else None
        if not (last and config.train_params.is_trained(last.steps, last.run["seconds"])):
            self._folder.require_unchanged(self.plan.made_by([combination]))
            try:
                train_from(self.agent, layers, folder.path, None, folder.is_run, self.quiet)
            finally:
                if folder.is_run:
                    self._folder.add_files(folder.read_fingerprint())
        elif self._folder.release != VERSION:
            _require_same_run(self.agent, config, folder)
        return folder.last

    def _score(self, combination: Combination, config: Config, path: Path) -> ScoreFolder:
        folder, levels = ScoreFolder(path), self.plan.held_out
        scored = {row.key[0] for row in folder.read()}
        if has_work := scored != set(levels):
            self._folder.require_unchanged(self.plan.made_by([combination]))
        try:
            evaluate_from(self.agent, config, levels, path, jobs=self.jobs, quiet=self.quiet)
        finally:
            if has_work and folder.is_evaluation:
                record = folder.read_record()
                self._folder.add_files(fingerprints.Fingerprint.model_validate(record))
        return folder


def _require_same_run(agent: str, config: Config, folder: RunFolder) -> None:
    """An earlier release's sweep.json has no settings, so each run's own are compared."""
    record = folder.read_provenance()
    old = history.flat_settings(read_stored(folder.config).values) | {"agent": record["agent"]}
    new = history.flat_settings(config.model_dump(mode="json")) | {"agent": agent}
    changes = fingerprints.changed_settings(old, new, record["roms"])
    listed: list[Level] = read_levels(name) if (name := config.env_params.game_states) else []
    if listed and not config.needs_movies and listed != read_levels(folder.levels):
        changes.append(f"{name} has changed")
    fingerprints.refuse_changes(folder.path, "run", changes)
