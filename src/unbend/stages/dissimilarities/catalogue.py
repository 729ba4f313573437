"""Every metric, one line each. The exact matrix and the neighbour search both read this."""

from collections.abc import Callable, Mapping
from functools import partial
from inspect import signature
from typing import Any

from unbend.core.errors import InputError
from unbend.core.types import Table
from unbend.core.validation import as_table
from unbend.stages.dissimilarities import categories, counts, curves, norms
from unbend.stages.dissimilarities.base import Dissimilarity
from unbend.stages.dissimilarities.functions import Function

Metric = str | Callable[..., float]

METRICS: dict[str, type[Dissimilarity]] = {
    "euclidean": norms.Euclidean,
    "manhattan": norms.Manhattan,
    "chebyshev": norms.Chebyshev,
    "minkowski": norms.Minkowski,
    "cosine": norms.Cosine,
    "correlation": norms.Correlation,
    "chi2": counts.ChiSquare,
    "chi2_profile": counts.ChiSquareOfProfiles,
    "kl": counts.KullbackLeibler,
    "jensenshannon": counts.JensenShannon,
    "hellinger": counts.Hellinger,
    "braycurtis": counts.BrayCurtis,
    "jaccard": counts.Jaccard,
    "hamming": categories.Hamming,
    "gower": categories.Gower,
    "curve": curves.Curve,
    "epigraph": curves.Epigraph,
}


def make_dissimilarity(
    metric: Metric, params: Mapping[str, Any] | None = None
) -> Dissimilarity | None:
    """The metric, before it has read any rows; None for "precomputed"."""
    params = params or {}
    if callable(metric):
        return Function(partial(metric, **params))
    if metric not in (*METRICS, "precomputed"):
        raise InputError(
            f"Unknown metric {metric!r}. Use one of {', '.join(METRICS)}, precomputed, "
            "or a function."
        )
    known = parameters_of(metric)
    if unknown := [str(name) for name in params if name not in known]:
        raise InputError(
            f"The metric {metric!r} takes {', '.join(known) or 'no parameters'}; "
            f"got {', '.join(unknown)}."
        )
    return METRICS[metric](**params) if metric in METRICS else None


def read_table(
    X: Any, dissimilarity: Dissimilarity | None, owner: Any = None, *, reset: bool = True
) -> Table:
    """`X` as a float table of rows for `dissimilarity` or, without one, of distances."""
    if dissimilarity is None:
        return as_table(X, owner, reset=reset, gaps=True)
    return dissimilarity.read(X, owner, reset=reset)


def takes_gaps(metric: Metric) -> bool:
    kind = _kind(metric)
    return kind.takes_gaps if kind else metric == "precomputed"


def parameters_of(metric: Metric) -> list[str]:
    kind = _kind(metric)
    return list(signature(kind).parameters) if kind else []


def _kind(metric: Metric) -> type[Dissimilarity] | None:
    return METRICS.get(metric) if isinstance(metric, str) else None
