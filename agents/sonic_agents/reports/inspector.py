"""What the page shows of an evolution run, after VINE (Wang et al. 2018). inspector.js draws it."""

import shlex
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from sonic_agents.runs.generations import Generation, Generations, Individual

MAX_POINTS = 100_000  # In a page. Past it, each generation's offspring are thinned.


def project(behaviours: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Two coordinates for each row, and the axes' names. With more columns, by PCA."""
    if behaviours.shape[1] == 1:
        return np.pad(behaviours, [(0, 0), (0, 1)]), ["final position", ""]
    if behaviours.shape[1] == 2:
        return behaviours, ["position on the way", "final position"]
    centred = behaviours - behaviours.mean(0)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    axes = directions[:, :-3:-1]
    axes = axes * np.where(axes.sum(0) < 0, -1, 1)  # So that further is to the right.
    shares = variances[:-3:-1].clip(0) / (variances.sum() or 1)
    return centred @ axes, [
        f"PC {n} ({share:.0%} of variance)" for n, share in enumerate(shares, 1)
    ]


def inspect(run_dir: Path) -> dict[str, Any] | None:
    """None for a run that has no generations."""
    records = Generations(run_dir)
    if not (numbers := records.numbers()):
        return None
    generations, behaviours = [], []
    for number in numbers:
        generation = records.read(number)
        shown = _thinned(generation.individuals, max(20, MAX_POINTS // len(numbers)))
        generations.append(_describe(generation, shown))
        behaviours += [generation.individuals[index].behaviour for index in shown]
    width = max(map(len, behaviours))  # A resume may have changed `behaviour_times`.
    places, axes = project(np.array([row + row[-1:] * (width - len(row)) for row in behaviours]))
    points = (point for generation in generations for point in generation["points"])
    for point, (x, y) in zip(points, places.round(1).tolist(), strict=True):
        point.update(x=x, y=y)
    command = f"sonic-agents record --run-dir {shlex.quote(str(run_dir.absolute()))}"
    return {"axes": axes, "command": command, "generations": generations}


def _thinned(individuals: list[Individual], count: int) -> list[int]:
    """About `count` indices, evenly over the scores, with the best and with all but offspring."""
    ranked = sorted(range(len(individuals)), key=lambda index: -individuals[index].score)
    others = [index for index, each in enumerate(individuals) if each.role != "offspring"]
    return sorted({*ranked[:: -(-len(ranked) // count)], *others})


def _describe(generation: Generation, shown: list[int]) -> dict[str, Any]:
    individuals = generation.individuals
    kept = [each.score for each in individuals if each.role in ("parent", "elite", "learner")]
    fields = {"role", "level", "score", "length", "name", "parents", "terms"}
    return {
        "number": generation.number,
        "steps": generation.steps,
        "count": len(individuals),
        "mean": fmean(each.score for each in individuals),
        "best": max(each.score for each in individuals),
        "kept": fmean(kept) if kept else None,
        "allocation": generation.allocation,
        "points": [
            {"index": index, **individuals[index].model_dump(include=fields, exclude_defaults=True)}
            for index in shown
        ],
    }
