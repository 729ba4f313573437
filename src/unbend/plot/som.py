"""A self-organizing map (SOM, or Kohonen map): its training, and what its cells stand for."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator
from scipy.cluster.hierarchy import dendrogram

from unbend.core.errors import InputError
from unbend.core.palette import BLUE, GREY, MISSING, PAPER
from unbend.core.row_names import each_in_row_order, in_row_order
from unbend.core.validation import plain
from unbend.methods.som.ward import CellClasses
from unbend.plot.arguments import require_kind, require_som
from unbend.plot.colors import Categories, class_colors, tinted
from unbend.plot.frames import chart_axes, new_axes, panels
from unbend.plot.text import shorten
from unbend.plot.tiling import Tiling

_MOST_NUMBERED = 400
_MOST_LEAVES = 100
MOST_PLANES = 36
_MOST_BARS = 14


def som_convergence(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a fitted `SOM`'s or `GrowingSOM`'s quantisation error after each epoch."""
    require_som(model)
    ax = chart_axes(ax, "Epoch", "Quantisation error")
    ax.plot(np.arange(len(model.history_)) + 1, model.history_, ".-", color=BLUE)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_ylim(bottom=0)
    return ax


def som_counts(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw how many rows have each cell as their best-matching unit (BMU). Empty cells are grey."""
    require_som(model)
    tiling, counts = Tiling.of(model.grid_), model.counts_
    ax = _shade(ax, tiling, np.where(counts > 0, counts, np.nan), "Blues", "Rows", vmin=0)
    if len(counts) <= _MOST_NUMBERED and counts.max() < 1000:
        _number(ax, tiling, counts, np.where(counts > 0.6 * counts.max(), "white", "black"))
    return ax


def som_distances(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the U-matrix: mean distances between adjacent codebook vectors. Ridges part groups."""
    require_som(model)
    heights = model.code_distances().mean(axis=1, where=model.grid_.steps == 1)
    return _shade(ax, Tiling.of(model.grid_), heights, "magma_r", "Distance to the neighbours")


def som_classes(model: Any, classes: CellClasses, *, ax: Axes | None = None) -> Axes:
    """Draw the result of `model.cluster()`: each cell's class, beside Ward's tree and its cut."""
    require_som(model)
    require_kind(classes, "cell_labels", "the result of model.cluster() as its classes")
    tiling, labels = Tiling.of(model.grid_), classes.cell_labels
    colors = class_colors(classes.n_clusters)
    ax, (cells, tree) = panels(ax, 2, (5.5, 4.5))
    tiling.draw(cells, facecolors=tinted(colors, 0.55)[labels])
    cells.set_xlabel(tiling.note, fontsize=9)
    if len(labels) <= _MOST_NUMBERED:
        _number(cells, tiling, labels, np.full(len(labels), "black"))
    _draw_tree(tree, classes, colors)
    return ax


def som_planes(model: Any, variables: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw one component plane of a SOM (Kohonen map) for each variable, up to 36.

    Parameters
    ----------
    model : a fitted SOM or GrowingSOM
    variables : data frame or array with a row for each fitted row, optional
        Draw each cell's mean of these, say in their original units, in place of the codebook
        vectors. Empty cells are then grey. A map of precomputed distances needs them.
    ax : Axes, optional
        It is split into panels.
    """
    require_som(model)
    tiling, values = Tiling.of(model.grid_), _cell_values(model, variables)
    if values.shape[1] > MOST_PLANES:
        raise InputError(
            f"{values.shape[1]:,} planes are too many to read. Pick up to {MOST_PLANES} columns "
            "with variables=, or use som_profiles."
        )
    width, height = 2.4 * tiling.extent / tiling.extent.max()
    ax, planes = panels(
        ax, values.shape[1], (max(width, 1.2) + 0.7, max(height, 0.8) + 0.4), tiling.note
    )
    colors = colormaps["viridis"].with_extremes(bad=MISSING)
    for plane, (name, column) in zip(planes, values.items(), strict=True):
        cells = tiling.draw(plane, array=column.to_numpy(), cmap=colors, lw=0.2)
        plane.set_title(shorten(str(name)), fontsize=9, parse_math=False)
        bar = plane.figure.colorbar(cells, cax=plane.inset_axes((1.03, 0.05, 0.04, 0.9)))
        bar.ax.tick_params(labelsize=7)
    return ax


def som_profiles(model: Any, variables: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw each cell's codebook vector inside it. The arguments are those of `som_planes`.

    Up to 14 variables are bars, up or down from the rows' mean, each on a scale of its own. More
    are a line, on one scale, as suits curves.
    """
    require_som(model)
    tiling, values = Tiling.of(model.grid_), _cell_values(model, variables)
    ax = cell_axes(ax, tiling, inches=float(np.clip(0.8 * tiling.extent.max(), 6, 16)))
    tiling.draw(ax, facecolors=PAPER, lw=1.5)
    if values.shape[1] <= _MOST_BARS:
        means = values.mul(model.counts_, axis=0).sum() / values.notna().T.dot(model.counts_)
        _draw_bars(ax, tiling, values - means)
    else:
        low, high = np.nanmin(values), np.nanmax(values)
        across, up = np.broadcast_arrays(
            np.linspace(-0.5, 0.5, values.shape[1]), (values.to_numpy() - low) / (high - low) - 0.5
        )
        lines = tiling.centres[:, None] + np.stack([across, up], axis=2) * tiling.room
        ax.add_collection(LineCollection(list(lines), colors=BLUE, linewidths=0.9))
    return ax


def cell_axes(ax: Axes | None, tiling: Tiling, inches: float = 6) -> Axes:
    width, height = inches * tiling.extent / tiling.extent.max()
    ax = ax or new_axes((max(width, 3.5) + 1.2, max(height, 2) + 0.5))
    ax.set_xlabel(tiling.note, fontsize=9)
    return ax


def _shade(
    ax: Axes | None,
    tiling: Tiling,
    values: np.ndarray,
    colors: str,
    label: str,
    vmin: float | None = None,
) -> Axes:
    ax = cell_axes(ax, tiling)
    cells = tiling.draw(ax, array=values, cmap=colors, clim=(vmin, None))
    cells.set_cmap(cells.get_cmap().with_extremes(bad=MISSING))
    ax.figure.colorbar(cells, ax=ax, shrink=0.7, aspect=30, label=label).ax.tick_params(labelsize=8)
    return ax


def _number(ax: Axes, tiling: Tiling, numbers: np.ndarray, colors: np.ndarray) -> None:
    size = min(10, 110 / tiling.extent.max())
    for (x, y), number, color in zip(tiling.centres, numbers, colors, strict=True):
        ax.text(x, y, str(number), color=color, size=size, ha="center", va="center_baseline")


def _draw_tree(ax: Axes, classes: CellClasses, colors: np.ndarray) -> None:
    labels = list(classes.cell_labels)  # and then each merge's, or -1 where it joins two classes
    for left, right in classes.linkage[:, :2].astype(int):
        labels.append(labels[left] if labels[left] == labels[right] else -1)
    tree = dendrogram(
        classes.linkage,
        p=max(_MOST_LEAVES, classes.n_clusters),
        truncate_mode="lastp",
        no_plot=True,
        link_color_func=lambda node: GREY if labels[node] < 0 else to_hex(colors[labels[node]]),
    )
    branches = np.stack([tree["icoord"], tree["dcoord"]], axis=2)
    chart_axes(ax, "Cells", "Ward's distance").set_xticks([])
    ax.add_collection(LineCollection(list(branches), colors=tree["color_list"], linewidths=1.2))
    heights = np.concatenate([[0], classes.linkage[:, 2]])[::-1]
    if classes.n_clusters > 1:
        cut = heights[classes.n_clusters - 2 : classes.n_clusters].mean()
        ax.axhline(cut, color="black", lw=0.8, ls="--")
    ax.autoscale_view()
    ax.set_ylim(bottom=0)
    if np.isfinite(classes.stability):
        ax.set_title(f"Stability across seeds: {classes.stability:.2f}", fontsize=10)


def _draw_bars(ax: Axes, tiling: Tiling, deviations: pd.DataFrame) -> None:
    heights = (deviations / deviations.abs().max() / 2).fillna(0).to_numpy()
    n_cells, n_bars = heights.shape
    across = (np.arange(n_bars)[:, None] + [0.08, 0.92, 0.92, 0.08]) / n_bars - 0.5
    corners = np.stack(np.broadcast_arrays(across, heights[..., None] * [0, 0, 1, 1]), axis=3)
    bars = tiling.centres[:, None, None] + corners * tiling.room
    colors = class_colors(n_bars)
    ax.add_collection(
        PolyCollection(list(bars.reshape(-1, 4, 2)), facecolors=np.tile(colors, (n_cells, 1)), lw=0)
    )
    means = tiling.centres[:, None] + np.array([[-0.5, 0], [0.5, 0]]) * tiling.room
    ax.add_collection(LineCollection(list(means), colors=GREY, linewidths=0.4))
    key = Categories(list(map(str, deviations)), [*map(to_hex, colors)], np.arange(n_bars), n_bars)
    key.draw_key(ax, "From left to right")


def _cell_values(model: Any, variables: Any) -> pd.DataFrame:
    if variables is None:
        if model.metric == "precomputed":
            raise InputError("A map of distances has no variables of its own. Give variables=.")
        numbered = [f"Column {i + 1}" for i in range(model.n_features_in_)]
        names = getattr(model, "feature_names_in_", numbered)
        return pd.DataFrame(model.codebook_, columns=names).dropna(axis="columns", how="all")
    fitted = getattr(model, "row_names_", None)
    variables = in_row_order(each_in_row_order(plain(variables), fitted), fitted, "variables")
    frame = pd.DataFrame(variables, columns=getattr(variables, "columns", None))
    frame = frame.infer_objects().select_dtypes(["number", "bool"]).astype(float)
    if len(frame) != len(model.labels_) or frame.empty:
        raise InputError(f"variables needs numbers for each of the {len(model.labels_):,} rows.")
    return frame.groupby(model.labels_).mean().reindex(range(len(model.grid_)))
