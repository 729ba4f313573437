"""A map as a scatter plot."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from unbend.core.errors import InputError
from unbend.plot.colors import Categories, Gradient, color_by, plain_rgba
from unbend.plot.text import name_points, shorten

_MOST_NAMED = 60
_MOST_AS_VECTORS = 5_000
_MOST_ROUND = 100_000  # beyond this a dot is a pixel or two, and squares draw much faster
_BATCH = 25_000  # Matplotlib holds the GIL, and so delays Ctrl-C, while it draws one collection


def scatter(
    Y: ArrayLike,
    color: ArrayLike | None = None,
    names: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    title: str | None = None,
    axis_labels: Sequence[str] = ("Axis 1", "Axis 2"),
) -> Axes:
    """Draw a map, with dots sized to suit their number.

    Parameters
    ----------
    Y : array of shape (n_samples, n_components)
        The first two axes are drawn, on one scale. A single axis is spread out vertically at
        random. Rows with NaN are left out.
    color : array of shape (n_samples,), optional
        Text, categories and up to 20 different whole numbers get a legend; other numbers get a
        colour bar. A pandas or Polars series lends its name to either.
    names : array of shape (n_samples,), optional
        Written beside the dots, if there are at most 60.
    ax : Axes, optional
        Where to draw. By default, on a new figure that pyplot does not know about.
    title : str, optional
    axis_labels : sequence of str

    Examples
    --------
    >>> ax = scatter([[0, 0], [1, 2], [3, 1]], color=["a", "b", "a"])
    >>> ax.figure.savefig("map.pdf")  # doctest: +SKIP
    """
    Y = _as_map(Y)
    is_placed = np.isfinite(Y).all(axis=1)
    points = _in_the_plane(Y[is_placed])
    labels = None if color is None else _per_row(color, "color", is_placed)
    row_names = None if names is None else _per_row(names, "names", is_placed)
    coloring = None if labels is None else color_by(labels)

    if ax is None:
        ax = Figure(figsize=(7, 5.5 if Y.shape[1] > 1 else 3.5), layout="constrained").subplots()
    _draw_frame(ax, Y.shape[1], title, axis_labels)
    _draw_dots(ax, points, coloring)
    if coloring is not None:
        key_title = getattr(color, "name", None)
        coloring.draw_key(ax, "" if key_title is None else shorten(str(key_title)))
    if row_names is not None and len(points) <= _MOST_NAMED:
        name_points(ax, points, ["" if pd.isna(name) else str(name) for name in row_names])
    elif isinstance(coloring, Categories) and coloring.need_names_on_map:
        _name_categories(ax, points, coloring)
    return ax


def _as_map(Y: ArrayLike) -> np.ndarray:
    Y = np.asarray(Y, dtype=float)
    if Y.ndim not in (1, 2) or Y.size == 0:
        raise InputError(f"Y must have one row per point and one column per axis; got {Y.shape}.")
    Y = Y.reshape(len(Y), -1)
    if not np.isfinite(Y).all(axis=1).any():
        raise InputError("Y has no row without NaN or infinity, so there is nothing to draw.")
    return Y


def _per_row(values: ArrayLike, parameter: str, is_placed: np.ndarray) -> pd.Series:
    if np.shape(values) != is_placed.shape:
        raise InputError(
            f"{parameter} needs one value for each of the {len(is_placed)} rows of Y; "
            f"got shape {np.shape(values)}."
        )
    return pd.Series(values)[is_placed]


def _in_the_plane(Y: np.ndarray) -> np.ndarray:
    if Y.shape[1] > 1:
        return Y[:, :2]
    return np.column_stack([Y, np.random.default_rng(0).random(len(Y))])


def _draw_frame(ax: Axes, n_axes: int, title: str | None, axis_labels: Sequence[str]) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=8)
    ax.set_xlabel(axis_labels[0], parse_math=False)
    if n_axes == 1:
        ax.spines["left"].set_visible(False)
        ax.set_yticks([])
    else:
        ax.set_ylabel(axis_labels[1], parse_math=False)
        ax.set_aspect("equal", adjustable="datalim")
    if n_axes > 2:
        title = f"{title} (first 2 of {n_axes} axes)" if title else f"First 2 of {n_axes} axes"
    if title:
        ax.set_title(title, parse_math=False)


def _draw_dots(ax: Axes, points: np.ndarray, coloring: Categories | Gradient | None) -> None:
    n_points = len(points)
    # In random order no class hides another, and only the grey points go underneath.
    order = np.random.default_rng(0).permutation(n_points)
    if coloring is not None:
        order = order[np.argsort(~coloring.background[order], kind="stable")]
    rgba = plain_rgba(n_points) if coloring is None else coloring.rgba[order]
    decades = np.log10(n_points)
    rgba[:, 3] = np.interp(decades, [2, 4, 6], [0.95, 0.75, 0.4])
    diameter = np.interp(decades, [2, 3, 4, 5, 6], [5.5, 3.4, 1.8, 0.8, 0.35])
    for start in range(0, n_points, _BATCH):
        batch = slice(start, start + _BATCH)
        ax.scatter(
            points[order[batch], 0],
            points[order[batch], 1],
            s=diameter**2,
            c=rgba[batch],
            marker="o" if n_points <= _MOST_ROUND else "s",
            linewidths=0,
            snap=False,
            rasterized=n_points > _MOST_AS_VECTORS,
        )


def _name_categories(ax: Axes, points: np.ndarray, categories: Categories) -> None:
    named = range(categories.n_named)
    centres = np.array([np.median(points[categories.codes == code], axis=0) for code in named])
    halo = [withStroke(linewidth=2, foreground="white")]
    name_points(ax, centres, categories.names[: categories.n_named], path_effects=halo)
