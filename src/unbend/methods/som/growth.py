"""A grid that grows where its rows' errors point, after Bauer and Villmann (1997)."""

import math

import numpy as np
from scipy.interpolate import make_interp_spline

from unbend.core.progress import showing_nothing, task
from unbend.core.threads import serial_blas
from unbend.core.types import Array
from unbend.methods.som.grid import Grid, make_grid
from unbend.methods.som.schedules import Neighborhood
from unbend.methods.som.training import initialize_from_rows, train_batch
from unbend.methods.som.vectors import VectorLearner

RADII = np.geomspace(1, 0.35, 10)  # of the epochs after each growth


def grow(learner: VectorLearner, max_cells: int, max_axes: int, rng: np.random.Generator) -> Grid:
    """From two cells until the next growth would pass `max_cells`. The longest side is first."""
    grid = make_grid((2,))
    initialize_from_rows(learner, grid, rng)
    with task("Growing", max_cells) as advance, showing_nothing(), serial_blas:
        while True:
            train_batch(learner, Neighborhood(grid), RADII)
            codes = learner.values.reshape(*grid.shape, -1).astype(np.float64)
            grown = _grown(codes, learner, max_axes)
            if math.prod(grown.shape[:-1]) > max_cells:
                break
            advance(math.prod(grown.shape[:-1]) - len(grid))
            grid = _adopt(learner, grown)
    longest_first = np.argsort(np.negative(grid.shape), kind="stable")
    return _adopt(learner, codes.transpose(*longest_first, -1))


def _adopt(learner: VectorLearner, codes: Array) -> Grid:
    learner.values = np.array(codes.reshape(-1, codes.shape[-1]), np.float32, order="C")
    return make_grid(codes.shape[:-1])


def _grown(codes: Array, learner: VectorLearner, max_axes: int) -> Array:
    """The codes with one more layer: along an axis that exists, or along a new one."""
    bmus, _ = learner.compete()
    errors = np.nan_to_num(learner.rows - learner.values[bmus]).astype(np.float64)
    parts, residuals, thickness = _split_errors(codes, errors, bmus)
    lengths = np.linalg.norm(parts, axis=1, keepdims=True)
    shares = (abs(parts) / np.where(lengths > 0, lengths, 1)).mean(axis=0)
    sides = np.array([*codes.shape[:-1], 1])
    axis = int((np.sqrt(sides / (sides + 1)) * shares)[:max_axes].argmax())
    if axis < codes.ndim - 1:
        line = make_interp_spline(np.linspace(0, 1, sides[axis]), codes, k=1, axis=axis)
        return line(np.linspace(0, 1, sides[axis] + 1))
    offset = thickness * _leading_axis(residuals)  # one direction for all cells, so none twists
    return np.stack([codes - offset, codes + offset], axis=-2)


def _split_errors(codes: Array, errors: Array, bmus: Array) -> tuple[Array, Array, float]:
    """Each error along its cell's axes and across them; what the axes miss; and its spread."""
    tangents = np.stack([np.gradient(codes, axis=axis) for axis in range(codes.ndim - 1)], axis=-2)
    tangents = tangents.reshape(-1, *tangents.shape[-2:])
    tangents /= np.maximum(np.linalg.norm(tangents, axis=2, keepdims=True), 1e-30)
    parts, residuals, squares = np.empty((len(errors), codes.ndim)), np.empty_like(errors), 0.0
    for cell in np.unique(bmus):
        rows = np.flatnonzero(bmus == cell)
        along = errors[rows] @ np.linalg.pinv(tangents[cell], rcond=1e-6)
        residuals[rows] = errors[rows] - along @ tangents[cell]
        across = residuals[rows] @ _leading_axis(residuals[rows])
        parts[rows] = np.column_stack([along, across])
        squares += across.var() * len(rows)
    return parts, residuals, (squares / len(errors)) ** 0.5


def _leading_axis(points: Array) -> Array:
    return np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2][0]
