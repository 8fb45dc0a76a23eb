"""A sweep's folder, and the training and scoring of each combination in it."""

import json
import logging
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sonic_agents import registry
from sonic_agents.api.checks import check_agent
from sonic_agents.api.inputs import config_sources, playing_config, setting_sources
from sonic_agents.api.scoring import evaluate_from
from sonic_agents.api.training import check_seeds, train_from
from sonic_agents.config.layers import Source, read_stored
from sonic_agents.config.sections import Config
from sonic_agents.config.workers import PoolParams
from sonic_agents.contest.scores import Score, mean_of
from sonic_agents.errors import DivergedError, RunError, UserError
from sonic_agents.files import PARTIAL_SUFFIX, FolderLock, write_whole
from sonic_agents.imports import references_in
from sonic_agents.runs.backtracking import plays_alike
from sonic_agents.runs.checkpoints import read_description
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.resolving import resolve
from sonic_agents.sweeps.levels import choose_levels, training_levels
from sonic_agents.sweeps.ranking import Ranked, mean_over_seeds, write_ranking
from sonic_agents.sweeps.space import (
    Choices,
    Combination,
    corners,
    grid,
    label_of,
    require_optuna,
    search,
)

logger = logging.getLogger(__name__)

FORMAT = 1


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
    budget: int = 6000  # On each held-out level.
    frozen: bool = False
    jobs: int | None = None
    quiet: bool = False

    def run(self) -> list[Ranked]:
        """Do whatever the folder still lacks. Returns the combinations, best first."""
        self._prepare()
        self._results: dict[str, Ranked] = {}
        with closing(FolderLock(self.path)):
            self._claim()
            if self.trials:
                search(self.space, self.trials, self._first_seed, self._score)
            else:
                for combination in grid(self.space):
                    self._score(combination)
        return write_ranking(self.path / "ranking.csv", list(self.space), self._results.values())

    def folders(self) -> list[Path]:
        """Those of the last `run`'s combinations, for its report."""
        labels = [label for label, result in self._results.items() if not result.problem]
        paths = (
            self._folder(part, label, seed)
            for part in ("held_out", "training")
            for label in labels
            for seed in self._seeds
        )
        return [path for path in paths if path.is_dir()]

    def own_code(self) -> list[str]:
        """What the user has named for this sweep."""
        return references_in([self.agent, [source.values for source in self.sources], self.space])

    @property
    def _seeds(self) -> range:
        return range(self._first_seed, self._first_seed + self.seeds)

    def _prepare(self) -> None:
        """Find every mistake in the arguments now, and not hours in."""
        self._trains = registry.find_agent(self.agent).trains
        if self.trials:
            require_optuna()
        if not self._trains and "env_params.max_episode_steps" in self.space:
            raise UserError("Scores under unlike env_params.max_episode_steps cannot be ranked.")
        if self.path.is_file():
            raise UserError(f"--run-dir {self.path} is a file.")
        self._shared, self._held_out = choose_levels(self.agent, self.sources)
        for combination in corners(self.space) if self.trials else grid(self.space):
            config = self._config(combination, None)
            if self._trains and set(self._held_out) & training_levels(config):
                raise UserError(
                    "Some of the held-out levels are trained on too, so they cannot rank the "
                    "settings. Give --eval-games that share no level with --games or any movies."
                )
        self._first_seed = config.train_params.seed
        check_seeds(self._first_seed, self.seeds)
        for combination in corners(self.space):
            check_agent(self.agent, self._config(combination, None), training=self._trains)

    def _claim(self) -> None:
        marker = self.path / "sweep.json"
        if marker.exists():
            try:
                is_newer = json.loads(marker.read_bytes())["format"] > FORMAT
            except (ValueError, KeyError, TypeError):
                raise UserError(f"{marker} is damaged. Choose another --run-dir.") from None
            if is_newer:
                raise UserError(f"{self.path} is from a newer sonic-agents. Upgrade to use it.")
        elif any(not path.name.endswith(PARTIAL_SUFFIX) for path in self.path.iterdir()):
            raise UserError(f"{self.path} is neither empty nor a sweep. Choose another --run-dir.")
        else:
            write_whole(marker, json.dumps({"format": FORMAT}) + "\n")

    def _layers(self, combination: Combination, seed: int | None) -> list[Source]:
        own = [source._replace(name="--grid") for source in setting_sources(combination)]
        return [*self._shared, *own, *config_sources(self.agent, seed=seed)]

    def _config(self, combination: Combination, seed: int | None) -> Config:
        return resolve(self.agent, self._layers(combination, seed), test_time=not self._trains)

    def _folder(self, part: str, label: str, seed: int) -> Path:
        return self.path / part / label / f"seed-{seed}"

    def _score(self, combination: Combination) -> float | None:
        if (label := label_of(combination)) not in self._results:
            logger.info("Combination %d: %s", len(self._results) + 1, label)
            try:
                scores = [self._score_seed(combination, label, seed) for seed in self._seeds]
                self._results[label] = Ranked(combination, mean_over_seeds(scores))
            except RunError as error:
                if DivergedError.START not in str(error):
                    raise
                logger.warning("%s: %s", label, error)
                self._results[label] = Ranked(combination, mean_of([]), "diverged")
        return self._results[label].score.value

    def _score_seed(self, combination: Combination, label: str, seed: int) -> Sequence[Score]:
        layers = self._layers(combination, seed)
        if self._trains:
            layers = self._train(layers, RunFolder(self._folder("training", label, seed)))
        layers += config_sources(self.agent, budget=self.budget, frozen=self.frozen or None)
        path, config = self._folder("held_out", label, seed), playing_config(self.agent, layers)
        result = evaluate_from(
            self.agent, config, self._held_out, path, jobs=self.jobs, quiet=self.quiet
        )
        return result.rows

    def _train(self, layers: list[Source], folder: RunFolder) -> list[Source]:
        """Returns the layers with which to play the run's checkpoint."""
        config = resolve(self.agent, layers)
        if folder.is_run:
            self._check_same(config, folder)
        params = config.train_params
        last = read_description(folder.last) if folder.last.exists() else None
        if not (last and params.is_trained(last.steps, last.run["seconds"])):
            train_from(self.agent, layers, folder.path, None, folder.is_run, self.quiet)
        # At test time it has its own presets, as under `evaluate`, and its own code named again.
        named = {
            section: {key: value for key, value in keys.items() if references_in(value)}
            for section, keys in config.checkpoint_settings().items()
        }
        shared = resolve(self.agent, self._shared, with_checkpoint=False)  # Alike for every row.
        named["env_params"]["max_episode_steps"] = shared.env_params.max_episode_steps
        flags: dict[str, Any] = {
            "checkpoint": folder.last,
            "seed": params.seed,
            "device": params.device,
        }
        return [Source("sweep", named), *config_sources(self.agent, **flags)]

    def _check_same(self, config: Config, folder: RunFolder) -> None:
        if (agent := folder.read_provenance()["agent"]) != self.agent:
            raise UserError(f"{folder.path} is a run of {agent}. Choose another --run-dir.")
        stored = resolve(self.agent, [read_stored(folder.config)], with_checkpoint=False)
        old, new = (each.model_dump(mode="json", exclude={"log"}) for each in (stored, config))
        values = stored.env_params.backtracking, config.env_params.backtracking
        if plays_alike(*values, folder.read_provenance()["roms"]):
            old["env_params"]["backtracking"] = values[1]
        for section, keys in new.items():
            for key in (old[section].keys() | keys.keys()) - PoolParams.model_fields.keys():
                if (was := old[section].get(key)) != keys.get(key):
                    raise UserError(
                        f"{folder.path} was trained with {section}.{key}: {was}, and this sweep "
                        f"has {keys.get(key)}. Choose another --run-dir."
                    )
