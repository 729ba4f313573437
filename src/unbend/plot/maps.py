"""A map as a scatter plot: by itself, under projected new rows, or under its rows' images."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from numpy.typing import ArrayLike

from unbend.core.errors import InputError
from unbend.core.palette import GREY
from unbend.core.validation import plain
from unbend.neighbors.novelty import NOVEL
from unbend.plot.colors import Categories, Gradient, shades
from unbend.plot.dots import Rows, draw_dots, draw_key
from unbend.plot.frames import new_axes, on_paper, open_frame
from unbend.plot.text import name_points

AXIS_LABELS = ("Axis 1", "Axis 2")
MAX_NAMES = 100
_ROOM_FOR_NAMES = 0.09  # the margin around the dots, as a share of their range
_MOST_RINGED = 300
_SIGNPOST_GREY = "#666666"
_SPACING = 1.25  # between the centres of two images, in their own sizes


def scatter(
    Y: ArrayLike,
    color: ArrayLike | None = None,
    names: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    title: str | None = None,
    axis_labels: Sequence[str] = AXIS_LABELS,
    max_names: int = MAX_NAMES,
    key: bool = True,
) -> Axes:
    """Draw a map, with dots sized to suit their number.

    Parameters
    ----------
    Y : array of shape (n_samples, n_components)
        The first two axes are drawn, on one scale. A single axis is spread out vertically at
        random. Rows with NaN are left out.
    color : array of shape (n_samples,), optional
        Text, categories and up to 20 different whole numbers get a legend; other numbers get a
        colour bar. A pandas or Polars series lends its name to either. A pandas series, here or in
        `names`, is matched to the rows of `Y` by its index.
    names : array of shape (n_samples,), optional
        Written beside the dots or, in a crowd, at the end of a line. Leave a name empty to
        skip it.
    ax : Axes, optional
        Where to draw. By default, on a new figure that pyplot does not know about.
    title : str, optional
    axis_labels : sequence of str
    max_names : int
        If there are more names than this, none is written. A new figure grows to hold them.
    key : bool
        False leaves out the legend or the colour bar, for panels that share one.

    Examples
    --------
    >>> ax = scatter([[0, 0], [1, 2], [3, 1]], color=["a", "b", "a"])
    >>> ax.figure.savefig("map.pdf")  # doctest: +SKIP
    """
    rows = Rows.of(Y)
    written = names_to_write(rows, names, max_names)
    ax = map_axes(ax, rows, len(written), title, axis_labels)
    draw_rows(ax, rows, draw_key(ax, rows, color, key), written)
    return ax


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
        ax.margins(_ROOM_FOR_NAMES)
        name_points(ax, np.vstack([new[list(written)], old_spots]), texts, halo=True, colors=colors)
    return ax


def images(
    Y: ArrayLike,
    pictures: ArrayLike,
    color: ArrayLike | None = None,
    *,
    size: float = 26,
    cmap: str = "gray",
    ax: Axes | None = None,
    title: str | None = None,
    axis_labels: Sequence[str] = AXIS_LABELS,
) -> Axes:
    """Draw a map with small images at their points: as many as fit without overlapping.

    Parameters
    ----------
    Y : array of shape (n_samples, n_components)
    pictures : array of shape (n_samples, height, width), or with 3 or 4 colour channels last
        Greys share one scale. Colours run from 0 to 1, or to 255 if they are integers.
    size : float
        The longer side of an image, in points.
    cmap : str
        The colour map for greys; "gray_r" suits ink on paper.
    color, ax, title, axis_labels
        As for `scatter`.

    Examples
    --------
    >>> ax = images([[0, 0], [1, 2]], [np.eye(4), np.tri(4)])
    """
    rows = Rows.of(Y)
    pictures = _as_pictures(pictures, len(rows.positions))
    ax = map_axes(ax, rows, title=title, axis_labels=axis_labels)
    ax.margins(0.07)
    draw_rows(ax, rows, draw_key(ax, rows, color), names={})
    placed, points = np.flatnonzero(rows.is_placed), rows.in_the_plane
    height, width = pictures.shape[1:3]
    zoom = size / max(height, width)
    spots, _ = on_paper(ax, points[placed])
    scale = Normalize(np.nanmin(pictures), np.nanmax(pictures))
    for row in placed[_spread_out(spots, _SPACING * zoom * np.array([width, height]))]:
        image = OffsetImage(pictures[row], zoom=zoom, cmap=cmap, norm=scale)
        border = {"edgecolor": GREY, "linewidth": 0.8}
        ax.add_artist(AnnotationBbox(image, points[row], pad=0, bboxprops=border))
    return ax


def names_to_write(rows: Rows, names: ArrayLike | None, max_names: int) -> dict[int, str]:
    """By position among the placed rows."""
    if names is None:
        return {}
    texts = rows.placed(names, "names").reset_index(drop=True).dropna().astype(str)
    texts = texts[texts.str.strip() != ""]
    return texts.to_dict() if len(texts) <= max_names else {}


def map_axes(
    ax: Axes | None,
    rows: Rows,
    n_names: int = 0,
    title: str | None = None,
    axis_labels: Sequence[str] = AXIS_LABELS,
) -> Axes:
    growth = max(1, n_names / 50) ** 0.5
    ax = ax or new_axes((7 * growth, (5.5 if rows.n_axes > 1 else 3.5) * growth))
    open_frame(ax)
    ax.locator_params(nbins=6)  # more would collide in a small panel, where they have decimals
    ax.set_xlabel(axis_labels[0], parse_math=False)
    if rows.n_axes == 1:
        ax.spines["left"].set_visible(False)
        ax.set_yticks([])
    else:
        ax.set_ylabel(axis_labels[1], parse_math=False)
        ax.set_aspect("equal", adjustable="datalim")
    if rows.n_axes > 2:
        shown = f"2 of {rows.n_axes} axes"
        title = f"{title} (first {shown})" if title else f"First {shown}"
    if title:
        ax.set_title(title, parse_math=False)
    return ax


def draw_rows(
    ax: Axes, rows: Rows, coloring: Categories | Gradient | None, names: dict[int, str]
) -> None:
    points = rows.in_the_plane[rows.is_placed]
    needs_halo = ax.has_data() or len(names) < len(points)
    draw_dots(ax, points, coloring)
    if names:
        ax.margins(_ROOM_FOR_NAMES)
        name_points(ax, points[list(names)], list(names.values()), halo=needs_halo)
    elif isinstance(coloring, Categories) and coloring.need_names_on_map:
        _name_categories(ax, points, coloring)


def _name_categories(ax: Axes, points: np.ndarray, categories: Categories) -> None:
    named = range(categories.n_named)
    centres = np.array([np.median(points[categories.codes == code], axis=0) for code in named])
    name_points(ax, centres, categories.names[: categories.n_named], halo=True)


def _as_pictures(pictures: ArrayLike, n_rows: int) -> np.ndarray:
    pictures = np.asarray(pictures if np.ndim(pictures) > 3 else plain(pictures))
    if pictures.ndim < 3 or len(pictures) != n_rows or pictures.shape[3:] not in [(), (3,), (4,)]:
        raise InputError(
            f"pictures must have shape ({n_rows}, height, width), with or without colour "
            f"channels; got {pictures.shape}. Unfold flat rows with reshape(-1, height, width)."
        )
    return pictures


def _spread_out(spots: np.ndarray, clearance: np.ndarray) -> list[int]:
    """Rows that keep clear of each other. The outermost go first, as they show what an axis is."""
    waiting = np.argsort(-np.hypot(*(spots - spots.mean(axis=0)).T), kind="stable")
    chosen = []
    while len(waiting):
        chosen.append(waiting[0])
        waiting = waiting[(np.abs(spots[waiting] - spots[waiting[0]]) >= clearance).any(axis=1)]
    return chosen
