"""Variables over a map: numbers as arrows, and categories at their centres."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from unbend.diagnostics.explanation import Explanation
from unbend.plot.arguments import require_kind
from unbend.plot.axis_counts import variance_shares
from unbend.plot.dots import Rows, draw_dots, draw_key
from unbend.plot.maps import AXIS_LABELS, MAX_NAMES, map_axes, names_to_write
from unbend.plot.text import name_points

_MOST_ARROWS = 12
_MOST_CENTRES = 24
_INK = "#8f1d00"


def explanation(
    Y: ArrayLike,
    explained: Explanation,
    color: ArrayLike | None = None,
    names: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    axis_labels: Sequence[str] = AXIS_LABELS,
    max_variables: int = _MOST_ARROWS,
) -> Axes:
    """Draw the result of `explain` over its map: the variables that fit best, and beyond chance.

    An arrow points the way that a number grows, and is as long as its correlation with the map.
    A diamond marks the centre of a category. The other arguments are as for `scatter`.
    """
    require_kind(explained, "clearest", "the result of explain")
    arrows, centres = {}, dict[str, np.ndarray]()
    for name, fit in explained.clearest(max_variables).iterrows():
        if fit.kind == "numeric":
            arrows[str(name)] = fit.filter(like="axis_").to_numpy(float)[:2] * fit.r2**0.5
        elif len(centres) + len(places := explained.centres[name]) <= _MOST_CENTRES:
            centres |= {f"{name}: {level}": at.to_numpy()[:2] for level, at in places.iterrows()}
    return _scatter_with_marks(Rows.of(Y), color, names, arrows, centres, ax, axis_labels)


def share_labels(model: Any) -> list[str]:
    """`axis_labels` for a fitted `PCA` or `ClassicalMDS`, with each axis's share, as in `scree`."""
    axis = "PCo" if hasattr(model, "goodness_of_fit_") else "PC"
    return [f"{axis} {i + 1} ({share:.1%})" for i, share in enumerate(variance_shares(model))]


def biplot(
    model: Any,
    color: ArrayLike | None = None,
    names: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    max_arrows: int = _MOST_ARROWS,
) -> Axes:
    """Draw the map of a fitted `PCA`, with an arrow for each of the variables that weigh most.

    An arrow is the variable's covariance with each standardised axis; on standardised data, its
    correlation. All arrows share one scale. `color` and `names` are as for `scatter`.
    """
    remedy = "For arrows on any other map, draw the result of explain with plot.explanation."
    require_kind(model, "components_", "a fitted PCA", remedy)
    loadings = model.components_[:2].T * np.sqrt(model.explained_variance_[:2])
    numbered = [f"Column {i + 1}" for i in range(len(loadings))]
    variables = getattr(model, "feature_names_in_", numbered)
    longest = np.argsort(-np.linalg.norm(loadings, axis=1), kind="stable")[:max_arrows]
    arrows = {str(variables[i]): loadings[i] for i in longest}
    rows = Rows.of(model._fitted_state.model.embedding, names=getattr(model, "row_names_", None))
    return _scatter_with_marks(rows, color, names, arrows, {}, ax, share_labels(model))


def _scatter_with_marks(
    rows: Rows,
    color: ArrayLike | None,
    names: ArrayLike | None,
    arrows: dict[str, np.ndarray],
    centres: dict[str, np.ndarray],
    ax: Axes | None,
    axis_labels: Sequence[str],
) -> Axes:
    """The arrows start in the middle, and the longest reaches about as far as the rows do."""
    written, points = names_to_write(rows, names, MAX_NAMES), rows.in_the_plane[rows.is_placed]
    ax = map_axes(ax, rows, len(written) + len(arrows) + len(centres), axis_labels=axis_labels)
    draw_dots(ax, points, draw_key(ax, rows, color))

    origin = points.mean(axis=0)
    vectors = np.reshape(list(arrows.values()), (-1, min(rows.n_axes, 2)))
    reach = np.quantile(np.linalg.norm((points - origin)[:, : rows.n_axes], axis=1), 0.8)
    tips = vectors * reach / (np.linalg.norm(vectors, axis=1).max(initial=0) or 1)
    marks = np.vstack([tips + origin[: rows.n_axes], *centres.values()])
    if rows.n_axes == 1:  # each on a line of its own
        marks = np.column_stack([marks, np.linspace(0.9, 0.1, len(marks))])
    for tip in marks[: len(arrows)]:
        tail = origin[0], origin[1] if rows.n_axes > 1 else tip[1]
        style = {"arrowstyle": "-|>", "color": _INK, "lw": 1, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", tuple(tip), tail, arrowprops=style, in_layout=False)
    ax.plot(*marks[len(arrows) :].T, "D", color=_INK, markeredgecolor="white", markersize=7)
    ax.update_datalim(marks)
    ax.margins(0.1)
    if texts := [*arrows, *centres, *written.values()]:
        colors = [_INK] * len(marks) + ["black"] * len(written)
        name_points(ax, np.vstack([marks, points[list(written)]]), texts, halo=True, colors=colors)
    return ax
