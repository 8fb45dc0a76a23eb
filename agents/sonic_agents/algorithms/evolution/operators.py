"""Selection, crossover and mutation, for the agents that breed whole networks."""

from collections.abc import Sequence

import numpy as np

from sonic_agents.agent import Arrays


def tournament(scores: Sequence[float], size: int, rng: np.random.Generator) -> int:
    """The index of the best of `size` drawn at random."""
    return int(max(rng.integers(len(scores), size=size), key=scores.__getitem__))


def row_crossover(first: Arrays, second: Arrays, rng: np.random.Generator) -> Arrays:
    """Each unit comes whole, its weights and its bias, from one parent or the other."""
    child, picks = {}, dict[str, np.ndarray]()
    for name in sorted(first):
        rows = picks.setdefault(name.rpartition(".")[0], rng.random(len(first[name])) < 0.5)
        child[name] = first[name].copy()
        child[name][rows] = second[name][rows]
    return child


def single_point_crossover(first: Arrays, second: Arrays, rng: np.random.Generator) -> Arrays:
    """With the weights in one line, the first's up to a random point, and the second's after it."""
    point, child = int(rng.integers(1, sum(array.size for array in first.values()))), {}
    for name in sorted(first):
        cut = max(point, 0)
        joined = np.concatenate([first[name].ravel()[:cut], second[name].ravel()[cut:]])
        child[name], point = joined.reshape(first[name].shape), point - joined.size
    return child


def mutate_weights(
    weights: Arrays, share: float, strength: float, rng: np.random.Generator
) -> Arrays:
    """Multiply a `share` of the weights by 1 + `strength` times a standard normal."""
    mutated = {}
    for name in sorted(weights):
        mutated[name] = array = weights[name].copy()
        chosen = rng.random(array.shape) < share
        array[chosen] *= 1 + strength * rng.standard_normal(chosen.sum(), np.float32)
    return mutated


def sbx(
    first: np.ndarray, second: np.ndarray, eta: float, uniform: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Simulated binary crossover (Deb and Agrawal 1995), given a draw in [0, 1) for each gene.

    The children lie about the parents' mean, beta times as far apart, where beta^(eta + 1) is
    2u up to u = 1/2, and 1 / (2 (1 - u)) above. A larger eta keeps them nearer the parents.
    """
    beta = np.where(uniform <= 0.5, 2 * uniform, 1 / (2 * (1 - uniform))) ** (1 / (eta + 1))
    mean, half = (first + second) / 2, beta * (first - second) / 2
    return mean + half, mean - half
