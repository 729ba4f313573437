"""What every metric provides."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from unbend.core.errors import InputError, notify
from unbend.core.tables import dense_rows, map_rows
from unbend.core.types import FEATURES_MARK, Array, Table
from unbend.core.validation import as_table, require_memory
from unbend.metrics.misreadings import notify_if_distances

_NANOSECONDS_PER_PAIR = 10  # to store or rank a distance, whatever its metric
_SLOW_MINUTES, _HOPELESS_MINUTES = 2, 600


class Metric(ABC):
    """A metric. Its constructor's arguments are the user's `metric_params`.

    Input passes through `read`, then `prepare`, then `between`. A subclass supplies `between`
    and, as it needs them, `check`, `learn` and `convert`.
    """

    takes_missing = False
    takes_scaling = True  # whether it makes sense on standardised columns
    reads_text = reads_distances = False
    has_coordinates = True  # whether prepared rows are finite points that can initialise a layout
    nanoseconds_per_column = 1.0  # a rough cost of `between`, for one pair
    power = 1  # between near rows it grows as this power of a length
    unknown = np.inf  # what an undefined distance counts as, where it cannot be left out
    column_names: list[Any] | None = None

    def read(self, X: Any, *, reset: bool = True) -> Table:
        """`as_table`, and the metric's own checks. Unless the rows are new, it learns from them."""
        if reset:
            self.column_names = list(X.columns) if hasattr(X, "columns") else None
        table = as_table(X, missing=self.takes_missing)
        self.check(table)
        if reset:
            self.learn(table)
            if not self.reads_distances and FEATURES_MARK not in getattr(X, "attrs", ()):
                notify_if_distances(table)
        return table

    def prepare(self, X: Table) -> Array:
        """Float64 rows as `between` takes them. Each depends on its own row of `X` only."""
        width = self.convert(dense_rows(X, slice(1))).shape[1]
        require_memory(8 * X.shape[0] * width, "A dense copy of the rows", "Use fewer columns.")
        # Adding zero turns -0.0 into 0.0, so that equal rows have equal bytes.
        return map_rows(lambda rows: self.convert(rows) + 0.0, X, np.float64)

    def prepare_fitted(self, X: Table) -> Table:
        """`prepare`, for the very rows that it learnt from."""
        return self.prepare(X)

    def as_landmarks(self, rows: Table) -> Array:
        """Those rows, prepared, as the second argument of `between`."""
        return rows

    @abstractmethod
    def between(self, a: Array, b: Array) -> Array:
        """All pairs, on the calling thread. No value depends on the rest of its batch.

        Equal rows are at exactly 0, and NaN marks a pair for which the metric is undefined.
        """

    def check(self, X: Table) -> None:
        """Refuse values that the metric cannot take."""
        return

    def learn(self, X: Table) -> None:
        """Take from the fitted rows whatever `convert` and `between` need."""
        return

    def convert(self, rows: Array) -> Array:
        """The work that is done once a row, on a dense block that it may overwrite."""
        return rows

    @property
    def nominal_columns(self) -> list[int]:
        """Those whose numbers are only codes of categories, and so have no mean."""
        return []

    def nanoseconds_per_pair(self, rows: Array) -> float:
        return _NANOSECONDS_PER_PAIR + rows.shape[1] * self.nanoseconds_per_column

    def require_time(self, n_pairs: int, rows: Array) -> None:
        require_time(
            n_pairs * self.nanoseconds_per_pair(rows),
            f"This metric compares every pair of the {len(rows):,} rows",
            "Use a sample of the rows, or a metric with a fast search, such as 'euclidean', "
            "'manhattan', 'cosine' or 'hellinger'.",
        )

    def describe(self, row: int, column: int) -> str:
        return f"row {row}, column {self.column_names[column] if self.column_names else column!r}"


def require_time(nanoseconds: float, cause: str, remedy: str) -> None:
    """Announce quadratic work that will be slow, and refuse what would take all day."""
    minutes = nanoseconds / 60e9
    duration = f"{minutes / 60:,.0f} hours" if minutes > 120 else f"{minutes:.0f} minutes"
    message = f"{cause}, which takes roughly {duration} of processor time. {remedy}"
    if minutes > _HOPELESS_MINUTES:
        raise InputError(message)
    if minutes > _SLOW_MINUTES:
        notify(message)


def require_known_values(X: Table, least: int, metric: str) -> None:
    n_known = map_rows(lambda rows: (~np.isnan(rows)).sum(axis=1), X, np.int64)
    if (short := n_known < least).any():
        row = short.argmax()
        raise InputError(
            f"Row {row} has {n_known[row]} known values, and the metric {metric!r} needs at least "
            f"{least}. Drop the row, or fill it in.",
            row=int(row),
        )
