"""A balanced k-d tree: its shape depends only on the number of points."""

from typing import NamedTuple

import numpy as np

from unbend.backends.cpu.simd import WIDTH
from unbend.core.compiler import formula, kernel
from unbend.core.threads import for_shares
from unbend.core.types import Array

_POINTS_PER_TASK = 8192


class Shape(NamedTuple):
    """Nodes in preorder: a left child follows its parent, and its sibling is `after` it."""

    first: Array  # where a node's points begin, in the tree's order
    size: Array  # how many it has; every leaf but the last has WIDTH
    after: Array  # the next node that is not below this one
    leaves: Array  # the nodes that are leaves, left to right


def balanced_shape(n_points: int) -> Shape:
    n_leaves = -(-n_points // WIDTH)  # in which `first` and `sizes` count
    first, sizes = np.zeros(2 * n_leaves - 1, np.int64), np.full(2 * n_leaves - 1, n_leaves)
    level = np.zeros(1, np.int64)
    while len(level := level[sizes[level] > 1]):
        half = sizes[level] // 2
        left, right = level + 1, level + 2 * half
        first[left], first[right] = first[level], first[level] + half
        sizes[left], sizes[right] = half, sizes[level] - half
        level = np.concatenate([left, right])
    count = np.minimum(sizes * WIDTH, n_points - first * WIDTH)
    after = np.arange(len(sizes)) + 2 * sizes - 1
    columns = (first * WIDTH, count, after, np.flatnonzero(sizes == 1))
    return Shape(*(column.astype(np.int32) for column in columns))


def parallel_batches(shape: Shape) -> list[Array]:
    """Runs of nodes that threads can take side by side, as (first, stop) rows.

    Each level of large nodes is a batch, from the root down, and the small subtrees are the last.
    """
    size, after = shape.size, shape.after
    batches, subtrees, level = [], [], np.zeros(1, np.int64)
    while len(level):
        large = level[size[level] > _POINTS_PER_TASK]
        subtrees += [(node, after[node]) for node in level[size[level] <= _POINTS_PER_TASK]]
        batches.append(np.column_stack([large, large + 1]))
        level = np.concatenate([large + 1, after[large + 1]])
    return [*batches[:-1], np.array(subtrees)]


def partition(shape: Shape, batches: list[Array], points: Array, order: Array) -> None:
    """Rearrange `order` so that every node splits its points across their widest axis."""
    keys = np.empty(len(order), np.float32)
    for runs in batches:
        for_shares(_split_nodes, len(runs), 1, runs, shape, points, order, keys)


def spatial_order(points: Array) -> Array:
    shape, order = balanced_shape(len(points)), np.arange(len(points), dtype=np.int32)
    partition(shape, parallel_batches(shape), np.array(points, np.float32, order="C"), order)
    return order


@kernel
def _split_nodes(
    start: int, stop: int, runs: Array, shape: Shape, points: Array, order: Array, keys: Array
) -> None:
    for task in range(start, stop):
        for node in range(runs[task, 0], runs[task, 1]):
            if shape.size[node] > WIDTH:
                low, high = shape.first[node], shape.first[node] + shape.size[node]
                axis = _widest_axis(points, order, low, high)
                for place in range(low, high):
                    keys[place] = points[np.uint32(order[place]), axis]
                _select(keys, order, low, high, low + shape.size[node + 1])


@formula
def _widest_axis(points: Array, order: Array, low: int, high: int) -> int:
    widest, width = 0, np.float32(0)
    for axis in range(points.shape[1]):
        least = most = points[order[low], axis]
        for place in range(low, high, 1 + (high - low) // 64):  # a sample will do
            least = min(least, points[order[place], axis])
            most = max(most, points[order[place], axis])
        if most - least > width:
            widest, width = axis, most - least
    return widest


@formula
def _select(keys: Array, order: Array, low: int, high: int, cut: int) -> None:
    """Hoare's quickselect: no key before `cut` exceeds a key from `cut` on."""
    high -= 1
    while low < high:
        pivot, left, right = keys[cut], low, high
        while left <= right:
            while keys[left] < pivot:
                left += 1
            while pivot < keys[right]:
                right -= 1
            if left <= right:
                keys[left], keys[right] = keys[right], keys[left]
                order[left], order[right] = order[right], order[left]
                left += 1
                right -= 1
        if right < cut:
            low = left
        if cut < left:
            high = right
