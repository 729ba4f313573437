"""A layout step as in t-SNE: attraction along edges, Barnes-Hut repulsion, and momentum."""

import math
from functools import cache

import cupy as cp
import numpy as np
from numba import cuda

from unbend.backends.cpu.barnes_hut_layout import BarnesHutStep
from unbend.backends.cuda.barnes_hut import BarnesHutTree
from unbend.backends.cuda.graph_layout import GraphLayout
from unbend.backends.cuda.graphs import Graph
from unbend.backends.cuda.launch import Kernel
from unbend.backends.cuda.vectors import ZERO, add_scaled, clear, fetch, offset_to, power
from unbend.core.compiler import Compiled
from unbend.core.types import Array
from unbend.formulas.forces import Forces, Parameters, adapt_gain, clip


class BarnesHutLayout(BarnesHutStep, GraphLayout):
    def __init__(self, graph: Graph, init: Array, forces: Forces, min_weight: float = 0.0) -> None:
        super().__init__(graph, init, forces)
        self.min_weight = float(min_weight)
        kept = cp.where(graph.data >= np.float32(self.min_weight), graph.data, ZERO)
        self.edge_scale = self.n_rows / float(kept.sum(dtype=np.float64))
        self.tree = BarnesHutTree(self.n_rows, self.n_axes, forces)
        self.velocities = cp.zeros(init.shape, np.float32)
        self.gains = cp.ones(init.shape, np.float32)

    def step(self, rate: float, exaggeration: float, momentum: float) -> None:
        scales = exaggeration * self.edge_scale, self.repel(), rate, momentum, self.max_step
        state = self.tree.repulsive, self.velocities, self.gains, self.min_weight
        self.move(_stepper(self.forces.attraction, self.n_axes), *state, *map(float, scales))


@cache
def _stepper(attraction: Compiled, n_axes: int) -> Kernel:
    @Kernel
    def step_barnes_hut(
        n_rows: int,
        indptr: Array,
        indices: Array,
        weights: Array,
        points: Array,
        parameters: Parameters,
        moved: Array,
        repulsive: Array,
        velocities: Array,
        gains: Array,
        min_weight: float,
        attraction_scale: float,
        repulsion_scale: float,
        rate: float,
        momentum: float,
        max_step: float,
    ) -> None:
        own = cuda.local.array(n_axes, np.float32)
        offset = cuda.local.array(n_axes, np.float32)
        attractive = cuda.local.array(n_axes, np.float32)
        for row in range(cuda.grid(1), n_rows, cuda.gridsize(1)):
            fetch(own, points, row)
            clear(attractive)
            for edge in range(indptr[row], indptr[row + 1]):
                if weights[edge] >= min_weight:
                    sq_distance = offset_to(offset, own, points, indices[edge])
                    strength = attraction(sq_distance, parameters, power)
                    add_scaled(attractive, weights[edge] * strength, offset)

            for axis in range(n_axes):
                force = attraction_scale * attractive[axis] + repulsion_scale * repulsive[row, axis]
                gain = adapt_gain(gains[row, axis], force, velocities[row, axis])
                velocity = clip(momentum * velocities[row, axis] + rate * gain * force, max_step)
                gains[row, axis], velocities[row, axis] = gain, velocity
                moved[row, axis] = own[axis] + velocity

    return step_barnes_hut


def sum_log_ratios(graph: Graph, coordinates: Array, forces: Forces) -> float:
    points = cp.array(coordinates, np.float32, order="C")
    sums = cp.empty(len(points), np.float32)
    _summer(forces.similarity)(len(points), *graph.arrays, points, forces.parameters, sums)
    return float(sums.sum(dtype=np.float64))


@cache
def _summer(similarity: Compiled) -> Kernel:
    @Kernel
    def sum_edges(
        n_rows: int,
        indptr: Array,
        indices: Array,
        weights: Array,
        points: Array,
        parameters: Parameters,
        sums: Array,
    ) -> None:
        for row in range(cuda.grid(1), n_rows, cuda.gridsize(1)):
            total = ZERO
            for edge in range(indptr[row], indptr[row + 1]):
                sq_distance = ZERO
                for axis in range(points.shape[1]):
                    difference = points[indices[edge], axis] - points[row, axis]
                    sq_distance += difference * difference
                q = similarity(sq_distance, parameters, power)
                total += weights[edge] * math.log(weights[edge] / q)
            sums[row] = total

    return sum_edges
