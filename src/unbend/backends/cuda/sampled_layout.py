"""UMAP's step: every edge pulls, a random sample of points pushes, and Adam moves."""

from functools import cache

import cupy as cp
import numpy as np
from numba import cuda

from unbend.backends.cpu import sampled_layout as twin
from unbend.backends.cpu.lanes import WIDTH
from unbend.backends.cuda.graphs import Graph
from unbend.backends.cuda.launch import Kernel
from unbend.backends.cuda.vectors import ZERO, add_scaled, clear, fetch, measure
from unbend.core.types import Array
from unbend.formulas.forces import adam_direction, blend, clip, umap_pull, umap_push

_N_NEGATIVES = twin._N_NEGATIVES
_MAX_PUSH = np.float32(twin._MAX_PUSH)
_MEAN_MEMORY, _SQUARE_MEMORY = np.float32(twin._MEAN_MEMORY), np.float32(twin._SQUARE_MEMORY)


class SampledLayout:
    """Each row moves only itself and sees only the last step, so threads cannot race."""

    def __init__(self, graph: Graph, start: Array, a: float, b: float) -> None:
        self.graph, self.curve = graph, (float(a), float(b))
        self.points = cp.array(start, np.float32, order="C")
        self._moved = cp.empty(start.shape, np.float32)
        self.moments = cp.zeros((2, *start.shape), np.float32)
        self.n_steps = 0

    def step(
        self,
        rate: float,
        repulsion: float,
        rng: np.random.Generator,
        extra: None = None,
        is_rough: bool = False,
    ) -> None:
        """`repulsion` is the number of points that push, per unit of a row's edge weight.

        The CPU's `extra` force is densMAP's, which is refused on a card. A card's own powers are
        fast, so it is never rough.
        """
        self.n_steps += 1
        n_rows, n_axes = self.points.shape
        drawn = cp.asarray(twin.draw_negatives(n_rows, rng))
        _stepper(n_axes)(
            n_rows,
            *self.graph.arrays,
            self.points,
            self._moved,
            self.moments,
            *self.curve,
            float(rate * twin.unbiasing(self.n_steps)),
            float(repulsion / _N_NEGATIVES),
            self.points.take(drawn, axis=0),
        )
        self.points, self._moved = self._moved, self.points

    def coordinates(self) -> Array:
        """The map, on the host."""
        return self.points.get()


@cache
def _stepper(n_axes: int) -> Kernel:
    @Kernel
    def step_umap(
        n_rows: int,
        indptr: Array,
        indices: Array,
        weights: Array,
        points: Array,
        moved: Array,
        moments: Array,
        a: float,
        b: float,
        rate: float,
        repulsion: float,
        negatives: Array,
    ) -> None:
        own = cuda.local.array(n_axes, np.float32)
        offset = cuda.local.array(n_axes, np.float32)
        pull = cuda.local.array(n_axes, np.float32)
        push = cuda.local.array(n_axes, np.float32)
        for row in range(cuda.grid(1), n_rows, cuda.gridsize(1)):
            fetch(own, points, row)

            clear(pull)
            degree = ZERO
            for edge in range(indptr[row], indptr[row + 1]):
                sq_distance = measure(offset, own, points, indices[edge])
                add_scaled(pull, weights[edge] * umap_pull(sq_distance, a, b), offset)
                degree += weights[edge]

            # Half a warp shares its sample, and so reads it once.
            clear(push)
            first = row // WIDTH * _N_NEGATIVES % len(negatives)
            for draw in range(first, first + _N_NEGATIVES):
                strength = umap_push(measure(offset, own, negatives, draw), a, b)
                for axis in range(n_axes):
                    push[axis] -= clip(strength * offset[axis], _MAX_PUSH)

            for axis in range(n_axes):
                force = pull[axis] + repulsion * degree * push[axis]
                mean = blend(moments[0, row, axis], force, _MEAN_MEMORY)
                mean_square = blend(moments[1, row, axis], force * force, _SQUARE_MEMORY)
                moments[0, row, axis], moments[1, row, axis] = mean, mean_square
                moved[row, axis] = own[axis] + rate * adam_direction(mean, mean_square)

    return step_umap
