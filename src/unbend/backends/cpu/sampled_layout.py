"""UMAP's step: every edge pulls, a random sample of points pushes, and Adam moves."""

from typing import Any

import numpy as np

from unbend.backends.cpu.lane_memory import gather, load, repeat_point, scatter, store
from unbend.backends.cpu.lanes import SINGLE, WIDTH, depth, rough_power, sum_depth, zeros
from unbend.backends.cpu.memory import aligned
from unbend.backends.cpu.moving_map import MovingMap
from unbend.backends.cpu.sliced_graph import SlicedGraph
from unbend.core.compiler import formula, kernel
from unbend.core.types import Array, Number
from unbend.formulas.forces import TINY, adam_direction, blend, clip, odds_of, pull_at, push_at

_N_NEGATIVES = 32
_MAX_SAMPLES = 256  # slices then reuse them, so that the negatives stay in cache
_MAX_PUSH = 4.0
_BATCH, _STACK = _N_NEGATIVES, depth(4)
_MEAN_MEMORY, _SQUARE_MEMORY = 0.8, 0.95


class SampledLayout(MovingMap):
    def __init__(self, graph: Any, start: Array, a: float, b: float) -> None:
        super().__init__(graph, start)
        self.curve = (a, b)
        self.moments = aligned((self.n_slices, 2, len(self.axes), WIDTH))
        self.n_steps = 0
        self._scratch: dict[int, tuple[Array, Array]] = {}  # by the first slice of a block

    def step(
        self,
        rate: float,
        repulsion: float,
        rng: np.random.Generator,
        extra: Array | None = None,
        is_rough: bool = False,
    ) -> None:
        """`repulsion` is the number of points that push, per unit of a row's edge weight.

        `extra` is a further force on each row, of shape (n_slices, n_axes, WIDTH).
        `is_rough` allows errors of some percent in the forces, which saves a quarter of the time.
        """
        self.n_steps += 1
        negatives = self.points.take(draw_negatives(self.n_rows, rng), axis=0)
        self.move(
            self._step_slices,
            self.moments,
            *self.curve,
            rate * unbiasing(self.n_steps),
            repulsion / _N_NEGATIVES,
            negatives,
            extra,
            is_rough,
        )

    def _step_slices(self, start: int, *args: Any) -> None:
        if start not in self._scratch:
            self._scratch[start] = (
                aligned((_BATCH, len(self.axes), WIDTH)),
                aligned((_BATCH, WIDTH)),
            )
        _step(start, *args, *self._scratch[start])


def draw_negatives(n_rows: int, rng: np.random.Generator) -> Array:
    return rng.integers(n_rows, size=min(-(-n_rows // WIDTH), _MAX_SAMPLES) * _N_NEGATIVES)


def unbiasing(n_steps: int) -> float:
    """Adam's correction for moments that start at zero."""
    return (1 - _SQUARE_MEMORY**n_steps) ** 0.5 / (1 - _MEAN_MEMORY**n_steps)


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
    is_rough: bool,
    offsets: Array,
    strengths: Array,
) -> None:
    """A force is a long chain of dependent steps, so a batch's forces are computed side by side."""
    for rows in range(start, stop):
        own = gather(points, graph.slots, rows, axes)

        pull, degree = zeros(axes), zeros(SINGLE)
        for first in range(graph.starts[rows], graph.starts[rows + 1], _BATCH):
            size = min(_BATCH, graph.starts[rows + 1] - first)
            for i in range(size):
                _note(offsets, strengths, i, gather(points, graph.targets, first + i, axes) - own)
            for i in range(0, size, len(_STACK)):
                squares = load(strengths, i, _STACK) + TINY
                store(strengths, i, pull_at(squares, _odds(squares, a, b, is_rough), b))
            for i in range(size):
                weight = load(graph.weights, first + i, SINGLE)
                pull += weight * load(strengths, i, SINGLE) * load(offsets, i, axes)
                degree += weight

        # The sixteen rows share their sample, so it takes no gather.
        push, first = zeros(axes), rows * _N_NEGATIVES % len(negatives)
        for i in range(_N_NEGATIVES):
            _note(offsets, strengths, i, own - repeat_point(negatives, first + i, axes))
        for i in range(0, _N_NEGATIVES, len(_STACK)):
            squares = load(strengths, i, _STACK) + TINY
            store(strengths, i, push_at(squares, _odds(squares, a, b, is_rough), b))
        for i in range(_N_NEGATIVES):
            push += clip(load(strengths, i, SINGLE) * load(offsets, i, axes), _MAX_PUSH)

        force = pull + repulsion * degree * push
        if extra is not None:  # decided while compiling
            force += load(extra, rows, axes)
        mean = blend(load(moments, (rows, 0), axes), force, _MEAN_MEMORY)
        mean_square = blend(load(moments, (rows, 1), axes), force * force, _SQUARE_MEMORY)
        store(moments, (rows, 0), mean)
        store(moments, (rows, 1), mean_square)
        scatter(moved, graph.slots, rows, own + rate * adam_direction(mean, mean_square))


@formula
def _note(offsets: Array, sq_distances: Array, i: int, offset: Number) -> None:
    store(offsets, i, offset)
    store(sq_distances, i, sum_depth(offset * offset))


@formula
def _odds(sq_distances: Number, a: float, b: float, is_rough: bool) -> Number:
    return a * rough_power(sq_distances, b) if is_rough else odds_of(sq_distances, a, b)
