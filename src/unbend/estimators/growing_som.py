"""A Kohonen map that finds its own shape."""

from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from unbend.core.running import Seed
from unbend.core.types import Array
from unbend.estimators.base import POSITIVE_INTEGER
from unbend.estimators.som_base import SAMPLE_SIZE, KohonenMap
from unbend.methods.som.grid import Grid
from unbend.methods.som.growth import RADII, grow
from unbend.methods.som.learner import Learner
from unbend.methods.som.schedules import Neighborhood
from unbend.methods.som.shapes import MAX_CELLS
from unbend.methods.som.training import train_batch
from unbend.methods.som.vectors import VectorLearner

_ROWS_PER_CELL = 40  # in the sample that decides the shape
_EPOCHS_FROM_DISORDER = 50


class GrowingSOM(KohonenMap):
    """A Kohonen map that starts with two cells, and lengthens an axis or opens a new one.

    It grows in the direction in which its rows' errors are largest (after Bauer and Villmann,
    1997), so `shape_` tells the dimension and proportions of the data. To a small map a tightly
    folded sheet looks solid, and an axis is never removed: a swiss roll gets three.

    Parameters
    ----------
    max_cells : int, default=100
        Growth stops before it would pass this, or the number of distinct rows.
    max_dims : int, optional
        The most axes.
    random_state, n_jobs, device, verbose
        As for `UMAP`.

    Attributes
    ----------
    shape_ : tuple
        Cells along each axis, the longest first. `embedding_` has as many axes.
    embedding_, labels_, codebook_, grid_, counts_, quantization_error_, topographic_error_
        As for `SOM`.
    history_ : array
        The quantisation error after each epoch on the final grid.

    Examples
    --------
    >>> strip = np.random.default_rng(0).random((2000, 2)) * [4, 1]
    >>> len(GrowingSOM().fit(strip).shape_)
    2
    """

    metric, metric_params = "euclidean", None
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **KohonenMap._parameter_constraints,
        "max_cells": [Interval(Integral, 2, MAX_CELLS, closed="both")],
        "max_dims": [POSITIVE_INTEGER, None],
    }

    def __init__(
        self,
        max_cells: int = 100,
        max_dims: int | None = None,
        *,
        random_state: Seed = 0,
        n_jobs: int | None = -1,
        device: str = "cpu",
        verbose: bool = False,
    ) -> None:
        self.max_cells = max_cells
        self.max_dims = max_dims
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    def _train(self, learner: VectorLearner, rng: np.random.Generator) -> tuple[Grid, Array]:
        sample = learner.sample(max(SAMPLE_SIZE, _ROWS_PER_CELL * self.max_cells))
        if len(sample.distinct_rows()) < 2:  # nearly every row is one and the same
            sample = learner
        max_cells = min(self.max_cells, len(sample.distinct_rows()))
        max_axes = min(self.max_dims or self.n_features_in_, self.n_features_in_)
        grid = grow(sample, max_cells, max_axes, rng)
        learner.values = sample.values
        return grid, train_batch(learner, Neighborhood(grid), RADII)

    def _run_epochs(self, learner: Learner, grid: Grid, rng: np.random.Generator) -> Array:
        # Growing again would be no test of the classes: two cells soon forget where they started.
        neighborhood = Neighborhood(grid)
        radii = neighborhood.radii(None, np.linspace(0, 1, _EPOCHS_FROM_DISORDER))
        return train_batch(learner, neighborhood, radii, shake=rng)
