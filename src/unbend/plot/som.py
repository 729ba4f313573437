"""A self-organizing map (SOM, or Kohonen map): its training, counts, U-matrix and classes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator
from scipy.cluster.hierarchy import dendrogram

from unbend.core.palette import BLUE, GREY, MISSING
from unbend.methods.som.ward import CellClasses
from unbend.plot.colors import class_colors, tinted
from unbend.plot.frames import chart_axes, new_axes, panels
from unbend.plot.tiling import Tiling

_MOST_NUMBERED = 400
_MOST_LEAVES = 100


def som_convergence(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a fitted `SOM`'s or `GrowingSOM`'s quantisation error after each epoch."""
    ax = chart_axes(ax, "Epoch", "Quantisation error")
    ax.plot(np.arange(len(model.history_)) + 1, model.history_, ".-", color=BLUE)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_ylim(bottom=0)
    return ax


def som_counts(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw how many rows have each cell as their best-matching unit (BMU). Empty cells are grey."""
    tiling, counts = Tiling.of(model.grid_), model.counts_
    ax = _shade(ax, tiling, np.where(counts > 0, counts, np.nan), "Blues", "Rows", vmin=0)
    if len(counts) <= _MOST_NUMBERED and counts.max() < 1000:
        _number(ax, tiling, counts, np.where(counts > 0.6 * counts.max(), "white", "black"))
    return ax


def som_distances(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the U-matrix: mean distances between adjacent codebook vectors. Ridges part groups."""
    heights = model.code_distances().mean(axis=1, where=model.grid_.steps == 1)
    return _shade(ax, Tiling.of(model.grid_), heights, "magma_r", "Distance to the neighbours")


def som_classes(model: Any, classes: CellClasses, *, ax: Axes | None = None) -> Axes:
    """Draw the result of `model.cluster()`: each cell's class, beside Ward's tree and its cut."""
    tiling, labels = Tiling.of(model.grid_), classes.cell_labels
    colors = class_colors(classes.n_clusters)
    ax, (cells, tree) = panels(ax, 2, (5.5, 4.5))
    tiling.draw(cells, facecolors=tinted(colors, 0.55)[labels])
    cells.set_xlabel(tiling.note, fontsize=9)
    if len(labels) <= _MOST_NUMBERED:
        _number(cells, tiling, labels, np.full(len(labels), "black"))
    _draw_tree(tree, classes, colors)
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
