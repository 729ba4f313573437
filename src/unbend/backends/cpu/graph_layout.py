"""What the layouts share: a graph, forces, and a double-buffered embedding."""

from typing import Any

import numpy as np

from unbend.backends.cpu.simd import depth
from unbend.backends.cpu.simd_memory import aligned
from unbend.backends.cpu.sliced_ellpack import SlicedGraph, slice_graph
from unbend.core.compiler import Compiled
from unbend.core.threads import for_shares
from unbend.core.types import Array
from unbend.formulas.forces import Forces, Parameters

MIN_SLICES = 256
State = tuple[SlicedGraph, tuple[int, ...], Array, Parameters]  # graph, axes, points, parameters


class GraphLayout:
    """Each row moves only itself and sees only the last step, so threads cannot race."""

    def __init__(self, graph: Any, init: Array, forces: Forces, min_weight: float = 0.0) -> None:
        self.graph, self.order = slice_graph(graph, init, min_weight)
        self.n_rows, self.n_slices = len(init), len(self.graph.slots)
        self.axes, self.forces = depth(init.shape[1]), forces
        self.points = aligned((self.graph.slots.size, init.shape[1]))
        self.points[: self.n_rows] = init[self.order]
        self._moved = aligned(self.points.shape)

    def for_slices(self, work: Compiled, *args: Any) -> None:
        """Call `work(start, stop, state, *args)` over all slices."""
        state = self.graph, self.axes, self.points, self.forces.parameters
        for_shares(work, self.n_slices, MIN_SLICES, state, *args)

    def move(self, step: Compiled, *args: Any) -> None:
        """Like `for_slices`, for a kernel that writes the next map."""
        self.for_slices(step, self._moved, *args)
        self.points, self._moved = self._moved, self.points

    def coordinates(self) -> Array:
        """The map, in the order of the graph's rows."""
        coordinates = np.empty_like(self.points[: self.n_rows])
        coordinates[self.order] = self.points[: self.n_rows]
        return coordinates
