"""The curves behind an estimate of dimension, and behind a choice of neighbours."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import LogFormatter, MaxNLocator, PercentFormatter

from unbend.diagnostics.dimension.neighborhoods import PCA_SHARE
from unbend.diagnostics.dimension.result import Dimension
from unbend.diagnostics.neighborhood import FLAT, NeighborChoice
from unbend.plot.colors import BLUE, GREY, VERMILION
from unbend.plot.frames import chart_axes, panels

_WORDS = {
    "correlation": ("Correlation", "Radius", "Mean number of rows within it"),
    "box": ("Box counting", "Side of a box", "Boxes that hold a row"),
    "covering": ("Ball covering", "Radius", "Balls that cover the rows"),
    "twonn": ("Two nearest", "Second distance over first", "One row in this many exceeds it"),
    "mle": ("Maximum likelihood", "Neighbours", "Dimension"),
    "local_pca": ("Local PCA", "Number of axes", "Variance explained"),
}
_EVIDENCE = {
    "residual_variance": "Residual variance",
    "pieces": "Pieces of the graph",
    "mean_path": "Mean length of a path",
    "short_circuits": "Short circuits",
}


def dimension(found: Dimension, *, ax: Axes | None = None) -> Axes:
    """Draw the curve behind a result of `intrinsic_dimension`, with the fitted range shaded.

    That of "auto" gets a panel for each estimator. Local PCA shows how fast the variance of
    neighbourhoods of each size is explained.
    """
    if found.interval is not None:
        title = "Dimension {:.1f} ({:.1f} to {:.1f})".format(found.dimension, *found.interval)
        ax, frames = panels(ax, len(found.estimates), (3.7, 3.1), title)
        for frame, estimate in zip(frames, found.estimates.values(), strict=True):
            dimension(estimate, ax=frame)
        return ax
    title, x_label, y_label = _WORDS[found.method]
    ax = chart_axes(ax, x_label, y_label)
    ax.set_title(f"{title}: {found.dimension:.3g}", fontsize=10)
    if found.method == "local_pca":
        _draw_shares(ax, found)
        return ax
    scales, values = found.curve.to_numpy(float).T
    ax.axvspan(*found.fit_range, color=BLUE, alpha=0.08, lw=0)
    ax.plot(scales, values, "o", color=BLUE, markersize=3)
    if found.method == "mle":
        ax.plot(found.fit_range, [found.dimension] * 2, color=VERMILION)
        ax.set_ylim(0, 1.2 * values.max())
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    else:
        _draw_power_law(ax, found, scales, values)
    return ax


def _draw_power_law(ax: Axes, found: Dimension, scales: np.ndarray, counts: np.ndarray) -> None:
    ends = np.array(found.fit_range)
    is_fitted = (scales >= ends[0]) & (scales <= ends[1])
    slope = found.dimension if counts[-1] > counts[0] else -found.dimension
    level = np.mean(np.log(counts[is_fitted]) - slope * np.log(scales[is_fitted]))
    ax.loglog(ends, np.exp(level + slope * np.log(ends)), color=VERMILION)
    ax.xaxis.set_major_formatter(_PlainLog())
    ax.xaxis.set_minor_formatter(_PlainLog(minor_thresholds=(1.5, 0.5)))
    ax.tick_params(which="minor", labelsize=8)


class _PlainLog(LogFormatter):
    """Labels the ticks that Matplotlib would, but as 0.3 and not as 3e-01."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}" if super().__call__(x, pos) else ""


def _draw_shares(ax: Axes, found: Dimension) -> None:
    totals = found.curve.filter(like="axis_").cumsum(axis="columns").to_numpy()
    colors = colormaps["viridis"](np.linspace(0, 0.85, len(totals)))
    for k, total, color in zip(found.curve.k, totals, colors, strict=True):
        ax.plot(np.arange(len(total)) + 1, total, ".-", color=color, label=str(k), lw=1)
    ax.axhline(PCA_SHARE, color=GREY, lw=0.8, ls="--")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.legend(title="Neighbours", frameon=False, fontsize=8, title_fontsize=8, loc="lower right")


def neighbor_choice(choice: NeighborChoice, *, ax: Axes | None = None) -> Axes:
    """Draw the evidence of `choose_neighbors` against k, with a line at the chosen k."""
    verdict = "gives a flat map" if choice.is_flat else "is the best, but no k gives a flat map"
    ax, frames = panels(ax, len(_EVIDENCE), (3.7, 2.6), f"k = {choice.n_neighbors} {verdict}")
    for frame, (column, label) in zip(frames, _EVIDENCE.items(), strict=True):
        values = choice.evidence[column]
        chart_axes(frame, "Neighbours", label).axvline(choice.n_neighbors, color=VERMILION, lw=1)
        frame.plot(values.index, values, "o-", color=BLUE, markersize=4, clip_on=False)
        frame.set_ylim(0, 1.1 * max(values.max(), FLAT if values.dtype.kind == "f" else 1))
        frame.xaxis.set_major_locator(MaxNLocator(integer=True))
        frame.yaxis.set_major_locator(MaxNLocator(5, integer=values.dtype.kind != "f"))
    frames[0].axhline(FLAT, color=GREY, lw=0.8, ls="--")
    return ax
