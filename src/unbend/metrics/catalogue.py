"""Every metric, one line each. The exact matrix and the neighbour search both read this."""

from collections.abc import Callable, Mapping
from functools import partial
from inspect import signature
from typing import Any

from unbend.core.errors import InputError
from unbend.metrics import categories, counts, curves, norms, sphere
from unbend.metrics.base import Metric
from unbend.metrics.functions import Function, OfPresence
from unbend.metrics.precomputed import Precomputed

MetricChoice = str | Callable[..., float]

METRICS: dict[str, type[Metric]] = {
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
# Other libraries' names, for scripts that were written for them.
ALIASES = {
    "l2": "euclidean",
    **dict.fromkeys(["l1", "cityblock", "taxicab"], "manhattan"),
    **dict.fromkeys(["infinity", "linf", "linfty", "linfinity"], "chebyshev"),
    "p": "minkowski",
    "matching": "hamming",
}
_OF_PRESENCE = ["dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
BORROWED: dict[str, Callable[..., Metric]] = {
    "sqeuclidean": norms.SquaredEuclidean,
    "seuclidean": norms.Standardized,
    "mahalanobis": norms.Mahalanobis,
    "haversine": sphere.Haversine,
    "canberra": partial(Function, "canberra"),
    **{name: partial(OfPresence, name) for name in _OF_PRESENCE},
    "sokalmichener": partial(OfPresence, "rogerstanimoto"),  # SciPy's two were one formula
}
_MAKERS: dict[str, Callable[..., Metric]] = {**METRICS, **BORROWED, "precomputed": Precomputed}


def make_metric(choice: MetricChoice, params: Mapping[str, Any] | None = None) -> Metric:
    """The metric, before it has read any rows."""
    params = params or {}
    if callable(choice):
        return Function(partial(choice, **params))
    if (maker := _maker(choice)) is None:
        raise InputError(
            f"Unknown metric {choice!r}. Use one of {', '.join(METRICS)}, precomputed, "
            "or a function."
        )
    known = parameters_of(choice)
    if unknown := [str(name) for name in params if name not in known]:
        raise InputError(
            f"The metric {choice!r} takes {', '.join(known) or 'no parameters'}; "
            f"got {', '.join(unknown)}."
        )
    return maker(**params)


def takes_missing(metric: MetricChoice) -> bool:
    return getattr(_maker(metric), "takes_missing", False)


def parameters_of(metric: MetricChoice) -> list[str]:
    maker = _maker(metric)
    return list(signature(maker).parameters) if maker else []


def _maker(metric: MetricChoice) -> Callable[..., Metric] | None:
    if not isinstance(metric, str):
        return None
    return _MAKERS.get(ALIASES.get(metric, metric))
