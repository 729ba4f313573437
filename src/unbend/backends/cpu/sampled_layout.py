"""UMAP's step: every edge pulls, a random sample of points pushes, and Adam moves."""

from typing import Any

import numpy as np

from unbend.backends.cpu.lane_memory import gather, load, repeat_point, scatter, store
from unbend.backends.cpu.lanes import SINGLE, WIDTH, sum_depth, zeros
from unbend.backends.cpu.memory import aligned
from unbend.backends.cpu.moving_map import MovingMap
from unbend.backends.cpu.sliced_graph import SlicedGraph
from unbend.core.compiler import kernel
from unbend.core.types import Array
from unbend.formulas.forces import adam_direction, blend, clip, umap_pull, umap_push
from unbend.formulas.random import below, mix

_N_NEGATIVES = 32
_MAX_PUSH = 4.0
_MEAN_MEMORY, _SQUARE_MEMORY = 0.8, 0.95


class SampledLayout(MovingMap):
    def __init__(self, graph: Any, start: Array, a: float, b: float) -> None:
        super().__init__(graph, start)
        self.curve = (a, b)
        self.moments = aligned((self.n_slices, 2, len(self.axes), WIDTH))
        self.n_steps = 0

    def step(self, rate: float, repulsion: float, seed: np.uint64) -> None:
        """`repulsion` is the number of points that push, per unit of a row's edge weight."""
        self.n_steps += 1
        unbias = (1 - _SQUARE_MEMORY**self.n_steps) ** 0.5 / (1 - _MEAN_MEMORY**self.n_steps)
        self.move(
            _step,
            self.moments,
            *self.curve,
            rate * unbias,
            repulsion / _N_NEGATIVES,
            self.n_rows,
            seed,
        )


@kernel
def _step(
    start: int,
    stop: int,
    graph: SlicedGraph,
    axes: tuple[int, ...],
    points: Array,
    moved: Array,
    moments: Array,
    a: float,
    b: float,
    rate: float,
    repulsion: float,
    n_rows: int,
    seed: np.uint64,
) -> None:
    for rows in range(start, stop):
        own = gather(points, graph.slots, rows, axes)

        pull, degree = zeros(axes), zeros(SINGLE)
        for edge in range(graph.starts[rows], graph.starts[rows + 1]):
            offset = gather(points, graph.targets, edge, axes) - own
            weight = load(graph.weights, edge, SINGLE)
            pull += weight * umap_pull(sum_depth(offset * offset), a, b) * offset
            degree += weight

        # The sixteen rows share their sample, so it takes no gather.
        push = zeros(axes)
        for draw in range(rows * _N_NEGATIVES, (rows + 1) * _N_NEGATIVES):
            offset = own - repeat_point(points, below(mix(seed, draw), n_rows), axes)
            push += clip(umap_push(sum_depth(offset * offset), a, b) * offset, _MAX_PUSH)

        force = pull + repulsion * degree * push
        mean = blend(load(moments, (rows, 0), axes), force, _MEAN_MEMORY)
        mean_square = blend(load(moments, (rows, 1), axes), force * force, _SQUARE_MEMORY)
        store(moments, (rows, 0), mean)
        store(moments, (rows, 1), mean_square)
        scatter(moved, graph.slots, rows, own + rate * adam_direction(mean, mean_square))
