"""What the layouts share: a graph, forces, and a double-buffered embedding."""

import cupy as cp
import numpy as np

from unbend.backends.cuda.graphs import Graph
from unbend.backends.cuda.launch import Kernel
from unbend.core.types import Array
from unbend.formulas.forces import Forces


class GraphLayout:
    def __init__(self, graph: Graph, init: Array, forces: Forces) -> None:
        self.graph, self.forces, (self.n_rows, self.n_axes) = graph, forces, init.shape
        self.points = cp.array(init, np.float32, order="C")
        self._moved = cp.empty(init.shape, np.float32)

    def move(self, step: Kernel, *args: object) -> None:
        shared = *self.graph.arrays, self.points, self.forces.parameters, self._moved
        step(self.n_rows, *shared, *args)
        self.points, self._moved = self._moved, self.points

    def coordinates(self) -> Array:
        """The map, on the host."""
        return self.points.get()
