"""From labels or values to colours, and the key that explains them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.lines import Line2D

from unbend.core.palette import BLUE, MISSING, Key, key_or_numbers, palette
from unbend.plot.text import shorten


@dataclass(frozen=True)
class Categories(Key):
    @property
    def palette(self) -> np.ndarray:
        return to_rgba_array(self.colors)

    @property
    def rgba(self) -> np.ndarray:
        return self.palette[self.codes]

    @property
    def background(self) -> np.ndarray:
        return self.codes >= self.n_named

    def draw_key(self, ax: Axes, title: str) -> None:
        dots = [Line2D([], [], marker="o", ls="", mew=0, color=color) for color in self.palette]
        legend = ax.legend(
            dots,
            [""] * len(dots),  # named below, as Matplotlib drops names that start with "_"
            title=title,
            loc="center left",
            bbox_to_anchor=(1.01, 0.5),
            alignment="left",
            frameon=False,
            fontsize=9,
            handletextpad=0.2,
        )
        legend.get_title().set_parse_math(False)
        for text, name in zip(legend.get_texts(), self.names, strict=True):
            text.set(text=shorten(name), parse_math=False)


@dataclass(frozen=True)
class Gradient:
    values: np.ndarray  # NaN where missing
    scale: ScalarMappable

    @property
    def rgba(self) -> np.ndarray:
        return self.scale.to_rgba(self.values)

    @property
    def background(self) -> np.ndarray:
        return np.isnan(self.values)

    def draw_key(self, ax: Axes, title: str) -> None:
        bar = ax.figure.colorbar(self.scale, ax=ax, shrink=0.7, aspect=30)
        bar.set_label(f"{title} (grey: missing)" if self.background.any() else title)
        bar.ax.yaxis.label.set_parse_math(False)
        bar.ax.tick_params(labelsize=8)


def plain_rgba(n_points: int) -> np.ndarray:
    return to_rgba_array(BLUE).repeat(n_points, axis=0)


def class_colors(n_classes: int) -> np.ndarray:
    """They repeat beyond 20."""
    return np.resize(to_rgba_array(palette(n_classes)), (n_classes, 4))


def tinted(rgba: np.ndarray, strength: float) -> np.ndarray:
    """Mixed with white."""
    return 1 - strength * (1 - rgba)


def color_by(labels: pd.Series) -> Categories | Gradient:
    found = key_or_numbers(labels)
    return Categories(**vars(found)) if isinstance(found, Key) else gradient(found)


def gradient(values: np.ndarray, colors: str = "viridis", trimmed: float = 0) -> Gradient:
    """The share `trimmed` at either end gets the end's colour, lest it take up the whole scale."""
    return shades(values, colors, *np.nanquantile(values, [trimmed, 1 - trimmed]))


def shades(values: np.ndarray, colors: str, low: float, high: float) -> Gradient:
    scale = ScalarMappable(Normalize(low, high), colormaps[colors].with_extremes(bad=MISSING))
    return Gradient(values, scale)
