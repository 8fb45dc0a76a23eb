"""Sharing rollouts among the learners, by how each has scored lately."""

import numpy as np


def normalized(values: np.ndarray) -> np.ndarray:
    """From 0 for the least to 1 for the greatest, or all 0.5 if they are equal."""
    spread = np.ptp(values)
    return (values - values.min()) / spread if spread else np.full(len(values), 0.5)


def confidence_bounds(values: np.ndarray, counts: np.ndarray, coefficient: float) -> np.ndarray:
    """U_i = normalised value_i + c sqrt(ln(all rollouts) / rollouts_i). No count may be 0."""
    return normalized(values) + coefficient * np.sqrt(np.log(counts.sum()) / counts)


def annealed(values: np.ndarray, temperature: float) -> np.ndarray:
    """Boltzmann weights: near equal when hot, and all on the best when cold."""
    return np.exp((normalized(values) - 1) / max(temperature, 1e-6))


def allocate(weights: np.ndarray, rollouts: int, rng: np.random.Generator) -> np.ndarray:
    """Each learner's rollouts, in proportion to its weight, with the fractions left to chance."""
    edges = np.cumsum(weights / weights.sum() * rollouts)
    return np.bincount(
        edges[:-1].searchsorted(rng.random() + np.arange(rollouts), "right"), minlength=len(weights)
    )
