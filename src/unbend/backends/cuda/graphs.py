"""From lists of neighbours to a symmetric graph, and its connected components."""

from dataclasses import dataclass
from typing import Any

import cupy as cp
import numpy as np
import scipy.sparse
from numba import cuda

from unbend.backends.cuda.launch import Kernel
from unbend.backends.cuda.vectors import ZERO
from unbend.core.types import Array


@dataclass(eq=False)
class Graph:
    """As much of SciPy's square CSR matrix as the stages use.

    cuSPARSE would do, but by default its products do not repeat bit for bit.
    """

    indptr: Any  # int64
    indices: Any  # int32
    data: Any  # float32

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.indptr) - 1, len(self.indptr) - 1

    @property
    def arrays(self) -> tuple[Array, Array, Array]:
        return self.indptr, self.indices, self.data

    def get(self) -> Any:
        """On the host."""
        arrays = self.data.get(), self.indices.get(), self.indptr.get()
        return scipy.sparse.csr_matrix(arrays, self.shape)

    def __getitem__(self, rows: Array) -> Any:
        """A few rows, on the host."""
        starts, stops = (self.indptr[cp.asarray(rows + end)].get() for end in (0, 1))
        indptr = np.concatenate([[0], np.cumsum(stops - starts)])
        edges = cp.asarray(np.arange(indptr[-1]) + np.repeat(starts - indptr[:-1], stops - starts))
        arrays = self.data[edges].get(), self.indices[edges].get(), indptr
        return scipy.sparse.csr_matrix(arrays, (len(rows), self.shape[1]))

    def __matmul__(self, columns: Array) -> Array:
        products = cp.empty(columns.shape, np.float32)
        _multiply(products.size, *self.arrays, cp.ascontiguousarray(columns, np.float32), products)
        return products

    def sum(self, axis: int) -> Array:
        """The graph is symmetric, so the axis decides only the shape."""
        sums = self @ cp.ones((self.shape[0], 1), np.float32)
        return sums if axis else sums.T


@Kernel
def _multiply(
    n_products: int, indptr: Array, indices: Array, data: Array, columns: Array, products: Array
) -> None:
    for item in range(cuda.grid(1), n_products, cuda.gridsize(1)):
        row, column, total = item // columns.shape[1], item % columns.shape[1], ZERO
        for edge in range(indptr[row], indptr[row + 1]):
            total += data[edge] * columns[indices[edge], column]
        products[row, column] = total


def symmetrize(indices: Array, weights: Array, overlap: float) -> Graph:
    """`W + W.T - overlap * W * W.T`. A row's own neighbours come first, then those that list it."""
    n_rows, k = indices.shape
    indices = cp.ascontiguousarray(indices, np.int32)
    weights = cp.ascontiguousarray(weights, np.float32)
    returned = cp.empty(weights.shape, np.float32)
    _find_returned(indices.size, indices, weights, returned)

    one_way = cp.flatnonzero(returned == 0)
    one_way = one_way[cp.argsort(indices.ravel()[one_way])]  # CuPy's sort is stable
    rows = cp.arange(n_rows + 1, dtype=np.int32)
    firsts = cp.searchsorted(indices.ravel()[one_way], rows).astype(np.int64)
    n_edges = indices.size + len(one_way)
    indptr = firsts + rows.astype(np.int64) * k
    graph = Graph(indptr, cp.empty(n_edges, np.int32), cp.empty(n_edges, np.float32))
    one_way = one_way if len(one_way) else cp.zeros(1, np.int64)  # an empty array has no address
    _merge(n_rows, indices, weights, returned, float(overlap), one_way, *graph.arrays)
    return graph


@Kernel
def _find_returned(n_edges: int, indices: Array, weights: Array, returned: Array) -> None:
    """The weight of the edge that goes the other way, or 0."""
    k = indices.shape[1]
    for edge in range(cuda.grid(1), n_edges, cuda.gridsize(1)):
        row, rank = edge // k, edge % k
        other, weight = indices[row, rank], ZERO
        for place in range(k):
            if indices[other, place] == row:
                weight = weights[other, place]
                break
        returned[row, rank] = weight


@Kernel
def _merge(
    n_rows: int,
    indices: Array,
    weights: Array,
    returned: Array,
    overlap: float,
    one_way: Array,
    indptr: Array,
    columns: Array,
    data: Array,
) -> None:
    k = indices.shape[1]
    for row in range(cuda.grid(1), n_rows, cuda.gridsize(1)):
        for rank in range(k):
            weight, back = weights[row, rank], returned[row, rank]
            columns[indptr[row] + rank] = indices[row, rank]
            data[indptr[row] + rank] = weight + back - overlap * (weight * back)
        for place in range(indptr[row] + k, indptr[row + 1]):
            edge = one_way[place - (row + 1) * k]
            columns[place], data[place] = edge // k, weights[edge // k, edge % k]


def label_components(graph: Graph) -> Array:
    """In each round, every tree hooks onto the lowest root that it touches, and is flattened."""
    roots = cp.arange(graph.shape[0], dtype=np.int32)
    while True:
        parents = roots.copy()
        _hook(len(roots), graph.indptr, graph.indices, roots, parents)
        if (parents == roots).all():
            return roots
        while ((roots := parents[parents]) != parents).any():
            parents = roots


@Kernel
def _hook(n_rows: int, indptr: Array, indices: Array, roots: Array, parents: Array) -> None:
    for row in range(cuda.grid(1), n_rows, cuda.gridsize(1)):
        lowest = roots[row]
        for edge in range(indptr[row], indptr[row + 1]):
            lowest = min(lowest, roots[indices[edge]])
        if lowest < roots[row]:
            cuda.atomic.min(parents, roots[row], lowest)  # of integers, so the order is immaterial
