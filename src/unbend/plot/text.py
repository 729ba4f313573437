"""Users' words on a figure."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

_LONGEST = 32
_FONT_SIZE = 7
_GAP = 3  # points between a dot and its name
_LETTER_WIDTH = 0.6  # of the font size, on average
_SIDES = [(1, 1), (1, -1), (1, 0), (-1, 1), (-1, -1), (-1, 0), (0, 1), (0, -1)]
_PASSES = 3  # later passes let early names make room for late ones
_ALIGN_X = {1: "left", 0: "center", -1: "right"}
_ALIGN_Y = {1: "bottom", 0: "center", -1: "top"}


def shorten(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "\N{HORIZONTAL ELLIPSIS}"


def name_points(ax: Axes, points: np.ndarray, names: list[str], **style: Any) -> None:
    """Write each name on the side of its point where it hides the least."""
    names = [shorten(name) for name in names]
    for point, name, (across, up) in zip(points, names, _sides(ax, points, names), strict=True):
        ax.annotate(
            name,
            tuple(point),
            xytext=(across * _GAP, up * _GAP),
            textcoords="offset points",
            ha=_ALIGN_X[across],
            va=_ALIGN_Y[up],
            fontsize=_FONT_SIZE,
            parse_math=False,
            **style,
        )


def _sides(ax: Axes, points: np.ndarray, names: list[str]) -> list[tuple[int, int]]:
    figure = ax.figure.figure  # the outermost one, if `ax` is in a subfigure
    figure.draw_without_rendering()  # settles the layout, and so where the dots will be
    spots = ax.transData.transform(points) * 72 / figure.dpi
    frame = ax.bbox.get_points() * 72 / figure.dpi
    dots = np.stack([spots - _GAP, spots + _GAP], axis=1)
    placed = np.zeros_like(dots)
    sides = [_SIDES[0]] * len(names)
    for row in [*range(len(names))] * _PASSES:
        obstacles = np.delete(np.vstack([dots, placed]), [row, len(dots) + row], axis=0)
        boxes = {side: _box(spots[row], side, names[row]) for side in _SIDES}
        sides[row] = min(boxes, key=lambda side: _lost_area(boxes[side], obstacles, frame))
        placed[row] = boxes[sides[row]]
    return sides


def _box(spot: np.ndarray, side: tuple[int, int], name: str) -> np.ndarray:
    """Roughly the lower and upper corners of a name on that side of a spot, in points."""
    half = np.array([_LETTER_WIDTH * len(name), 1]) * _FONT_SIZE / 2
    centre = spot + side * (half + _GAP)
    return np.array([centre - half, centre + half])


def _lost_area(box: np.ndarray, obstacles: np.ndarray, frame: np.ndarray) -> int:
    """How much of a box lies on obstacles or outside the frame, rounded so that ties are ties."""
    return round(_overlap(box, obstacles) + _overlap(box, box) - _overlap(box, frame))


def _overlap(box: np.ndarray, others: np.ndarray) -> float:
    extents = np.minimum(box[1], others[..., 1, :]) - np.maximum(box[0], others[..., 0, :])
    return float(extents.clip(min=0).prod(axis=-1).sum())
