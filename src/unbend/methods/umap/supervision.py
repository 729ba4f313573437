"""Weakening the links of a neighbour graph between rows whose labels or targets differ."""

from typing import Any

import numpy as np
import scipy.sparse

from unbend.methods.umap.targets import Labels, Targets

_UNKNOWN_PENALTY = 1.0
_MOST_PENALTY = 20.0  # a row among strangers only must keep some links
_FAINT = 1e-3  # of a row's strongest link


def supervise(graph: Any, targets: Labels | Targets, weight: float) -> Any:
    """A link between two classes fades by exp(-2.5 / (1 - weight)), and one to an unlabelled row
    by exp(-1). Each row's strongest link then returns to 1, as in any fuzzy graph.
    """
    degrees = np.diff(graph.indptr)
    unlikeness = targets.unlikeness(np.arange(len(degrees)).repeat(degrees), graph.indices)
    penalties = np.nan_to_num(unlikeness * 2.5 / max(1 - weight, 1e-6), nan=_UNKNOWN_PENALTY)
    weights = graph.data * np.exp(-np.minimum(penalties, _MOST_PENALTY))
    weights /= np.maximum.reduceat(weights, graph.indptr[:-1]).repeat(degrees)
    weights[weights < _FAINT] = 0
    links = scipy.sparse.csr_matrix((weights, graph.indices, graph.indptr), graph.shape, copy=True)
    return (links + links.T - links.multiply(links.T)).astype(np.float32)
