"""How well a map keeps the distances."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from unbend.core.palette import VERMILION
from unbend.diagnostics.pairs import known_pairs, monotone_fit
from unbend.plot.dots import Rows, draw_dots
from unbend.plot.frames import chart_axes, new_axes


def shepard(
    dissimilarities: ArrayLike,
    Y: ArrayLike,
    *,
    monotone: bool = False,
    max_pairs: int = 20_000,
    ax: Axes | None = None,
) -> Axes:
    """Draw each pair's distance on the map against its dissimilarity: a Shepard diagram.

    Parameters
    ----------
    dissimilarities : array of shape (n_samples, n_samples)
        The two values of a pair are averaged. Pairs that are unknown (NaN) are left out.
    Y : array of shape (n_samples, n_components)
        The map. Distances are measured over all of its axes.
    monotone : bool
        Draw the best rising curve, which is all that NMDS aims at, in place of the line of
        equality.
    max_pairs : int
        If there are more pairs than this, a fixed random sample is drawn.
    ax : Axes, optional

    Examples
    --------
    >>> ax = shepard([[0, 3, 4], [3, 0, 5], [4, 5, 0]], [[0, 0], [3, 0], [0, 4]])
    """
    rows, matrix = Rows.of(Y), np.asarray(dissimilarities)
    rows.require_pairs(matrix.shape, "dissimilarities")
    given, mapped = known_pairs(matrix, rows.positions, max_pairs)
    ax = chart_axes(ax or new_axes((4.5, 4.2)), "Dissimilarity", "Distance on the map")
    draw_dots(ax, np.column_stack([given, mapped]), None)
    if monotone:
        fit = monotone_fit(given, mapped)
        ax.step(*fit, where="post", color=VERMILION, lw=1.2, label="Monotone fit")
    else:
        ax.plot([0, given.max()], [0, given.max()], color=VERMILION, lw=1.2, label="Equal")
    n_pairs = len(matrix) * (len(matrix) - 1) // 2
    sample = f"{len(given):,} of {n_pairs:,} pairs" if len(given) < n_pairs else None
    ax.legend(
        loc="upper left",
        frameon=False,
        fontsize=9,
        title=sample,
        title_fontsize=9,
        alignment="left",
    )
    return ax
