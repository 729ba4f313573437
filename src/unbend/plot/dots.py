"""Rows as dots, which most figures are built on."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from unbend.core.errors import InputError
from unbend.core.row_names import Names, in_row_order
from unbend.core.validation import plain
from unbend.plot.colors import Categories, Gradient, color_by, plain_rgba
from unbend.plot.text import shorten

MOST_AS_VECTORS = 5_000
_MOST_ROUND = 100_000  # beyond this a dot is a pixel or two, and squares draw much faster
_BATCH = 25_000  # Matplotlib holds the GIL, and so delays Ctrl-C, while it draws one collection


@dataclass(frozen=True)
class Rows:
    """A caller's points, some of which may have no place."""

    positions: np.ndarray  # (n_samples, n_axes)
    is_placed: np.ndarray
    source: Any  # what names the rows, if anything does

    @classmethod
    def of(cls, points: ArrayLike, parameter: str = "Y", names: Names = None) -> Self:
        source, points = points if names is None else names, as_numbers(points, parameter)
        if points.ndim not in (1, 2) or points.size == 0:
            raise InputError(
                f"{parameter} must have one row per point and one column per axis; "
                f"got {points.shape}."
            )
        points = points.reshape(len(points), -1)
        is_placed = np.isfinite(points).all(axis=1)
        if not is_placed.any():
            raise InputError(
                f"{parameter} has no row without NaN or infinity, so there is nothing to draw."
            )
        return cls(points, is_placed, source)

    @property
    def n_axes(self) -> int:
        return self.positions.shape[1]

    @property
    def in_the_plane(self) -> np.ndarray:
        """The first two axes of every row. A single axis is spread out vertically at random."""
        if self.n_axes > 1:
            return self.positions[:, :2]
        heights = np.random.default_rng(0).random(len(self.positions))
        return np.column_stack([self.positions, heights])

    def placed(self, values: ArrayLike, parameter: str) -> pd.Series:
        """Of one value per row, those that will be drawn."""
        values = in_row_order(values, self.source, parameter)
        if np.shape(values) != self.is_placed.shape:
            raise InputError(
                f"{parameter} needs one value for each of the {len(self.positions)} rows; "
                f"got shape {np.shape(values)}."
            )
        return pd.Series(values)[self.is_placed]

    def require_pairs(self, shape: tuple[int, ...], parameter: str) -> None:
        n_rows = len(self.positions)
        if shape != (n_rows, n_rows):
            raise InputError(
                f"{parameter} needs a row and a column for each of the {n_rows} points; "
                f"got shape {shape}."
            )


def as_numbers(values: Any, parameter: str) -> np.ndarray:
    if hasattr(values, "fit") and not hasattr(values, "__array__"):
        raise InputError(
            f"{parameter} takes an array, such as a fitted attribute of the model; got the "
            f"{type(values).__name__} itself."
        )
    return np.asarray(plain(values), dtype=float)


def draw_key(
    ax: Axes, rows: Rows, color: ArrayLike | None, shown: bool = True
) -> Categories | Gradient | None:
    """Choose the colours of the placed rows and, if `shown`, explain them beside the axes."""
    if color is None:
        return None
    coloring = color_by(rows.placed(color, "color"))
    if shown:
        title = getattr(color, "name", None)
        coloring.draw_key(ax, "" if title is None else shorten(str(title)))
    return coloring


def draw_dots(
    ax: Axes, points: np.ndarray, coloring: Categories | Gradient | None, crowding: float = 1
) -> None:
    """In two dimensions or three, sized to suit their number, or `crowding` times as many."""
    n_points = len(points)
    # In random order no class hides another, and only the grey points go underneath.
    order = np.random.default_rng(0).permutation(n_points)
    if coloring is not None:
        order = order[np.argsort(~coloring.background[order], kind="stable")]
    rgba = plain_rgba(n_points) if coloring is None else coloring.rgba[order]
    decades = np.log10(n_points * crowding)
    rgba[:, 3] = np.interp(decades, [2, 4, 6], [0.95, 0.75, 0.4])
    diameter = np.interp(decades, [2, 3, 4, 5, 6], [5.5, 3.4, 1.8, 0.8, 0.35])
    style: dict[str, Any] = {
        "s": diameter**2,
        "marker": "o" if n_points <= _MOST_ROUND else "s",
        "linewidths": 0,
        "snap": False,
        "rasterized": n_points > MOST_AS_VECTORS,
    }
    for start in range(0, n_points, _BATCH):
        batch = slice(start, start + _BATCH)
        style["c"] = rgba[batch]
        ax.scatter(*points[order[batch]].T, **style)
