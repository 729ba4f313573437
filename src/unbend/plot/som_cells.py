"""The rows of a self-organizing map (SOM, or Kohonen map), inside their cells."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from unbend.core.palette import PAPER
from unbend.methods.som.ward import CellClasses
from unbend.plot.arguments import require_kind, require_som
from unbend.plot.colors import Categories, class_colors, tinted
from unbend.plot.dots import Rows, draw_dots, draw_key
from unbend.plot.frames import new_axes, on_paper
from unbend.plot.maps import names_to_write
from unbend.plot.som import cell_axes
from unbend.plot.text import shorten, size_of
from unbend.plot.tiling import Tiling

MAX_NAMES = 1000
_MOST_LINES = 30  # in one cell
_FONT_SIZE, _LARGEST_FONT, _LEADING = 8, 11, 1.15
_LARGEST_INCHES = 30


def som_rows(
    model: Any,
    color: ArrayLike | None = None,
    names: ArrayLike | None = None,
    classes: CellClasses | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw each row of a SOM in the cell of its best-matching unit (BMU), by name or as dots.

    Parameters
    ----------
    model : a fitted SOM or GrowingSOM
    color : array of shape (n_samples,), optional
        As for `scatter`.
    names : array of shape (n_samples,), optional
        Up to 1,000 are written, and up to 30 in a cell. A new figure grows to hold them.
    classes : the result of `model.cluster()`, optional
        Tints the cells.
    ax : Axes, optional
    """
    require_som(model)
    if classes is not None:
        require_kind(classes, "cell_labels", "the result of model.cluster() as its classes")
    tiling, cells = Tiling.of(model.grid_), model.labels_[model.labels_ >= 0]
    centres = np.where(model.labels_[:, None] < 0, np.nan, tiling.centres[model.labels_])
    rows = Rows.of(centres, names=getattr(model, "row_names_", None))
    lines = _lines(names_to_write(rows, names, MAX_NAMES), cells)
    if ax is None and len(lines):
        inches = tiling.extent * _room_needed(lines) / tiling.room * _FONT_SIZE / 72
        width, height = np.clip(inches, [5, 3], _LARGEST_INCHES)
        ax = new_axes((width + 0.3 + 1.5 * (color is not None), height + 0.9))
    ax = cell_axes(ax, tiling)
    coloring = draw_key(ax, rows, color)
    _draw_cells(ax, tiling, classes, coloring.n_named if isinstance(coloring, Categories) else 0)
    if len(lines):
        ax.set_aspect("auto")  # names are wider than they are tall
        _write(ax, tiling, lines, None if coloring is None else coloring.rgba)
    else:
        draw_dots(ax, tiling.spread(cells), coloring)
    return ax


def _lines(names: dict[int, str], cells: np.ndarray) -> pd.DataFrame:
    """By placed row: its text, its cell, its line in that cell and the number of lines there."""
    lines = pd.DataFrame({"text": map(shorten, names.values()), "cell": cells[list(names)]})
    lines = lines.set_axis(list(names)).sort_values("text", kind="stable")
    by_cell = lines.groupby("cell")["text"]
    lines = lines.assign(line=by_cell.cumcount(), total=by_cell.transform("size"))
    is_last = (lines.line == _MOST_LINES - 1) & (lines.total > _MOST_LINES)
    lines.loc[is_last, "text"] = [f"and {n - _MOST_LINES + 1} more" for n in lines.total[is_last]]
    return lines[lines.line < _MOST_LINES].assign(
        total=lambda kept: kept.total.clip(1, _MOST_LINES)
    )


def _room_needed(lines: pd.DataFrame) -> np.ndarray:
    """In units of the font's size."""
    font = FontProperties(size=_FONT_SIZE)
    widest = max(size_of(text, font)[0] for text in lines.text) / _FONT_SIZE
    return np.array([widest, _LEADING * lines.total.max()])


def _write(ax: Axes, tiling: Tiling, lines: pd.DataFrame, rgba: np.ndarray | None) -> None:
    (low, high), _ = on_paper(ax, np.array([[0, 0], tiling.room]))
    size = min(_LARGEST_FONT, *((high - low) / _room_needed(lines)))
    for row, text, cell, line, total in lines.itertuples():
        ax.annotate(
            text,
            tuple(tiling.centres[cell]),
            xytext=(0, ((total - 1) / 2 - line) * _LEADING * size),
            textcoords="offset points",
            color="black" if rgba is None else tuple(0.75 * rgba[row, :3]),  # darker, to be legible
            size=size,
            ha="center",
            va="center_baseline",
            parse_math=False,
            in_layout=False,
        )


def _draw_cells(ax: Axes, tiling: Tiling, classes: CellClasses | None, n_taken: int) -> None:
    """The first `n_taken` colours mean something else already."""
    if classes is None:
        tiling.draw(ax, facecolors=PAPER, lw=1.5)
        return
    tints = tinted(class_colors(n_taken + classes.n_clusters)[n_taken:], 0.22)
    tiling.draw(ax, facecolors=tints[classes.cell_labels], lw=1.5)
    key = Legend(
        ax,
        [Patch(color=tint) for tint in tints],
        [f"Class {label}" for label in range(classes.n_clusters)],
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=6,
        frameon=False,
        fontsize=9,
    )
    ax.add_artist(key).set_clip_on(False)
