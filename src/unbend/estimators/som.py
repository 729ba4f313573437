"""Kohonen's self-organising map."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import StrOptions

from unbend.core.errors import InputError
from unbend.core.running import Seed
from unbend.core.types import Array
from unbend.estimators.base import POSITIVE_INTEGER
from unbend.estimators.in_blocks import exact_over
from unbend.estimators.som_base import KohonenMap
from unbend.methods.som.grid import WRAPPED_AXES, Grid, make_grid
from unbend.methods.som.learner import Learner
from unbend.methods.som.schedules import Neighborhood, Setting
from unbend.methods.som.shapes import checked_shape, suitable_shape
from unbend.methods.som.training import (
    initialize_from_layout,
    initialize_from_rows,
    train_batch,
    train_online,
    untangle,
)
from unbend.metrics.catalogue import MetricChoice

if TYPE_CHECKING:
    from unbend.distributed.blocks import Blocks

_EPOCHS, _EPOCHS_FOR_MANY_ROWS, _MANY_ROWS = 50, 20, 20_000
_STEPS_PER_CELL, _LEAST_GAUSSIAN_STEPS = 200, 50_000
_SCHEDULE = [Real, tuple, list, callable, None]


class SOM(KohonenMap):
    """A grid of cells, each with a typical row, in which neighbouring cells are alike.

    Each row goes to the cell with the nearest code (Kohonen, 1982). An epoch costs rows x cells x
    columns. A row with gaps (NaN) is trained on, and placed, by the values that it has. Columns
    count by their spread, so standardise those in unlike units first.

    Parameters
    ----------
    shape : tuple, int or "auto", default="auto"
        Cells along each axis; one number for a string; 12, 42, 92, ... (10 f^2 + 2) for a sphere.
        At most 10,000 cells. "auto" takes about 5 sqrt(n), up to 1,600.
    topology : {"sheet", "string", "cylinder", "torus", "sphere"}, default="sheet"
        A cylinder joins the ends of the first axis, and a torus those of both.
    lattice : {"square", "hexagonal"}, default="square"
        A string and a sphere have only their own.
    algorithm : {"batch", "online"}, default="batch"
        With up to 50 rows a cell, early batch epochs leave out a random third of the rows, which
        finds better codes.
    n_epochs : int, optional
        By default 50 batch epochs, or 20 beyond 20,000 rows. An online epoch draws as many rows as
        there are; by default, online training draws 200 a cell, but no fewer than n or, under a
        Gaussian, than 50,000.
    neighborhood : {"gaussian", "hard"}, default="gaussian"
        "hard" pulls all cells within `radius` steps alike. With "online", it is the classic rule.
    radius, learning_rate : number, (start, end) or function of progress from 0 to 1, optional
        From start to end is geometric, or linear if either is 0. By default a Gaussian's width
        falls from a quarter of the grid's diameter to 0.3, and a hard radius from half of it to 1
        at half-time. The rate, which only "online" has, falls from 0.5 to 0.01.
    init : {"auto", "pca", "rows"}, default="auto"
        "rows" starts the codes as distinct random rows; "auto" does so for "online". For "batch"
        it starts from PCA and, on a cylinder or a torus, combs out knots by some online steps.
    metric : str or callable, default="euclidean"
        Any other, "precomputed" included, gives a relational map, whose codes are weighted means
        of up to 4,000 rows.
    metric_params, random_state, n_jobs, device, verbose
        As for `UMAP`.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_axes)
        The position of each row's cell: three axes on a sphere, and NaN for a row with no value.
    labels_ : int array of n_samples
        Each row's cell.
    codebook_ : array of shape (n_cells, n_features)
        For precomputed distances, each code's weights on the rows. NaN in columns of categories.
    grid_ : Grid
        The cells' positions, distances and adjacency.
    shape_ : tuple
    counts_ : int array of n_cells
    quantization_error_ : float
        The mean distance from a row to its code, scaled up for gaps.
    topographic_error_ : float
        The share of rows whose two nearest cells do not touch, even at a corner.
    history_ : array
        The quantisation error after each epoch; under "online", as the next epoch met it.

    Examples
    --------
    >>> model = SOM(3, topology="string").fit([[0], [0.1], [1], [1.1], [2], [2.1]])
    >>> model.counts_.tolist(), model.topographic_error_
    ([2, 2, 2], 0.0)
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **KohonenMap._parameter_constraints,
        "shape": [str, Integral, tuple, list],
        "topology": [StrOptions(set(WRAPPED_AXES))],
        "lattice": [StrOptions({"square", "hexagonal"})],
        "algorithm": [StrOptions({"batch", "online"})],
        "n_epochs": [POSITIVE_INTEGER, None],
        "neighborhood": [StrOptions({"gaussian", "hard"})],
        "radius": _SCHEDULE,
        "learning_rate": _SCHEDULE,
        "init": [StrOptions({"auto", "pca", "rows"})],
    }

    def __init__(
        self,
        shape: Sequence[int] | int | str = "auto",
        *,
        topology: str = "sheet",
        lattice: str = "square",
        algorithm: str = "batch",
        n_epochs: int | None = None,
        neighborhood: str = "gaussian",
        radius: Setting = None,
        learning_rate: Setting = None,
        init: str = "auto",
        metric: MetricChoice = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = -1,
        device: str = "cpu",
        verbose: bool = False,
    ) -> None:
        self.shape = shape
        self.topology = topology
        self.lattice = lattice
        self.algorithm = algorithm
        self.n_epochs = n_epochs
        self.neighborhood = neighborhood
        self.radius = radius
        self.learning_rate = learning_rate
        self.init = init
        self.metric = metric
        self.metric_params = metric_params
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    def _validate_params(self) -> None:
        super()._validate_params()
        if self.shape != "auto":
            checked_shape(self.shape, self.topology, self.lattice)
        if self.learning_rate is not None and self.algorithm == "batch":
            raise InputError(
                "Batch training has no learning_rate. Set algorithm='online' to use it."
            )

    def _fit_blocks(self, blocks: "Blocks") -> str:
        from unbend.distributed.som import BlockLearner

        if self.algorithm != "batch" or self.metric != "euclidean":
            return super()._fit_blocks(blocks)
        learner, start = BlockLearner.with_start(blocks)
        self._fit(start, learner=learner)
        self._record(learner.census(self.grid_), self.history_[:-1])
        return exact_over(blocks, "The Kohonen map")

    def _train(self, learner: Learner, rng: np.random.Generator) -> tuple[Grid, Array]:
        starter = learner.starter() if self.algorithm == "batch" else learner
        layout = starter.principal_layout()
        if isinstance(self.shape, str):
            shape = suitable_shape(self.topology, learner.count_distinct(), layout)
        else:
            shape = checked_shape(self.shape, self.topology, self.lattice)
        grid = make_grid(shape, self.topology, self.lattice)
        if self.init == "rows" or (self.init, self.algorithm) == ("auto", "online"):
            initialize_from_rows(starter, grid, rng)
        else:
            initialize_from_layout(starter, grid, layout)
        if self.init == "auto" and self.algorithm == "batch" and WRAPPED_AXES[self.topology]:
            untangle(starter, grid, rng)
        learner.go_on_from(starter)
        return grid, self._run_epochs(learner, grid, rng)

    def _run_epochs(self, learner: Learner, grid: Grid, rng: np.random.Generator) -> Array:
        neighborhood = Neighborhood(grid, self.neighborhood == "hard")
        n_epochs = self.n_epochs or (
            _EPOCHS if len(learner) <= _MANY_ROWS else _EPOCHS_FOR_MANY_ROWS
        )
        if self.algorithm == "batch":
            radii = neighborhood.radii(self.radius, np.linspace(0, 1, n_epochs))
            return train_batch(learner, neighborhood, radii, shake=rng)
        least = 0 if neighborhood.is_hard else _LEAST_GAUSSIAN_STEPS
        usual = max(_STEPS_PER_CELL * len(grid), len(learner), least) // n_epochs
        n_steps = len(learner) if self.n_epochs else usual
        return train_online(
            learner, neighborhood, n_epochs, n_steps, self.radius, self.learning_rate, rng
        )
