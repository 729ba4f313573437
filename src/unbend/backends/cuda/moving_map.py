"""What the layout loops share: a graph, and a map that is read while the next is written."""

import cupy as cp
import numpy as np

from unbend.backends.cuda.graphs import Graph
from unbend.backends.cuda.launch import Kernel
from unbend.core.types import Array
from unbend.formulas.forces import Forces


class MovingMap:
    """Each row moves only itself and sees only the last step, so threads cannot race."""

    def __init__(self, graph: Graph, start: Array, forces: Forces) -> None:
        self.graph, self.forces, (self.n_rows, self.n_axes) = graph, forces, start.shape
        self.points = cp.array(start, np.float32, order="C")
        self._moved = cp.empty(start.shape, np.float32)

    def move(self, step: Kernel, *args: object) -> None:
        shared = *self.graph.arrays, self.points, self.forces.parameters, self._moved
        step(self.n_rows, *shared, *args)
        self.points, self._moved = self._moved, self.points

    def coordinates(self) -> Array:
        """The map, on the host."""
        return self.points.get()
