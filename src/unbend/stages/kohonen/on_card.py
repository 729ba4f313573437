"""The batch rule of a Kohonen map, with the rows on a GPU and the codes on the host."""

from typing import Any, Self

import numpy as np

from unbend.backends.primitives import nearest_codes
from unbend.core.devices import to_host
from unbend.core.tables import map_rows_on_device, spread_sample
from unbend.core.types import Array, Table
from unbend.core.validation import require_card_memory
from unbend.formulas.metrics import squared
from unbend.stages.kohonen.learner import START_ROWS
from unbend.stages.kohonen.vectors import VectorLearner, without_gaps
from unbend.stages.neighbors.units import Units


class CardLearner(VectorLearner):
    """Its samples are plain learners on the host, where training starts."""

    def __init__(self, units: Units, rows: Array) -> None:
        self.units, self.rows, self.term = units, rows, squared

    @classmethod
    def of(cls, X: Table, units: Units | None = None) -> Self:
        require_card_memory(X.shape[0] * (12 * X.shape[1] + 80), "A Kohonen map", "Fit a sample.")
        units = units or Units.of(Units.sample_of(X))
        return cls(units, map_rows_on_device(lambda r: units.apply(without_gaps(r)), X, np.float32))

    def sample(self, size: int) -> Any:
        return VectorLearner(self.units, self._filled(spread_sample(len(self), size)))

    def starter(self) -> VectorLearner:
        sample = self.sample(START_ROWS)
        return sample if sample.count_distinct() > 1 else self.sample(len(self))

    def run_epoch(self, weights: Array) -> float:
        winners, distances = self._compete()
        self.average(winners, weights)
        return float(distances.mean())

    def compete(self) -> tuple[Array, Array]:
        winners, distances = self._compete()
        return to_host(winners), to_host(distances)

    def _compete(self) -> tuple[Array, Array]:
        winners, _, raw = nearest_codes(squared, self.values, self.rows)
        return winners, np.sqrt(raw.astype(np.float64)) * self.units.size

    def _filled(self, rows: Array | slice) -> Array:
        return to_host(self.rows[rows])
