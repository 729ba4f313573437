"""What the axes of a PCA hold."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from unbend.core.palette import BLUE, VERMILION
from unbend.plot.arrows import MOST_ARROWS, scatter_with_marks
from unbend.plot.frames import chart_axes


def share_labels(model: Any) -> list[str]:
    """`axis_labels` for the map of a fitted `PCA`, with each axis's share of the variance."""
    return [f"PC {i + 1} ({share:.1%})" for i, share in enumerate(model.explained_variance_ratio_)]


def scree(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each axis's share of the variance, and their running total.

    Fit the `PCA` with `n_components=None` to see all the axes.
    """
    shares = model.explained_variance_ratio_
    axes = np.arange(len(shares)) + 1
    ax = chart_axes(ax, "Axis", "Share of the variance")
    ax.bar(axes, shares, color=BLUE, label="Each axis")
    ax.plot(axes, shares.cumsum(), ".-", color=VERMILION, label="Total so far", clip_on=False)
    ax.set_ylim(0, 1)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False, fontsize=9)
    return ax


def biplot(
    model: Any,
    color: ArrayLike | None = None,
    names: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    max_arrows: int = MOST_ARROWS,
) -> Axes:
    """Draw the map of a fitted `PCA`, with an arrow for each of the variables that weigh most.

    An arrow is the variable's covariance with each standardised axis; on standardised data, its
    correlation. All arrows share one scale. `color` and `names` are as for `scatter`.
    """
    loadings = model.components_[:2].T * np.sqrt(model.explained_variance_[:2])
    numbered = [f"Column {i + 1}" for i in range(len(loadings))]
    variables = getattr(model, "feature_names_in_", numbered)
    longest = np.argsort(-np.linalg.norm(loadings, axis=1), kind="stable")[:max_arrows]
    arrows = {str(variables[i]): loadings[i] for i in longest}
    return scatter_with_marks(
        model._fitted.model.embedding, color, names, arrows, {}, ax, share_labels(model)
    )
