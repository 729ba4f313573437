"""A map of images, shown by the images themselves."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from numpy.typing import ArrayLike

from unbend.core.errors import InputError
from unbend.core.palette import GREY
from unbend.plot.dots import Rows, draw_key
from unbend.plot.frames import on_paper
from unbend.plot.maps import AXIS_LABELS, draw_rows, map_axes

_SPACING = 1.25  # between the centres of two images, in their own sizes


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


def _as_pictures(pictures: ArrayLike, n_rows: int) -> np.ndarray:
    pictures = np.asarray(pictures)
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
