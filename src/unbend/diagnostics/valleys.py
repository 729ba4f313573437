"""Whether rows thin out between the centres of a cut, and so which parts belong together."""

from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import bdtr

from unbend.backends.cpu.distance_rows import double_rows
from unbend.core.types import Array
from unbend.formulas.metrics import squared
from unbend.neighbors.indexes import FlatIndex

_WINDOWS = (-0.2, 0.2), (0.3, 0.7), (0.8, 1.2)  # as shares of the way from one centre to the other
_VALLEY, _FALSE_ALARMS = 0.6, 0.05
_NEAR, _SPARSE = 5, 0.65


class Valleys:
    """Judged by `points`, which must have had no say in where the centres lie."""

    def __init__(self, points: Array) -> None:
        self.points, self.columns = points, np.ascontiguousarray(points.T)

    def groups_of(self, centres: Array) -> Array:
        """Each centre's group: neighbours are joined, unless a valley parts them."""
        between = cdist(centres, centres, "sqeuclidean")
        a, b = _neighbors(between)
        windows = _windows(double_rows(squared, self.columns, centres), a, b, between[a, b, None])
        joined = np.eye(len(centres), dtype=bool)
        joined[a, b] = ~self._are_valleys(windows, _FALSE_ALARMS / max(len(centres) - 1, 1))
        reached = np.linalg.matrix_power(joined | joined.T, len(centres))
        return np.unique(reached.argmax(axis=1), return_inverse=True)[1]

    def _are_valleys(self, windows: list[Array], level: float) -> Array:
        """Where a sheet bends, fewer rows lie midway too, but no farther from each other."""
        n_first, n_middle, n_last = (window.sum(axis=1) for window in windows)
        peak = np.minimum(n_first, n_last)
        found = (n_middle <= _VALLEY * peak) & (bdtr(n_middle, n_middle + peak, 0.5) < level)
        if (unsure := found & (n_middle >= np.maximum(2 * _NEAR, peak / 10))).any():
            first, middle, last = (window[unsure] for window in windows)
            at_ends = _quantiles(self._sparseness, first | last, _SPARSE)
            found[unsure] = _quantiles(self._sparseness, middle, 0.5) > at_ends
        return found

    @cached_property
    def _sparseness(self) -> Array:
        """Each row's distance to a near neighbour."""
        rows = np.ascontiguousarray(self.points - np.median(self.points, axis=0), np.float32)
        return np.sqrt(FlatIndex(rows, squared).search_block(rows, _NEAR + 1)[1][:, -1])


def _neighbors(between: Array) -> tuple[Array, ...]:
    """The pairs of centres with no third between them (Gabriel's graph)."""
    return np.nonzero(np.triu((between[:, None] + between).min(axis=2) >= between, 1))


def _windows(squares: Array, a: Array, b: Array, between: Array) -> list[Array]:
    """For each pair of centres, the rows at `a`, midway and at `b`, from squared distances."""
    parts = squares.argmin(axis=0) == np.arange(len(squares))[:, None]
    is_member = parts[a] | parts[b]
    to_a = squares[a]
    along = (to_a - squares[b]) * (0.5 / between) + 0.5
    across = to_a - along**2 * between
    # A third part may have taken some of the rows between the two.
    is_member |= across <= _quantiles(across, is_member, 0.5)[:, None]
    return [is_member & (low <= along) & (along <= high) for low, high in _WINDOWS]


def _quantiles(values: Array, is_chosen: Array, share: float) -> Array:
    """Row by row, of the chosen values; NaN if there are none. `np.nanquantile` would loop."""
    ordered = np.sort(np.where(is_chosen, values, np.nan))
    place = share * (is_chosen.sum(axis=1) - 1)
    low, high = (
        ordered[np.arange(len(place)), side(place).astype(int)] for side in (np.floor, np.ceil)
    )
    return low + place % 1 * (high - low)
