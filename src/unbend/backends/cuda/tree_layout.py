"""t-SNE's step: every edge pulls, all points push through a tree, and momentum moves."""

import math
from functools import cache

import cupy as cp
import numpy as np
from numba import cuda

from unbend.backends.cpu.tree_layout import OverTree
from unbend.backends.cuda.graphs import Graph
from unbend.backends.cuda.launch import Kernel
from unbend.backends.cuda.tree import RepulsionTree
from unbend.backends.cuda.vectors import ZERO, add_scaled, clear, fetch, measure
from unbend.core.types import Array
from unbend.formulas.forces import adapt_gain, clip, student


class TreeLayout(OverTree):
    """`graph` holds the joint probabilities times the number of rows.

    Edges lighter than `faint` are left out, and the rest make up their weight.
    """

    def __init__(self, graph: Graph, start: Array, faint: float = 0.0) -> None:
        self.graph, self.faint, self.n_rows = graph, float(faint), len(start)
        kept = cp.where(graph.data >= np.float32(self.faint), graph.data, ZERO)
        self.attraction = self.n_rows / float(kept.sum(dtype=np.float64))
        self.points = cp.array(start, np.float32, order="C")
        self._moved = cp.empty(start.shape, np.float32)
        self.tree = RepulsionTree(*start.shape)
        self.velocities = cp.zeros(start.shape, np.float32)
        self.gains = cp.ones(start.shape, np.float32)

    def step(self, rate: float, exaggeration: float, momentum: float) -> None:
        repulsion = self.repel()
        _stepper(self.points.shape[1])(
            self.n_rows,
            *self.graph.arrays,
            self.points,
            self._moved,
            self.tree.pushes,
            self.velocities,
            self.gains,
            self.faint,
            *map(float, (exaggeration * self.attraction, repulsion, rate, momentum, self.max_step)),
        )
        self.points, self._moved = self._moved, self.points

    def coordinates(self) -> Array:
        """The map, on the host."""
        return self.points.get()


@cache
def _stepper(n_axes: int) -> Kernel:
    @Kernel
    def step_tsne(
        n_rows: int,
        indptr: Array,
        indices: Array,
        weights: Array,
        points: Array,
        moved: Array,
        pushes: Array,
        velocities: Array,
        gains: Array,
        faint: float,
        attraction: float,
        repulsion: float,
        rate: float,
        momentum: float,
        max_step: float,
    ) -> None:
        own = cuda.local.array(n_axes, np.float32)
        offset = cuda.local.array(n_axes, np.float32)
        pull = cuda.local.array(n_axes, np.float32)
        for row in range(cuda.grid(1), n_rows, cuda.gridsize(1)):
            fetch(own, points, row)
            clear(pull)
            for edge in range(indptr[row], indptr[row + 1]):
                if weights[edge] >= faint:
                    q = student(measure(offset, own, points, indices[edge]))
                    add_scaled(pull, weights[edge] * q, offset)

            for axis in range(n_axes):
                force = attraction * pull[axis] + repulsion * pushes[row, axis]
                gain = adapt_gain(gains[row, axis], force, velocities[row, axis])
                velocity = clip(momentum * velocities[row, axis] + rate * gain * force, max_step)
                gains[row, axis], velocities[row, axis] = gain, velocity
                moved[row, axis] = own[axis] + velocity

    return step_tsne


def sum_log_ratios(graph: Graph, coordinates: Array) -> float:
    points = cp.array(coordinates, np.float32, order="C")
    sums = cp.empty(len(points), np.float32)
    _sum_log_ratios(len(points), *graph.arrays, points, sums)
    return float(sums.sum(dtype=np.float64))


@Kernel
def _sum_log_ratios(
    n_rows: int, indptr: Array, indices: Array, weights: Array, points: Array, sums: Array
) -> None:
    for row in range(cuda.grid(1), n_rows, cuda.gridsize(1)):
        total = ZERO
        for edge in range(indptr[row], indptr[row + 1]):
            sq_distance = ZERO
            for axis in range(points.shape[1]):
                difference = points[indices[edge], axis] - points[row, axis]
                sq_distance += difference * difference
            total += weights[edge] * math.log(weights[edge] / student(sq_distance))
        sums[row] = total
