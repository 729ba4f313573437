"""Where training begins: the learner that suits the rows, and the grid of an earlier map."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

from unbend.core.devices import uses_gpu
from unbend.core.errors import InputError, notify
from unbend.core.tables import dense_rows, map_rows, spread_sample
from unbend.core.types import Array
from unbend.core.validation import all_rows_equal
from unbend.graph.geodesics import fill_unknown
from unbend.methods.model import Model
from unbend.methods.som.learner import SAMPLE_SIZE, Learner
from unbend.methods.som.model import SomModel
from unbend.methods.som.on_gpu import GpuLearner
from unbend.methods.som.relational import RelationalLearner
from unbend.methods.som.training import retrain
from unbend.methods.som.vectors import VectorLearner
from unbend.metrics.norms import PartialEuclidean
from unbend.metrics.rows import Rows


def make_learner(rows: Rows, given: Learner | None = None) -> Any:
    learner = _learner_for(rows) if given is None else given
    if learner.count_distinct() < 2:
        raise all_rows_equal(len(rows))
    return learner


def resume(
    rows: Rows,
    learner: Learner,
    earlier: Model,
    places: Array,
    topology: str,
    shape: Any,
    rng: np.random.Generator,
) -> SomModel:
    """Training goes on from each row's place on the earlier map, whose grid is kept."""
    if not isinstance(earlier, SomModel):
        raise InputError("A self-organizing map can follow only another one as its reference.")
    grid = earlier.grid
    if topology != grid.topology or not (isinstance(shape, str) or np.prod(shape) == len(grid)):
        raise InputError(
            f"The reference is a {grid.topology} of shape {grid.shape}, and its grid is kept. "
            "Give the same topology and shape."
        )
    bmus, is_placed = np.full(len(places), -1), np.isfinite(places).all(axis=1)
    bmus[is_placed] = KDTree(grid.positions).query(places[is_placed])[1]
    if isinstance(learner, RelationalLearner):
        bmus = bmus[spread_sample(len(rows), SAMPLE_SIZE)]
    elif len(learner) < len(rows):  # it left out those with no value
        bmus = bmus[map_rows(lambda block: (~np.isnan(block)).sum(axis=1), rows.values, bool)]
    return SomModel.of(rows, learner, grid, retrain(learner, grid, bmus), rng)


def _learner_for(rows: Rows) -> Learner:
    if uses_gpu():
        return GpuLearner.of(rows.values)
    if isinstance(rows.metric, PartialEuclidean):
        _require_a_value_in_each_column(rows)
        return VectorLearner.of(rows.values)
    chosen = spread_sample(len(rows), SAMPLE_SIZE) if len(rows) > SAMPLE_SIZE else None
    if chosen is not None:
        notify(f"The map was trained on {SAMPLE_SIZE:,} random rows; the rest were placed on it.")
    return RelationalLearner.of(rows.landmarks(chosen), fill_unknown(rows.matrix(chosen)))


def _require_a_value_in_each_column(rows: Rows) -> None:
    for column in np.flatnonzero(np.isnan(dense_rows(rows.values, slice(1))[0])).tolist():
        if np.isnan(dense_rows(rows.values[:, [column]], slice(None))).all():
            name = column if rows.feature_names is None else rows.feature_names[column]
            raise InputError(f"Column {name!r} holds only NaN. Drop it.")
