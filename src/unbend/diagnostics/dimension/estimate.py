"""The estimators of dimension as their callers see them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from unbend.core.errors import InputError, notify
from unbend.core.running import Seed, make_rng, running
from unbend.core.validation import require_rows
from unbend.diagnostics.dimension import neighborhoods, scaling_laws
from unbend.diagnostics.dimension.cloud import Cloud
from unbend.diagnostics.dimension.consensus import Estimator, consensus
from unbend.diagnostics.dimension.result import Dimension
from unbend.metrics.catalogue import MetricChoice, make_metric
from unbend.metrics.rows import Rows

ESTIMATORS: dict[str, Estimator] = {
    "auto": consensus,
    "box": scaling_laws.box,
    "covering": scaling_laws.covering,
    "correlation": scaling_laws.correlation,
    "local_pca": neighborhoods.local_pca,
    "mle": neighborhoods.mle,
    "twonn": neighborhoods.twonn,
}
_LEAST_ROWS = 10


def intrinsic_dimension(
    X: Any,
    method: str = "auto",
    *,
    metric: MetricChoice = "euclidean",
    metric_params: Mapping[str, Any] | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = -1,
    device: str = "cpu",
    verbose: bool = False,
) -> Dimension:
    """Estimate how many numbers it takes to say where a row lies among its neighbours.

    Copies of rows are set aside. Of more than 50,000 rows, or 10,000 under a metric with no fast
    search, a sample of that size is used.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n_samples, n_features)
    method : {"auto", "correlation", "mle", "twonn", "covering", "box", "local_pca"}
        "auto" runs those that suit the data, makes up for their shortfall on a sample of this
        size, and gives an interval. It warns when they disagree. "box" and "covering" suit only
        dimensions up to 2.5. "box" and "local_pca" need coordinates, and not just distances.
    metric, metric_params, random_state, n_jobs, device, verbose
        As for the estimators.

    Returns
    -------
    Dimension
        `.dimension`, `.curve`, `.fit_range` and `.notes`; from "auto", `.interval` and
        `.estimates` too.

    Examples
    --------
    >>> from sklearn.datasets import make_swiss_roll
    >>> round(intrinsic_dimension(make_swiss_roll(2000, random_state=0)[0]).dimension)
    2
    """
    if not isinstance(method, str) or method not in ESTIMATORS:
        raise InputError(f"Unknown method {method!r}. Use one of {', '.join(ESTIMATORS)}.")
    comparing = make_metric(metric, metric_params)
    with running(n_jobs, device, verbose):
        cloud = Cloud.of(Rows.read(X, comparing), make_rng(random_state))
        require_rows(len(cloud), _LEAST_ROWS, "Copies aside, an estimate of dimension")
        if method == "twonn":
            cloud.n_neighbors = 2
        found = ESTIMATORS[method](cloud)
    found = replace(found, notes=found.notes + _too_few_rows(found.dimension, len(cloud)))
    for note in found.notes:
        notify(note)
    return found


def _too_few_rows(dimension: float, n_rows: int) -> tuple[str, ...]:
    """By the bound of Eckmann and Ruelle (1992)."""
    if n_rows ** (2 / dimension) >= 10:
        return ()
    needed = f"{10 ** (dimension / 2):,.0f}" if dimension < 10 else f"10^{dimension / 2:.0f}"
    return (
        f"A sample of {n_rows:,} rows is too small to confirm {dimension:.3g} dimensions, which "
        f"would take about {needed} rows. The true number may be higher.",
    )
