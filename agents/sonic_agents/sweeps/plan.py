"""What a sweep trains and scores for each combination. Every mistake in it is found up front."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from sonic_agents import registry
from sonic_agents.api.checks import check_agent
from sonic_agents.api.inputs import config_sources, playing_config, setting_sources
from sonic_agents.config.layers import Source
from sonic_agents.config.sections import Config
from sonic_agents.errors import UserError
from sonic_agents.evaluation.protocol import check_size, trained_on
from sonic_agents.machine.imports import references_in
from sonic_agents.runs import fingerprints, history
from sonic_agents.runs.resolving import ignored_keys, resolve
from sonic_agents.sweeps.levels import choose_levels, training_levels
from sonic_agents.sweeps.space import Choices, Combination, corners, shown

DEFAULT_BUDGET = 6000
_BUDGET, _EPISODE_LIMIT = "env_params.budget", "env_params.max_episode_steps"
_NEVER_FOR_TRAINING = {_BUDGET, "train_params.frozen"}


class Plan:
    """A setting applies to training, unless only test time reads it.

    Args:
        sources: what all combinations share.
        samples: the combinations to check. Every value of `space` is in one of them.
        budget: the steps on each held-out level.
    """

    def __init__(
        self,
        agent: str,
        sources: Sequence[Source],
        space: Choices,
        samples: Sequence[Combination],
        budget: int | None = None,
        frozen: bool = False,
    ) -> None:
        self.agent, self.space, self.trains = agent, space, registry.find_agent(agent).trains
        self._refuse_unrankable()
        self._shared, self.held_out = choose_levels(agent, sources)
        check_size(self.held_out, 1)
        named = _named(self._shared)
        budget = budget or named.get(_BUDGET, DEFAULT_BUDGET)
        self._test_flags = config_sources(agent, budget=budget, frozen=frozen or None)
        self._base = self._config({})
        self.first_seed = self._base.train_params.seed
        configs = [self._config(combination) for combination in samples]
        self._for_test = self._sort_keys({*space, *named}, samples, configs)
        self._refuse_unused_settings(samples)
        for config in configs:
            self._require_held_out(config)
        for combination in corners(space):
            check_agent(agent, self._config(combination), training=self.trains)

    def training_part(self, combination: Combination) -> Combination:
        """Combinations that agree in this share their training runs."""
        return {key: value for key, value in combination.items() if key not in self._for_test}

    def training_layers(self, combination: Combination, seed: int) -> list[Source]:
        return _unchecked(
            [*self._training_layers(combination), *config_sources(self.agent, seed=seed)]
        )

    def test_config(self, combination: Combination, seed: int, checkpoint: Path | None) -> Config:
        """A trained agent has its own presets here, as under `evaluate`."""
        layers = self._test_layers(combination) + config_sources(self.agent, seed=seed)
        if self.trains:
            config = self._config(combination)
            own_code = {  # A checkpoint never imports code by itself, so it is named again.
                section: {key: value for key, value in keys.items() if references_in(value)}
                for section, keys in config.checkpoint_settings().items()
            }
            machine = config_sources(
                self.agent, checkpoint=checkpoint, device=config.train_params.device
            )
            layers = [Source("sweep", own_code), *layers, *machine]
        return playing_config(self.agent, _unchecked(layers))

    def terms(self) -> dict[str, Any]:
        """The settings that are not in the grid. Those that name files are in `made_by`."""
        settings = history.flat_settings(self._base.model_dump(mode="json"))
        flags = _named(self._test_flags)
        test = {"--eval-steps": flags[_BUDGET], "--frozen": "train_params.frozen" in flags}
        left_out = {*self.space, *history.FILE_KEYS, _BUDGET}
        return {"agent": self.agent, **test} | {
            key: value for key, value in settings.items() if key not in left_out
        }

    def made_by(self, combinations: Iterable[Combination]) -> fingerprints.Digests:
        """The code, levels, checkpoints and movies of these combinations, as they are now."""
        digests = fingerprints.of_package() | fingerprints.of_levels(self.held_out)
        digests["the list of held-out levels"] = fingerprints.of_value(self.held_out)
        done = set()
        for combination in combinations:
            config = self._config(combination)
            values = history.flat_settings(config.model_dump(mode="json"))
            code = references_in([self.agent, values])
            # Most grids vary only numbers, and then the files need reading only once.
            if (files := shown([code, *map(values.get, sorted(history.FILE_KEYS))])) in done:
                continue
            done.add(files)
            levels = sorted(training_levels(config)) if self.trains else []
            digests |= fingerprints.of_own_code(code) | fingerprints.of_levels(levels)
            for key, digest in history.of_named_files(config).items():
                value = f"={shown(combination[key])}" if key in combination else ""
                digests[f"the content of {key}{value}"] = digest
        return digests

    def own_code(self) -> list[str]:
        """What the user has named for this sweep."""
        return references_in([self.agent, [each.values for each in self._shared], self.space])

    def _config(self, combination: Combination) -> Config:
        """With every setting, whether training or test time reads it."""
        layers = [*self._shared, *_grid_layers(combination)]
        if self.trains:
            return resolve(self.agent, layers, purpose="unchecked")
        return playing_config(self.agent, _unchecked(self._test_layers(combination)))

    def _training_layers(self, combination: Combination) -> list[Source]:
        shared = [_without(source, self._for_test) for source in self._shared]
        return [*shared, *_grid_layers(self.training_part(combination))]

    def _test_layers(self, combination: Combination, keys: Collection[str] = ()) -> list[Source]:
        if not self.trains:
            return [*self._shared, *self._test_flags, *_grid_layers(combination)]
        keys = keys or self._for_test
        named = {key: value for key, value in _named(self._shared).items() if key in keys}
        named[_EPISODE_LIMIT] = self._base.env_params.max_episode_steps  # Alike for every row.
        own = {key: value for key, value in combination.items() if key in keys}
        return [*setting_sources(named), *self._test_flags, *_grid_layers(own)]

    def _sort_keys(
        self, keys: set[str], samples: Sequence[Combination], configs: Sequence[Config]
    ) -> set[str]:
        """Returns those that only test time reads. Refuses a grid's key that nothing reads."""
        reasons = _in_all(ignored_keys(self.agent, each, self.trains) for each in configs)
        for_test: set[str] = set()
        if self.trains and (untrained := keys & {*reasons, *_NEVER_FOR_TRAINING}):
            at_test = (self._test_preview(each, untrained) for each in samples)
            unread = _in_all(ignored_keys(self.agent, each, False) for each in at_test)
            for_test = untrained - unread.keys()
            reasons |= {key: unread[key] for key in _NEVER_FOR_TRAINING & unread.keys()}
        for key in (key for key in self.space if key in reasons and key not in for_test):
            raise UserError(f"--grid {key} would change nothing for {self.agent}: {reasons[key]}.")
        return for_test

    def _test_preview(self, combination: Combination, keys: Collection[str]) -> Config:
        """The config at test time, as far as it is known before there is a checkpoint."""
        layers = self._test_layers(combination, keys)
        config = resolve(self.agent, layers, test_time=True, purpose="unchecked")
        return config.changed("train_params", weights_path=("last",))

    def _refuse_unused_settings(self, samples: Sequence[Combination]) -> None:
        """A shared setting need matter to only one combination."""
        refusals = []
        for combination in samples:
            try:
                if self.trains:
                    resolve(self.agent, self._training_layers(combination))
                else:
                    playing_config(self.agent, self._test_layers(combination))
                return
            except UserError as error:
                refusals.append(error)
        raise refusals[0]

    def _refuse_unrankable(self) -> None:
        for key in self.space:
            if key == _BUDGET or (key == _EPISODE_LIMIT and not self.trains):
                raise UserError(
                    f"Scores under unlike {key} cannot be ranked. Run one sweep for each value."
                )
            is_level_list = key == "env_params.game_states" and not self.trains
            if key.startswith("log.") or is_level_list:
                raise UserError(f"--grid {key} would change no score, so there is nothing to rank.")

    def _require_held_out(self, config: Config) -> None:
        if self.trains and set(self.held_out) & training_levels(config):
            raise UserError(
                "Some of the held-out levels are trained on too, so they cannot rank the "
                "settings. Give --eval-games that share no level with --games or any movies."
            )
        if seen := sorted(trained_on(config, self.held_out)):
            more = f" and {len(seen) - 1} more" * (len(seen) > 1)
            raise UserError(
                f"The checkpoint trained on {seen[0]}{more}, so a score there is not held out. "
                "Rank on other levels, with --eval-games, or give another --checkpoint."
            )


def _named(sources: Sequence[Source]) -> dict[str, Any]:
    """What flags and `--set` have set, by `section.key`."""
    return {
        f"{section}.{key}": value
        for source in sources
        if source.role == "setting"
        for section, keys in source.values.items()
        for key, value in keys.items()
    }


def _without(source: Source, names: Collection[str]) -> Source:
    values = {
        section: {key: value for key, value in keys.items() if f"{section}.{key}" not in names}
        for section, keys in source.values.items()
    }
    return source._replace(values=values)


def _grid_layers(combination: Combination) -> list[Source]:
    return _unchecked([source._replace(name="--grid") for source in setting_sources(combination)])


def _unchecked(sources: Sequence[Source]) -> list[Source]:
    """A key that matters to the sweep may still do nothing in some of its combinations."""
    return [source._replace(role="stored") for source in sources]


def _in_all(reasons: Iterable[dict[str, str]]) -> dict[str, str]:
    first, *others = reasons
    return {key: reason for key, reason in first.items() if all(key in each for each in others)}
