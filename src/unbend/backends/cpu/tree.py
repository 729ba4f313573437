"""The sum of t-SNE's push over all pairs, by Barnes and Hut's approximation, in any dimension.

A balanced k-d tree has sixteen points to a leaf. Each leaf keeps a list of what acts on it: far
nodes as one mass each, near leaves point by point. Lists outlast several steps, so most steps
only refresh the masses and run down the lists, with no branch and no gather.
"""

from typing import NamedTuple

import numpy as np

from unbend.backends.cpu.lane_memory import gather, repeat_point, scatter, store
from unbend.backends.cpu.lanes import SINGLE, WIDTH, depth, sum_depth, zeros
from unbend.backends.cpu.memory import aligned
from unbend.backends.cpu.moving_map import block_size
from unbend.backends.cpu.partition import Shape, balanced_shape, partition
from unbend.core.compiler import Compiled, formula, kernel
from unbend.core.threads import for_blocks
from unbend.core.types import Array
from unbend.formulas.forces import student

# Bounds the work per leaf. Maps of many axes, where a tree prunes little, meet it.
_LIST_LENGTH = 512


class Lists(NamedTuple):
    """Each leaf's row of `nodes` has its far nodes at the front and near leaves at the back."""

    nodes: Array  # (n_leaves, _LIST_LENGTH)
    far_stop: Array  # (n_leaves,)
    near_start: Array  # (n_leaves,)


class RepulsionTree:
    def __init__(self, n_rows: int, n_axes: int) -> None:
        self.n_rows, self.axes = n_rows, depth(n_axes)
        self.shape = balanced_shape(n_rows)
        self.n_leaves = len(self.shape.leaves)
        self.members = np.arange(self.n_leaves * WIDTH, dtype=np.int32).reshape(-1, WIDTH)
        self.lists = Lists(
            np.empty((self.n_leaves, _LIST_LENGTH), np.int32),
            *np.empty((2, self.n_leaves), np.int32),
        )
        self.sorted_points = aligned((self.members.size, n_axes))
        self.centres = aligned((len(self.shape.first), n_axes))
        self.pushes = aligned(self.sorted_points.shape)
        self.closeness = aligned(self.members.shape)

    def rebuild(self, points: Array, angle: float) -> None:
        """A node acts as one mass once its radius is under `angle` times its distance."""
        partition(self.shape, points, self.members.reshape(-1))
        self._refresh(points)
        radii = np.empty(len(self.centres), np.float32)
        _measure_radii(self.shape, self.sorted_points, self.centres, radii)
        self._for_leaves(_list_sources, self.shape, self.centres, radii, angle, self.lists)

    def repel(self, points: Array) -> float:
        """Fill `pushes` with the sum of q^2 (y_i - y_j) for each point; return the sum of q."""
        self._refresh(points)
        self._for_leaves(
            _sum_pushes,
            self.shape,
            self.lists,
            self.members,
            points,
            self.sorted_points,
            self.centres,
            self.pushes,
            self.closeness,
        )
        with_own = self.closeness.reshape(-1)[: self.n_rows].sum(dtype=np.float64)
        return max(float(with_own) - self.n_rows, 1e-6 * self.n_rows)

    def _refresh(self, points: Array) -> None:
        _find_centres(self.axes, self.shape, self.members, points, self.sorted_points, self.centres)

    def _for_leaves(self, work: Compiled, *args: object) -> None:
        for_blocks(work, self.n_leaves, block_size(self.n_leaves), self.axes, *args)


@kernel
def _find_centres(
    axes: tuple[int, ...],
    shape: Shape,
    members: Array,
    points: Array,
    sorted_points: Array,
    centres: Array,
) -> None:
    for node in range(len(shape.first) - 1, -1, -1):
        first, count = shape.first[node], shape.count[node]
        if count <= WIDTH:
            for axis in range(len(axes)):
                total = np.float32(0)
                for lane in range(count):
                    value = points[np.uint32(members[first // WIDTH, lane]), axis]
                    sorted_points[first + lane, axis] = value
                    total += value
                centres[node, axis] = total / np.float32(count)
        else:
            left, right = node + 1, shape.after[node + 1]
            share = np.float32(shape.count[right]) / np.float32(count)
            for axis in range(len(axes)):
                gap = centres[right, axis] - centres[left, axis]
                centres[node, axis] = centres[left, axis] + share * gap


@formula
def _sq_distance(n_axes: int, a: Array, i: int, b: Array, j: int) -> float:
    total = np.float32(0)
    for axis in range(n_axes):
        total += (a[i, axis] - b[j, axis]) ** 2
    return total


@kernel
def _measure_radii(shape: Shape, sorted_points: Array, centres: Array, radii: Array) -> None:
    """The distance from each node's centre to its farthest point."""
    for node in range(len(radii)):
        farthest = np.float32(0)
        for place in range(shape.first[node], shape.first[node] + shape.count[node]):
            farthest = max(
                farthest, _sq_distance(centres.shape[1], sorted_points, place, centres, node)
            )
        radii[node] = np.sqrt(farthest)


@kernel
def _list_sources(
    start: int,
    stop: int,
    axes: tuple[int, ...],
    shape: Shape,
    centres: Array,
    radii: Array,
    angle: float,
    lists: Lists,
) -> None:
    for leaf in range(start, stop):
        own, tolerance = shape.leaves[leaf], angle
        node, far, near = 0, 0, _LIST_LENGTH
        while node < len(radii):
            if far == near:  # out of room: start again, more coarsely
                node, far, near = 0, 0, _LIST_LENGTH
                tolerance = 1.3 * tolerance + 0.01
            gap = max(np.sqrt(_sq_distance(len(axes), centres, own, centres, node)) - radii[own], 0)
            # The curve is flat within distance 1, so even a node at hand can be small enough.
            if radii[node] ** 2 < tolerance**2 * (gap**2 + SOFT):
                lists.nodes[leaf, far] = node
                far += 1
                node = shape.after[node]
                continue
            if shape.count[node] <= WIDTH:
                near -= 1
                lists.nodes[leaf, near] = node
            node += 1
        lists.far_stop[leaf], lists.near_start[leaf] = far, near


SOFT = 0.25


@kernel
def _sum_pushes(
    start: int,
    stop: int,
    axes: tuple[int, ...],
    shape: Shape,
    lists: Lists,
    members: Array,
    points: Array,
    sorted_points: Array,
    centres: Array,
    pushes: Array,
    closeness: Array,
) -> None:
    for leaf in range(start, stop):
        own = gather(points, members, leaf, axes)
        push, total = zeros(axes), zeros(SINGLE)

        for entry in range(lists.far_stop[leaf]):
            node = np.uint32(lists.nodes[leaf, entry])
            offset = own - repeat_point(centres, node, axes)
            q = student(sum_depth(offset * offset))
            weighted = q * shape.count[node]
            total += weighted
            push += weighted * q * offset

        for entry in range(lists.near_start[leaf], _LIST_LENGTH):
            node = np.uint32(lists.nodes[leaf, entry])
            for place in range(shape.first[node], shape.first[node] + shape.count[node]):
                offset = own - repeat_point(sorted_points, place, axes)
                q = student(sum_depth(offset * offset))
                total += q
                push += q * q * offset

        scatter(pushes, members, leaf, push)
        store(closeness, leaf, total)
