"""Optuna's choice of combinations, each from the scores of those before it."""

import importlib.util
import logging
import random
from collections.abc import Callable, Collection
from typing import Any

from sonic_agents.errors import UserError
from sonic_agents.sweeps.space import MAX_COMBINATIONS, Choices, Combination, Range

logger = logging.getLogger(__name__)

_RANDOM_TRIALS = 5  # Before the sampler has anything to go by.
_MAX_REPEATS = 10  # In a row, by the sampler. Then a combination is drawn at random.
_MAX_DRAWS = 20 * MAX_COMBINATIONS  # Enough to find the last that is untried.

Point = tuple[float, ...]  # For each key, a number of its range or an index into its list.


def require_optuna(trials: int) -> None:
    if trials > MAX_COMBINATIONS:
        raise UserError(f"--trials is over the limit of {MAX_COMBINATIONS:,}.")
    if importlib.util.find_spec("optuna") is None:
        raise UserError("--trials needs Optuna: pip install optuna")


def search(
    space: Choices, trials: int, seed: int, score: Callable[[Combination], float | None]
) -> None:
    """Score `trials` different combinations.

    It needs no stored study: given the same scores, it makes the same choices again.
    """
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    failed, draws = optuna.trial.TrialState.FAIL, random.Random(seed)
    tried: set[Point] = set()
    repeats = 0
    while len(tried) < trials:
        if repeats == _MAX_REPEATS:
            if (untried := _draw_untried(space, tried, draws)) is None:
                logger.warning("There are only %d combinations, and all were tried.", len(tried))
                return
            study.enqueue_trial(dict(zip(space, untried, strict=True)))
        trial = study.ask()
        point = tuple(_suggest(trial, name, values) for name, values in space.items())
        repeats = repeats + 1 if point in tried else 0
        found = None if repeats else score(_combination(space, point))
        tried.add(point)
        study.tell(trial, found, state=failed if found is None else None)


def _combination(space: Choices, point: Point) -> Combination:
    return {
        name: number if isinstance(values, Range) else values[int(number)]
        for (name, values), number in zip(space.items(), point, strict=True)
    }


def _suggest(trial: Any, name: str, values: list[Any] | Range) -> Any:
    if not isinstance(values, Range):
        return trial.suggest_categorical(name, list(range(len(values))))
    low, high = values
    is_wide = low > 0 and high >= 10 * low
    if isinstance(low, int) and isinstance(high, int):
        return trial.suggest_int(name, low, high, log=is_wide)
    return _rounded(trial.suggest_float(name, low, high, log=is_wide), values)


def _draw_untried(space: Choices, tried: Collection[Point], draws: random.Random) -> Point | None:
    def draw(values: list[Any] | Range) -> float:
        if not isinstance(values, Range):
            return draws.randrange(len(values))
        low, high = values
        if isinstance(low, int) and isinstance(high, int):
            return draws.randint(low, high)
        return _rounded(draws.uniform(low, high), values)

    points = (tuple(map(draw, space.values())) for _ in range(_MAX_DRAWS))
    return next((point for point in points if point not in tried), None)


def _rounded(number: float, limits: Range) -> float:
    """Short enough to read in a folder's name. Rounding it again changes nothing."""
    return number if number in limits else min(max(float(f"{number:.3g}"), limits[0]), limits[1])
