"""What the cells of a self-organizing map (SOM) stand for, variable by variable."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_hex

from unbend.core.errors import InputError
from unbend.core.palette import BLUE, GREY, MISSING, PAPER
from unbend.plot.colors import Categories, class_colors
from unbend.plot.frames import panels
from unbend.plot.som import cell_axes
from unbend.plot.text import shorten
from unbend.plot.tiling import Tiling

MOST_PLANES = 36
_MOST_BARS = 14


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
    frame = pd.DataFrame(variables, columns=getattr(variables, "columns", None))
    frame = frame.infer_objects().select_dtypes(["number", "bool"]).astype(float)
    if len(frame) != len(model.labels_) or frame.empty:
        raise InputError(f"variables needs numbers for each of the {len(model.labels_):,} rows.")
    return frame.groupby(model.labels_).mean().reindex(range(len(model.grid_)))
