"""From labels or values to colours, and the key that explains them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.lines import Line2D

from unbend.core.codes import are_codes
from unbend.plot.text import shorten

# Both palettes stay distinct under the common kinds of colour blindness.
_OKABE_ITO = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000"]
_PETROFF = [
    *("#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#832db6"),
    *("#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd"),
]
_EXTRA = [  # too many to be safe, so their categories are also named on the map
    *("#332288", "#117733", "#ee3377", "#009988", "#882255"),
    *("#bbcc33", "#ffaabb", "#000000", "#aa99ff", "#664400"),
]
BLUE, VERMILION, GREY = _OKABE_ITO[0], _OKABE_ITO[5], "#8c8c8c"
_OTHER, MISSING, PAPER = "#c4c4c4", "#dedede", "#f0f0f0"
_MOST_CATEGORIES = len(_PETROFF) + len(_EXTRA)


@dataclass(frozen=True)
class Categories:
    names: list[str]
    palette: np.ndarray  # (len(names), 4)
    codes: np.ndarray  # each point's position in `names`
    n_named: int  # the categories after these are "other" and "missing"

    @property
    def rgba(self) -> np.ndarray:
        return self.palette[self.codes]

    @property
    def background(self) -> np.ndarray:
        return self.codes >= self.n_named

    @property
    def need_names_on_map(self) -> bool:
        """Whether there are more than colour alone can tell apart."""
        return self.n_named > len(_PETROFF)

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
    return np.resize(_palette(n_classes), (n_classes, 4))


def tinted(rgba: np.ndarray, strength: float) -> np.ndarray:
    """Mixed with white."""
    return 1 - strength * (1 - rgba)


def color_by(labels: pd.Series) -> Categories | Gradient:
    """Numbers get a gradient, unless they are a few whole ones, which look like class codes."""
    if not pd.api.types.is_numeric_dtype(labels) or pd.api.types.is_bool_dtype(labels):
        return _categories(labels)
    values = labels.to_numpy(dtype=float, na_value=np.nan)
    values = np.where(np.isfinite(values), values, np.nan)
    if are_codes(values):
        return _categories(pd.Series(values, dtype="category").cat.rename_categories(int))
    return gradient(values)


def gradient(values: np.ndarray, colors: str = "viridis", trimmed: float = 0) -> Gradient:
    """The share `trimmed` at either end gets the end's colour, lest it take up the whole scale."""
    return shades(values, colors, *np.nanquantile(values, [trimmed, 1 - trimmed]))


def shades(values: np.ndarray, colors: str, low: float, high: float) -> Gradient:
    scale = ScalarMappable(Normalize(low, high), colormaps[colors].with_extremes(bad=MISSING))
    return Gradient(values, scale)


def _categories(labels: pd.Series) -> Categories:
    """The commonest labels get colours; the rare and the missing ones get greys."""
    counts = labels.value_counts(sort=False)
    counts = counts[[count > 0 and bool(str(label).strip()) for label, count in counts.items()]]
    named = list(counts.nlargest(_MOST_CATEGORIES).index)
    if isinstance(labels.dtype, pd.CategoricalDtype):
        named.sort(key=labels.cat.categories.get_loc)
    else:
        named.sort(key=_natural_order)
    names, palette = [str(label) for label in named], list(_palette(len(named)))
    values = labels.astype(object)
    codes = pd.Index(named, dtype=object).get_indexer(values)
    is_other = (codes < 0) & values.isin(list(counts.index)).to_numpy()
    for members, name, color in [
        (is_other, f"{len(counts) - len(named):,} more", _OTHER),
        ((codes < 0) & ~is_other, "missing", MISSING),
    ]:
        if members.any():
            codes[members] = len(names)
            names.append(f"({name})")
            palette.append(to_rgba_array(color)[0])
    return Categories(names, np.array(palette), codes, n_named=len(named))


def _palette(n_colors: int) -> np.ndarray:
    return to_rgba_array(_OKABE_ITO if n_colors <= len(_OKABE_ITO) else _PETROFF + _EXTRA)[
        :n_colors
    ]


def _natural_order(label: object) -> list[str | int]:
    """Sorts "week 2" before "week 10"."""
    parts = re.split("([0-9]+)", str(label).casefold())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]
