"""A self-organizing map that finds its own shape (after Bauer and Villmann, 1997)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from unbend.core.constraints import Count, Range
from unbend.core.types import Array
from unbend.methods.model import Model
from unbend.methods.settings import Settings
from unbend.methods.som.grid import Grid
from unbend.methods.som.growth import RADII, grow
from unbend.methods.som.learner import SAMPLE_SIZE, Learner
from unbend.methods.som.model import SomModel
from unbend.methods.som.schedules import Neighborhood
from unbend.methods.som.setup import make_learner, resume
from unbend.methods.som.shapes import MAX_CELLS
from unbend.methods.som.training import train_batch
from unbend.metrics.base import Metric
from unbend.metrics.norms import PartialEuclidean
from unbend.metrics.rows import Rows

_ROWS_PER_CELL = 40  # in the sample that decides the shape
_EPOCHS_FROM_DISORDER = 50


@dataclass(frozen=True)
class GrowingSomSettings(Settings):
    max_cells: Annotated[int, Range(2, MAX_CELLS, "[]")] = 100
    max_dims: Count | None = None

    takes_missing = True

    def make_metric(self) -> Metric:
        return PartialEuclidean()

    def train(self, learner: Learner, grid: Grid, rng: np.random.Generator) -> Array:
        """Growing again would be no test of classes: two cells soon forget where they began."""
        neighborhood = Neighborhood(grid)
        radii = neighborhood.radii(None, np.linspace(0, 1, _EPOCHS_FROM_DISORDER))
        return train_batch(learner, neighborhood, radii, shake=rng)


def fit_growing_som(
    rows: Rows,
    settings: GrowingSomSettings,
    rng: np.random.Generator,
    *,
    earlier: tuple[Model, Array] | None = None,
) -> SomModel:
    learner = make_learner(rows)
    if earlier:
        return resume(rows, learner, *earlier, "sheet", "auto", rng)
    sample = learner.sample(max(SAMPLE_SIZE, _ROWS_PER_CELL * settings.max_cells))
    if len(sample.distinct_rows()) < 2:  # nearly every row is one and the same
        sample = learner
    max_cells = min(settings.max_cells, len(sample.distinct_rows()))
    grid = grow(sample, max_cells, min(settings.max_dims or rows.n_features, rows.n_features), rng)
    learner.go_on_from(sample)
    return SomModel.of(rows, learner, grid, train_batch(learner, Neighborhood(grid), RADII), rng)
