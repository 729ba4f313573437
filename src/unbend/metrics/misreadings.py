"""Signs that a table holds something else than its metric takes it for."""

import numpy as np
import scipy.sparse

from unbend.core.errors import notify, spell
from unbend.core.tables import spread_sample
from unbend.core.types import Array, Table

_SAMPLE = 200
_MOST_ZEROS = 0.25  # of the pairs; with more it is an adjacency matrix, whose rows are features
_LEAST_PAIRS, _CLEAR_CORRELATION = 300, 0.2


def notify_if_distances(X: Table) -> None:
    """For a table that is about to be read as features."""
    if not isinstance(X, np.ndarray) or not 3 <= len(X) == X.shape[1]:
        return
    chosen = spread_sample(len(X), _SAMPLE)
    sample = X[np.ix_(chosen, chosen)]
    rounding = 1e-5 * np.fmax.reduce(sample, axis=None, initial=0)
    if (
        (np.abs(X.diagonal()) <= 100 * rounding).all()
        and not (sample < -rounding).any()
        and np.count_nonzero(sample == 0) - len(sample) <= _MOST_ZEROS * sample.size
        and np.allclose(sample, sample.T, rtol=0, atol=rounding, equal_nan=True)
    ):
        notify(
            "The input is square and symmetric with a zero diagonal, as distances are, but its "
            "columns were read as features. ",
            spell("For distances, use {metric:precomputed}, with a method that takes a metric."),
        )


def notify_if_affinities(X: Table) -> None:
    """For a neighbour graph that is about to be read as distances."""
    if isinstance(X, np.ndarray) and np.mean(X[spread_sample(len(X), 20)] == 0) > 0.75:
        X = scipy.sparse.csr_array(X)
    if not scipy.sparse.issparse(X) or not 0 < X.nnz < X.shape[0] ** 2 / 2:
        return
    if X.shape[0] != X.shape[1] or not X.data.max() <= 1 + 1e-6:
        return
    # Among few values, the way that ties were broken decides which neighbours are shared.
    is_graded = len(np.unique(X.data[spread_sample(X.nnz, 10 * _SAMPLE)])) > _SAMPLE / 4
    if is_graded and _rises_with_overlap(scipy.sparse.csr_array(X)):
        notify(
            "The graph's values are larger for closer rows, as in scanpy's connectivities, but "
            "were read as distances. Give distances, such as obsp['distances'], or convert these "
            "with from_similarity."
        )


def notify_if_falling(distances: Array, parameter: str) -> None:
    """For lists of neighbours, in which NaN is unknown."""
    steps = np.diff(distances[spread_sample(len(distances), _SAMPLE)].astype(float), axis=1)
    if (steps < 0).any(axis=1).mean() > 0.5 and not (steps > 0).any():
        notify(
            f"The values in {parameter} fall along each list, as similarities do, but were read "
            "as distances. Give distances, nearest first: for cosines, 1 minus each."
        )


def _rises_with_overlap(graph: Table) -> bool:
    """Close rows share more neighbours than far ones, so a distance falls as their number rises."""
    values, overlaps = [], []
    for row in spread_sample(graph.shape[0], _SAMPLE // 2):
        own = slice(*graph.indptr[row : row + 2])
        others = np.flatnonzero(graph.indices[own] != row)[:30]
        if len(others) > 1:
            linked = graph[graph.indices[own][others]]
            shared = np.r_[0, np.isin(linked.indices, graph.indices[own]).cumsum()][linked.indptr]
            overlap, value = np.diff(shared), graph.data[own][others].astype(float)
            values.extend(value - value.mean())
            overlaps.extend(overlap - overlap.mean())
    spread = np.linalg.norm(values) * np.linalg.norm(overlaps)
    return len(values) >= _LEAST_PAIRS and np.dot(values, overlaps) > _CLEAR_CORRELATION * spread
