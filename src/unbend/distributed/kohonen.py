"""The batch rule of a Kohonen map, from each block's sums."""

from functools import partial
from typing import Any

import numpy as np

from unbend.core.tables import map_rows, spread_sample
from unbend.core.types import Array, Table
from unbend.core.validation import as_table
from unbend.distributed.blocks import Blocks, rows_of
from unbend.stages.kohonen.census import Census
from unbend.stages.kohonen.grid import Grid
from unbend.stages.kohonen.learner import START_ROWS
from unbend.stages.kohonen.vectors import VectorCodes, VectorLearner
from unbend.stages.neighbors.units import Units

_ALL_DISTINCT = 0.99


class BlockLearner(VectorLearner):
    """Its `rows` are those from which training starts. Every epoch then reads all blocks."""

    def __init__(self, units: Units, start: Table, blocks: Blocks) -> None:
        super().__init__(units, VectorLearner.of(start, units).rows)
        self.blocks = blocks

    @classmethod
    def with_start(cls, blocks: Blocks) -> tuple["BlockLearner", Any]:
        """And those rows. They and the units are the ones that one machine would choose."""
        chosen = [spread_sample(len(blocks), size) for size in (START_ROWS, Units.MOST_ROWS)]
        table = blocks.take(fetched := np.union1d(*chosen))
        start, for_units = (rows_of(table, np.searchsorted(fetched, rows)) for rows in chosen)
        units = Units.of(Units.sample_of(as_table(for_units, gaps=True)))
        return cls(units, as_table(start, gaps=True), blocks), start

    def __len__(self) -> int:
        return len(self.blocks)

    def sample(self, size: int) -> Any:
        return VectorLearner(self.units, self.rows).sample(size)

    def count_distinct(self) -> int:
        """Where the sample repeats itself, the whole has few rows that the sample lacks."""
        n_seen = super().count_distinct()
        return len(self) if n_seen >= _ALL_DISTINCT * len(self.rows) else n_seen

    def run_epoch(self, weights: Array) -> float:
        totals = self.blocks.total("Training", partial(_epoch, self.codes()))
        self._move_to(totals[:2], weights)
        return float(totals[2, 0, 0] / len(self))

    # With few rows a cell, training picks the rows that count, and so needs every row's winner.

    def compete(self) -> tuple[Array, Array]:
        found = self.blocks.each("Training", partial(_compete, self.codes()))
        winners, distances = map(np.concatenate, zip(*filter(None, found), strict=True))
        return winners, distances

    def average(self, winners: Array, weights: Array) -> None:
        work = partial(_sums, self.codes())
        self._move_to(self.blocks.total("Training", work, self.blocks.split(winners)), weights)

    def census(self, grid: Grid) -> Census:
        return self.blocks.total("Counting", partial(_census, self.codes(), grid.adjacent))


def _learner(codes: VectorCodes, rows: Any) -> VectorLearner:
    learner = VectorLearner(
        codes.units, map_rows(codes.units.apply, as_table(rows, gaps=True), np.float32)
    )
    learner.values = codes.values
    learner.known = np.where(learner.known, learner.known, 1)  # an empty row pulls nothing
    return learner


def _compete(codes: VectorCodes, rows: Any) -> tuple[Array, Array]:
    return _learner(codes, rows).compete()


def _sums(codes: VectorCodes, rows: Any, winners: Array) -> Array:
    return _learner(codes, rows).sums_by_cell(winners)


def _epoch(codes: VectorCodes, rows: Any) -> Array:
    """The cells' sums and counts, and under them the sum of the distances."""
    learner = _learner(codes, rows)
    winners, distances = learner.compete()
    return np.stack([*learner.sums_by_cell(winners), np.full(codes.values.shape, distances.sum())])


def _census(codes: VectorCodes, adjacent: Array, rows: Any) -> Census:
    table = as_table(rows, gaps=True)
    return Census.of(codes.match(table), adjacent, table, np.arange(table.shape[1]))
