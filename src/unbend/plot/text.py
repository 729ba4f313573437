"""Users' words on a figure."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patheffects import withStroke
from matplotlib.textpath import text_to_path

from unbend.plot.frames import on_paper
from unbend.plot.placement import Place, place_names

_LONGEST = 32
_PADDING = np.array([2.5, 1.5])  # points kept clear around a name, across and up
_LEADER = {"arrowstyle": "-", "color": "#333333", "lw": 0.4, "shrinkA": 0, "shrinkB": 2}


def shorten(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "\N{HORIZONTAL ELLIPSIS}"


def name_points(
    ax: Axes,
    points: np.ndarray,
    names: list[str],
    *,
    halo: bool = False,
    colors: list[str] | None = None,
) -> None:
    """Write each name where it hides the least. A halo keeps it clear of what lies under it."""
    names = [shorten(name) for name in names]
    font = FontProperties(size=float(np.interp(len(names), [10, 40], [10, 7.5])))
    sizes = np.array([size_of(name, font) for name in names]) + _PADDING
    spots, frame = on_paper(ax, points)
    places, colors = place_names(spots, sizes, frame), colors or ["black"] * len(names)
    for point, name, place, color in zip(points, names, places, colors, strict=True):
        ax.annotate(
            name,
            tuple(point),
            xytext=tuple(place.offset),
            textcoords="offset points",
            arrowprops=_leader(place),
            color=color,
            ha="center",
            va="center",
            fontproperties=font,
            parse_math=False,
            path_effects=[withStroke(linewidth=2, foreground="white")] if halo else [],
            in_layout=False,  # or the layout would move the dots from under their names
        )


def size_of(name: str, font: FontProperties) -> tuple[float, float]:
    width, _, _ = text_to_path.get_text_width_height_descent(name, font, ismath=False)
    return width, font.get_size_in_points()


def _leader(place: Place) -> dict[str, Any] | None:
    if not place.needs_leader:
        return None
    return {**_LEADER, "relpos": tuple((1 - place.side) / 2), "patchA": None}
