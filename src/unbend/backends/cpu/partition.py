"""A balanced k-d tree: its shape depends only on the number of points."""

from typing import NamedTuple

import numpy as np

from unbend.backends.cpu.lanes import WIDTH
from unbend.core.compiler import formula, kernel
from unbend.core.threads import for_blocks
from unbend.core.types import Array

_POINTS_PER_TASK = 8192


class Shape(NamedTuple):
    """Nodes in preorder: a left child follows its parent, and its sibling is `after` it."""

    first: Array  # where a node's points begin, in the tree's order
    count: Array  # how many it has; every leaf but the last has WIDTH
    after: Array  # the next node that is not below this one
    leaves: Array  # the nodes that are leaves, left to right


def balanced_shape(n_points: int) -> Shape:
    spans, pending = [], [(0, -(-n_points // WIDTH))]
    while pending:
        first_leaf, n_leaves = pending.pop()
        spans.append((first_leaf, n_leaves))
        if half := n_leaves // 2:
            pending += [(first_leaf + half, n_leaves - half), (first_leaf, half)]
    first, sizes = np.array(spans).T
    count = np.minimum(sizes * WIDTH, n_points - first * WIDTH)
    after = np.arange(len(spans)) + 2 * sizes - 1
    columns = (first * WIDTH, count, after, np.flatnonzero(sizes == 1))
    return Shape(*(column.astype(np.int32) for column in columns))


def partition(shape: Shape, points: Array, order: Array) -> None:
    """Rearrange `order` so that every node splits its points across their widest axis."""
    keys = np.empty(len(order), np.float32)
    level = np.zeros(1, np.int32)
    while len(level):
        for_blocks(_split_nodes, len(level), 1, level, shape, points, order, keys)
        left = level[shape.count[level] > _POINTS_PER_TASK] + 1
        level = np.concatenate([left, shape.after[left]])


@kernel
def _split_nodes(
    start: int, stop: int, level: Array, shape: Shape, points: Array, order: Array, keys: Array
) -> None:
    """A large node is split once, and a small one all the way down."""
    for task in range(start, stop):
        top = level[task]
        for node in range(
            top, top + 1 if shape.count[top] > _POINTS_PER_TASK else shape.after[top]
        ):
            if shape.count[node] > WIDTH:
                low, high = shape.first[node], shape.first[node] + shape.count[node]
                axis = _widest_axis(points, order, low, high)
                for place in range(low, high):
                    keys[place] = points[np.uint32(order[place]), axis]
                _select(keys, order, low, high, low + shape.count[node + 1])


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
