"""Users' words on a figure."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

_LONGEST = 32
_FONT_SIZE = 7
_GAP = 3  # points between a dot and its name
_LETTER_WIDTH = 0.6  # of the font size, on average
_SIDES = list(product((1, -1), (1, -1, 0)))
_ALIGN_X, _ALIGN_Y = {1: "left", -1: "right"}, {1: "bottom", 0: "center", -1: "top"}


def shorten(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "\N{HORIZONTAL ELLIPSIS}"


def name_points(ax: Axes, points: np.ndarray, names: Iterable[str], **style: Any) -> None:
    """Write each name on whichever side of its point covers the fewest dots and names."""
    ax.autoscale_view()
    ax.apply_aspect()
    points_per_pixel = 72 / ax.figure.dpi
    spots = ax.transData.transform(points) * points_per_pixel
    frame = Bbox(ax.bbox.get_points() * points_per_pixel)
    covered = [Bbox([spot - _GAP / 2, spot + _GAP / 2]) for spot in spots]
    for point, spot, name in zip(points, spots, map(shorten, names), strict=True):
        boxes = {side: _box(spot, side, name) for side in _SIDES}
        across, up = min(boxes, key=lambda side: _clashes(boxes[side], covered, frame))
        covered.append(boxes[across, up])
        ax.annotate(
            name,
            tuple(point),
            xytext=(across * _GAP, up * _GAP / 2),
            textcoords="offset points",
            ha=_ALIGN_X[across],
            va=_ALIGN_Y[up],
            fontsize=_FONT_SIZE,
            parse_math=False,
            **style,
        )


def _box(spot: np.ndarray, side: tuple[int, int], name: str) -> Bbox:
    """Roughly the room that a name takes on that side of a spot, in points."""
    half = np.array([_LETTER_WIDTH * len(name), 1]) * _FONT_SIZE / 2
    centre = spot + side * (half + np.array([_GAP, _GAP / 2]))
    return Bbox([centre - half, centre + half])


def _clashes(box: Bbox, covered: list[Bbox], frame: Bbox) -> int:
    return box.count_overlaps(covered) + (box.x0 < frame.x0 or box.x1 > frame.x1)
