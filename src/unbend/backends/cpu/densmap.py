"""densMAP's force (Narayan, Berger and Cho, 2021), which makes sparse regions of the data roomy.

A row's squared radius on the map is the mean squared length of its edges, weighted by similarity.
The force climbs the correlation between the logs of these and of the radii in the data.
"""

from functools import cache

import numpy as np

from unbend.backends.cpu.graph_layout import GraphLayout, State
from unbend.backends.cpu.simd import SINGLE, WIDTH, sum_depth, zeros
from unbend.backends.cpu.simd_memory import aligned, gather, load, store
from unbend.core.compiler import Compiled, kernel
from unbend.core.types import Array
from unbend.formulas.forces import exact_power

VARIANCE_SHIFT = 0.1  # so that radii which hardly differ cannot earn a high correlation
_LEAST_DEVIATION = 0.01  # of the log radii in the data, or rounding would pass for a pattern
_LEAST_SQUARE = 1e-6  # of an edge's length, so that a row on top of its neighbours has a log radius


class DensityForce:
    """`weight` is that of the correlation, against the cross-entropy of an average edge."""

    def __init__(self, layout: GraphLayout, log_radii: Array, weight: float) -> None:
        self.layout = layout
        wanted = log_radii[layout.order].astype(np.float64)
        self.wanted = (wanted - wanted.mean()) / max(wanted.std(), _LEAST_DEVIATION)
        # Each edge is stored twice.
        self.weight = weight * layout.graph.weights.sum(dtype=np.float64) / 2
        self._sums = aligned((2, layout.n_slices, WIDTH))
        self._slopes = aligned((2, layout.n_slices * WIDTH))
        self._forces = aligned((layout.n_slices, len(layout.axes), WIDTH))

    def forces(self) -> Array:
        """The gradient of the weighted correlation, on the map as it now stands."""
        n_rows, (sum_edges, gradient) = self.layout.n_rows, _kernels(*self.layout.forces[:2])
        self.layout.for_slices(sum_edges, self._sums)
        sums = self._sums.reshape(2, -1)[:, :n_rows]
        found = np.log(sums[0] / sums[1], dtype=np.float64)
        found -= found.mean()
        variance, covariance = (found * found).mean() + VARIANCE_SHIFT, (found * self.wanted).mean()
        by_log_radius = self.wanted - covariance / variance * found
        self._slopes[:, :n_rows] = self.weight / n_rows / variance**0.5 * by_log_radius / sums
        self.layout.for_slices(gradient, *self._slopes, self._forces)
        return self._forces


@cache
def _kernels(similarity: Compiled, attraction: Compiled) -> tuple[Compiled, Compiled]:
    @kernel
    def sum_edges(start: int, stop: int, state: State, sums: Array) -> None:
        """The numerator and the denominator of each squared radius."""
        graph, axes, points, parameters = state
        for rows in range(start, stop):
            own = gather(points, graph.slots, rows, axes)
            squares, total = zeros(SINGLE), zeros(SINGLE)
            for edge in range(graph.starts[rows], graph.starts[rows + 1]):
                offset = gather(points, graph.targets, edge, axes) - own
                square = sum_depth(offset * offset) + _LEAST_SQUARE
                is_edge = zeros(SINGLE) < load(graph.weights, edge, SINGLE)
                near = is_edge * similarity(square, parameters, exact_power)
                squares += near * square
                total += near
            store(sums, (0, rows), squares)
            store(sums, (1, rows), total)

    @kernel
    def gradient(
        start: int, stop: int, state: State, per_squares: Array, per_total: Array, forces: Array
    ) -> None:
        """The reward gains `per_squares` for a unit of a row's numerator, and loses `per_total` for
        a unit of its denominator. An edge is in both sums of both its ends.
        """
        graph, axes, points, parameters = state
        for rows in range(start, stop):
            own = gather(points, graph.slots, rows, axes)
            own_gain = load(per_squares, rows * WIDTH, SINGLE)
            own_loss = load(per_total, rows * WIDTH, SINGLE)
            force = zeros(axes)
            for edge in range(graph.starts[rows], graph.starts[rows + 1]):
                offset = own - gather(points, graph.targets, edge, axes)
                square = sum_depth(offset * offset) + _LEAST_SQUARE
                gain = own_gain + gather(per_squares, graph.targets, edge, SINGLE)
                loss = own_loss + gather(per_total, graph.targets, edge, SINGLE)
                is_edge = zeros(SINGLE) < load(graph.weights, edge, SINGLE)
                fading = attraction(square, parameters, exact_power)  # -2 d log(q) / d square
                slope = 2 * gain + fading * (loss - gain * square)
                force += is_edge * similarity(square, parameters, exact_power) * slope * offset
            store(forces, rows, force)

    return sum_edges, gradient
