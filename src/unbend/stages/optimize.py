"""The schedules that take a start layout to a finished map."""

from typing import Any

import numpy as np
from scipy.optimize import curve_fit

from unbend.backends.cpu.sampled_layout import SampledLayout
from unbend.backends.cpu.tree_layout import TreeLayout
from unbend.core.progress import steps
from unbend.core.types import Array


def fit_umap_curve(min_dist: float) -> tuple[float, float]:
    """The a and b for which 1 / (1 + a d^2b) is flat up to `min_dist`, then decays as exp(-d)."""
    distances = np.linspace(0, 3, 300)[1:]
    wanted = np.minimum(1, np.exp(min_dist - distances))
    (a, b), _ = curve_fit(lambda d, a, b: 1 / (1 + a * d ** (2 * b)), distances, wanted)
    return float(a), float(b)


def optimize_umap(
    graph: Any, start: Array, a: float, b: float, n_epochs: int, rng: np.random.Generator
) -> Array:
    """Anneal: long steps and a weak push untangle the groups, then short steps settle them."""
    first_rate, first_repulsion, last_repulsion, ramp = 3.0, 0.5, 3.5, 0.3
    layout = SampledLayout(graph, start, a, b)
    seeds = rng.integers(2**64, size=n_epochs, dtype=np.uint64)
    for epoch in steps("Laying out", n_epochs):
        done = epoch / n_epochs
        repulsion = first_repulsion * (last_repulsion / first_repulsion) ** min(1, done / ramp)
        layout.step(first_rate * (1 - done) ** 2, repulsion, seeds[epoch])
    return layout.coordinates()


def optimize_tsne(
    graph: Any, start: Array, n_steps: int, early_exaggeration: float, learning_rate: float | None
) -> tuple[Array, float]:
    """The map and its Kullback-Leibler divergence.

    The pull is exaggerated for a quarter of the steps, then eased off. Without a `learning_rate`,
    each step takes the largest that is stable: n / (4 exaggeration), in scikit-learn's units.
    """
    hold, release = 0.25, 0.08
    layout = TreeLayout(graph, start)
    for step in steps("Laying out", n_steps):
        strength = float(np.clip(1 - (step / n_steps - hold) / release, 0, 1))
        exaggeration = float(early_exaggeration) ** strength
        rate = 1 / exaggeration if learning_rate is None else 4 * learning_rate / len(start)
        layout.step(rate, exaggeration, momentum=0.8 if strength else 0.9)
    return layout.coordinates(), layout.kl_divergence()
