"""The initialisations of a SOM, and its two rules of training."""

import numpy as np

from unbend.backends.primitives import find_bmus
from unbend.core.errors import InputError
from unbend.core.progress import showing_nothing, steps
from unbend.core.types import Array
from unbend.formulas.metrics import squared
from unbend.methods.som.grid import Grid
from unbend.methods.som.learner import Learner
from unbend.methods.som.schedules import Neighborhood, Setting, learning_rates

_STEPS_PER_CALL = 2**14  # keeps the schedules small, and lets Ctrl-C in
_FEW_PER_CELL = 50
_UNTANGLING_STEPS = 20_000
_LATER_EPOCHS = np.linspace(0.5, 1, 25)  # as shares of a whole training


def initialize_from_rows(learner: Learner, grid: Grid, rng: np.random.Generator) -> None:
    distinct = learner.distinct_rows()
    if len(grid) > len(distinct):
        raise InputError(
            f"The classic initialisation gives each of the {len(grid):,} cells its own row, but "
            f"there are only {len(distinct):,} distinct rows. Use a smaller shape, or init='pca'."
        )
    learner.initialize_at(rng.choice(distinct, len(grid), replace=False))


def initialize_from_layout(learner: Learner, grid: Grid, layout: Array) -> None:
    """Lay the grid over the rows' principal axes, its widest side along their widest."""
    cells = grid.rolled_up()
    widths = cells.std(axis=0).round(6)
    order = np.argsort(-widths, kind="stable")[: min(np.count_nonzero(widths), layout.shape[1])]
    bmus, *_ = find_bmus(
        squared, _standardized(cells[:, order]), _standardized(layout[:, : len(order)])
    )
    _initialize_from_cells(learner, grid, bmus)


def retrain(learner: Learner, grid: Grid, cells: Array) -> Array:
    """Go on from each row's cell on an earlier map, with radii too small to reorder it."""
    neighborhood = Neighborhood(grid)
    _initialize_from_cells(learner, grid, cells)
    return train_batch(learner, neighborhood, neighborhood.radii(None, _LATER_EPOCHS))


def _initialize_from_cells(learner: Learner, grid: Grid, cells: Array) -> None:
    learner.initialize_at(np.zeros(len(grid), np.intp))
    learner.average(cells, Neighborhood(grid).weights(max(1, grid.distances.max() / 20)))


def untangle(learner: Learner, grid: Grid, rng: np.random.Generator) -> None:
    """Principal axes cannot tell how a ring should wind, and batch epochs would keep its knots."""
    neighborhood = Neighborhood(grid)
    radius = tuple(np.maximum(neighborhood.distances.max() * np.array([1 / 2, 1 / 8]), 0.3))
    train_online(learner, neighborhood, 1, _UNTANGLING_STEPS, radius, (0.5, 0.05), rng)


def train_batch(
    learner: Learner,
    neighborhood: Neighborhood,
    radii: Array,
    shake: np.random.Generator | None = None,
) -> Array:
    """One epoch for each radius. Gives the quantisation error before each.

    In a cell of a few rows, each holds the vector near itself, and so never leaves for a better
    one. With `shake`, a third of such rows sit out each epoch, then fewer, and at the end none.
    """
    errors = np.empty(len(radii))
    is_shaken = len(learner) <= _FEW_PER_CELL * len(neighborhood.grid)
    for epoch in steps("Training", len(radii)):
        weights = neighborhood.weights(radii[epoch])
        with showing_nothing():
            if shake and is_shaken:
                resting = np.interp((epoch + 1) / len(radii), [0.6, 0.9], [1 / 3, 0])
                errors[epoch] = _epoch_without(
                    shake.random(len(learner)) < resting, learner, weights
                )
            else:
                errors[epoch] = learner.run_epoch(weights)
    return errors


def _epoch_without(is_resting: Array, learner: Learner, weights: Array) -> float:
    bmus, distances = learner.compete()
    if len(np.unique(bmus[~is_resting])) > 1:  # one cell's rows would make all vectors equal
        bmus[is_resting] = -1
    learner.average(bmus, weights)
    return float(distances.mean())


def train_online(
    learner: Learner,
    neighborhood: Neighborhood,
    n_epochs: int,
    steps_per_epoch: int,
    radius: Setting,
    learning_rate: Setting,
    rng: np.random.Generator,
) -> Array:
    """Draw rows with replacement. Gives the mean distance to the BMU during each epoch."""
    errors, last_step = np.zeros(n_epochs), max(1, n_epochs * steps_per_epoch - 1)
    for epoch in steps("Training", n_epochs):
        for first in range(0, steps_per_epoch, _STEPS_PER_CALL):
            counted = np.arange(first, min(first + _STEPS_PER_CALL, steps_per_epoch))
            progress = (epoch * steps_per_epoch + counted) / last_step
            rows = rng.integers(len(learner), size=len(counted))
            schedules = (
                neighborhood.radii(radius, progress),
                learning_rates(learning_rate, progress),
            )
            errors[epoch] += learner.follow(rows, neighborhood, *schedules).sum()
    return errors / steps_per_epoch


def _standardized(points: Array) -> Array:
    """An axis that holds only rounding errors stays flat."""
    spreads = points.std(axis=0)
    spreads[spreads < 1e-6 * spreads.max()] = np.inf
    return np.array((points - points.mean(axis=0)) / spreads, np.float32, order="C")
