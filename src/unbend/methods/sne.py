"""Stochastic neighbour embedding (Hinton and Roweis, 2002)."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
from scipy.special import entr

from unbend.core.constraints import Count, Positive
from unbend.core.errors import InputError
from unbend.core.types import Array, Neighbors
from unbend.core.validation import as_init
from unbend.formulas.forces import umap_forces
from unbend.graph.affinities import (
    neighbors_for_perplexity,
    perplexity_affinities,
    perplexity_weights,
)
from unbend.layout.initialization import Init, initialize
from unbend.layout.optimize import optimize_sne
from unbend.methods.model import LayoutModel, merge_duplicates
from unbend.methods.settings import MetricSettings
from unbend.metrics.rows import Rows

MAX_ROWS = 30_000
_LONGEST_EDGE = 5  # on a finished map a typical edge is about 1


@dataclass(frozen=True)
class SneSettings(MetricSettings):
    n_components: Count = 2
    _: KW_ONLY
    perplexity: Positive = 30.0
    symmetric: bool = False
    max_iter: Count = 500
    init: Init = "pca"


@dataclass(frozen=True, eq=False)
class SneModel(LayoutModel):
    kl_divergence: float
    n_iter: int

    forces = umap_forces(1.0, 1.0)  # which is the Student t kernel


def fit_sne(
    rows: Rows,
    settings: SneSettings,
    rng: np.random.Generator,
    *,
    neighbors: Neighbors | None = None,
    earlier: Array | None = None,
) -> SneModel:
    init = as_init(settings.init, len(rows), settings.n_components)
    distinct = merge_duplicates(rows, neighbors)
    if len(distinct) > MAX_ROWS:
        raise InputError(
            f"SNE takes at most {MAX_ROWS:,} distinct rows; got {len(distinct):,}. Use TSNE, or "
            "fit on a sample and transform the rest."
        )

    (found, spacing), perplexity = neighbors_for_perplexity(distinct, settings.perplexity, rng)
    graph = perplexity_affinities(found, perplexity)
    weights = graph.data if settings.symmetric else perplexity_weights(found.distances, perplexity)
    entropy = float(entr(weights).sum(dtype=np.float64))

    sizes = lambda *_: 1.0, _LONGEST_EDGE
    layout = initialize(graph, distinct, init, settings.n_components, *sizes, rng, earlier)
    best = optimize_sne(graph, layout, settings.symmetric, settings.max_iter)

    divergence = max(0.0, (best.loss - entropy) / len(distinct))
    embedding = distinct.with_duplicates(best.points)
    return SneModel(embedding, spacing, distinct.numbers, divergence, best.n_steps)
