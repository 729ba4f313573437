"""Kohonen's self-organizing map (1982), on a grid of a given shape."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from unbend.core.constraints import Count
from unbend.core.errors import InputError
from unbend.core.types import Array
from unbend.methods.model import Model
from unbend.methods.settings import MetricSettings
from unbend.methods.som.grid import WRAPPED_AXES, Grid, make_grid
from unbend.methods.som.learner import Learner
from unbend.methods.som.model import SomModel
from unbend.methods.som.schedules import Neighborhood
from unbend.methods.som.setup import make_learner, resume
from unbend.methods.som.shapes import checked_shape, suitable_shape
from unbend.methods.som.training import (
    initialize_from_layout,
    initialize_from_rows,
    train_batch,
    train_online,
    untangle,
)
from unbend.metrics.base import Metric
from unbend.metrics.norms import PartialEuclidean
from unbend.metrics.rows import Rows

_EPOCHS, _EPOCHS_FOR_MANY_ROWS, _MANY_ROWS = 50, 20, 20_000
_STEPS_PER_CELL, _LEAST_GAUSSIAN_STEPS = 200, 50_000
_Schedule = float | tuple[float, ...] | list[float] | Callable[[float], float] | None


@dataclass(frozen=True)
class SomSettings(MetricSettings):
    shape: tuple[int, ...] | list[int] | int | str = "auto"
    _: KW_ONLY
    topology: Literal["sheet", "string", "cylinder", "torus", "sphere"] = "sheet"
    lattice: Literal["square", "hexagonal"] = "square"
    algorithm: Literal["batch", "online"] = "batch"
    n_epochs: Count | None = None
    neighborhood: Literal["gaussian", "hard"] = "gaussian"
    radius: _Schedule = None
    learning_rate: _Schedule = None
    init: Literal["auto", "pca", "rows"] = "auto"

    def check(self) -> None:
        super().check()
        if self.shape != "auto":
            checked_shape(self.shape, self.topology, self.lattice)
        if self.learning_rate is not None and self.algorithm == "batch":
            raise InputError(
                "Batch training has no learning_rate. Set algorithm='online' to use it."
            )

    def make_metric(self) -> Metric:
        metric = super().make_metric()
        return PartialEuclidean() if self.metric == "euclidean" else metric

    @property
    def takes_missing(self) -> bool:
        return self.metric == "euclidean" or super().takes_missing

    def train(self, learner: Learner, grid: Grid, rng: np.random.Generator) -> Array:
        """Run the epochs. Gives the quantisation error before each."""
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


def fit_som(
    rows: Rows,
    settings: SomSettings,
    rng: np.random.Generator,
    *,
    earlier: tuple[Model, Array] | None = None,
    learner: Any = None,
) -> SomModel:
    """A given `learner` may train on more than `rows`."""
    learner = make_learner(rows, learner)
    if earlier:
        return resume(rows, learner, *earlier, settings.topology, settings.shape, rng)

    is_batch = settings.algorithm == "batch"
    starter = learner.starter() if is_batch else learner
    layout = starter.principal_layout()
    if isinstance(settings.shape, str):
        shape = suitable_shape(settings.topology, learner.count_distinct(), layout)
    else:
        shape = checked_shape(settings.shape, settings.topology, settings.lattice)
    grid = make_grid(shape, settings.topology, settings.lattice)

    if settings.init == "rows" or (settings.init == "auto" and not is_batch):
        initialize_from_rows(starter, grid, rng)
    else:
        initialize_from_layout(starter, grid, layout)
    if settings.init == "auto" and is_batch and WRAPPED_AXES[settings.topology]:
        untangle(starter, grid, rng)
    learner.go_on_from(starter)
    return SomModel.of(rows, learner, grid, settings.train(learner, grid, rng), rng)
