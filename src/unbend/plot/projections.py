"""Out-of-sample projection: new rows on a fitted map."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from unbend.neighbors.novelty import NOVEL
from unbend.plot.colors import shades
from unbend.plot.dots import Rows, draw_dots, draw_key
from unbend.plot.maps import AXIS_LABELS, MAX_NAMES, ROOM_FOR_NAMES, map_axes, names_to_write
from unbend.plot.text import name_points

_MOST_RINGED = 300
_SIGNPOST_GREY = "#666666"


def projection(
    fitted: ArrayLike,
    placed: ArrayLike,
    novelty: ArrayLike,
    color: ArrayLike | None = None,
    names: ArrayLike | None = None,
    *,
    signposts: Mapping[str, Sequence[float]] | None = None,
    ax: Axes | None = None,
    axis_labels: Sequence[str] = AXIS_LABELS,
) -> Axes:
    """Draw the result of `transform` over the `fitted` map, which is grey.

    The new rows are coloured by `color`, or else by their `novelty`. Up to 300 with a novelty above
    99 get a ring. `signposts` names places on the fitted map. The other arguments are as for
    `scatter`.
    """
    old, rows = Rows.of(fitted, "fitted"), Rows.of(placed, "placed")
    written = names_to_write(rows, names, MAX_NAMES)
    ax = map_axes(ax, rows, len(written), axis_labels=axis_labels)
    points = old.in_the_plane[old.is_placed]
    draw_dots(ax, points, shades(np.full(len(points), 0.3), "Greys", 0, 1))
    percentiles = rows.placed(novelty, "novelty").to_numpy(float)
    coloring = draw_key(ax, rows, color)
    if coloring is None:
        coloring = shades(percentiles, "viridis_r", 0, 100)
        coloring.draw_key(ax, "Novelty (percentile)")
    new = rows.in_the_plane[rows.is_placed]
    key = "Grey: the fitted rows."
    if 0 < len(novel := new[percentiles > NOVEL]) <= _MOST_RINGED:
        ax.plot(*novel.T, "o", ms=8.5, mfc="none", mec="black", mew=0.6)
        key += f" Ringed: novelty above {NOVEL}."
    ax.set_title(key, loc="right", fontsize=9)
    draw_dots(ax, new, coloring)
    if texts := [*written.values(), *(signposts or ())]:
        old_spots = Rows.of(list(signposts.values())).in_the_plane if signposts else new[:0]
        colors = ["black"] * len(written) + [_SIGNPOST_GREY] * len(old_spots)
        ax.margins(ROOM_FOR_NAMES)
        name_points(ax, np.vstack([new[list(written)], old_spots]), texts, halo=True, colors=colors)
    return ax
