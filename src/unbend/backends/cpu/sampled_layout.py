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

_N_NEGATIVES = 32
_MAX_SAMPLES = 256  # slices then reuse them, so that the negatives stay in cache
_MAX_PUSH = 4.0
_MEAN_MEMORY, _SQUARE_MEMORY = 0.8, 0.95


class SampledLayout(MovingMap):
    def __init__(self, graph: Any, start: Array, a: float, b: float) -> None:
        super().__init__(graph, start)
        self.curve = (a, b)
        self.moments = aligned((self.n_slices, 2, len(self.axes), WIDTH))
        self.n_steps = 0

    def step(
        self, rate: float, repulsion: float, rng: np.random.Generator, extra: Array | None = None
    ) -> None:
        """`repulsion` is the number of points that push, per unit of a row's edge weight.

        `extra` is a further force on each row, of shape (n_slices, n_axes, WIDTH).
        """
        self.n_steps += 1
        drawn = rng.integers(self.n_rows, size=min(self.n_slices, _MAX_SAMPLES) * _N_NEGATIVES)
        negatives = self.points.take(drawn, axis=0)
        unbias = (1 - _SQUARE_MEMORY**self.n_steps) ** 0.5 / (1 - _MEAN_MEMORY**self.n_steps)
        self.move(
            _step,
            self.moments,
            *self.curve,
            rate * unbias,
            repulsion / _N_NEGATIVES,
            negatives,
            extra,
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
    negatives: Array,
    extra: Array | None,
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
        first = rows * _N_NEGATIVES % len(negatives)
        for draw in range(first, first + _N_NEGATIVES):
            offset = own - repeat_point(negatives, draw, axes)
            push += clip(umap_push(sum_depth(offset * offset), a, b) * offset, _MAX_PUSH)

        force = pull + repulsion * degree * push
        if extra is not None:  # decided while compiling
            force += load(extra, rows, axes)
        mean = blend(load(moments, (rows, 0), axes), force, _MEAN_MEMORY)
        mean_square = blend(load(moments, (rows, 1), axes), force * force, _SQUARE_MEMORY)
        store(moments, (rows, 0), mean)
        store(moments, (rows, 1), mean_square)
        scatter(moved, graph.slots, rows, own + rate * adam_direction(mean, mean_square))
