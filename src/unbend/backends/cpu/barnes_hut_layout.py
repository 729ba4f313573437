"""A layout step as in t-SNE: attraction along edges, Barnes-Hut repulsion, and momentum."""

from functools import cache
from typing import Any

import numpy as np

from unbend.backends.cpu.barnes_hut import BarnesHutTree
from unbend.backends.cpu.graph_layout import GraphLayout, State
from unbend.backends.cpu.memory import aligned
from unbend.backends.cpu.simd import SINGLE, WIDTH, sum_depth, zeros
from unbend.backends.cpu.simd_memory import gather, load, scatter, store
from unbend.core.compiler import Compiled, kernel
from unbend.core.types import Array
from unbend.formulas.forces import Forces, adapt_gain, clip, exact_power

_ANGLE = 0.4
_STEPS_PER_TREE = 16
# A map is about sqrt(n) wide. Longer steps fling rows past other groups, which then trap them.
_MAX_STEP, _STEPS_ACROSS = 5.0, 50


class BarnesHutStep:
    """What t-SNE's step does with its tree, on either device."""

    tree: Any
    points: Any
    forces: Forces
    n_rows: int
    n_steps = 0

    @property
    def max_step(self) -> float:
        return min(_MAX_STEP, self.n_rows**0.5 / _STEPS_ACROSS)

    def repel(self) -> float:
        """Fill the tree's `repulsive` for the next step, and give its normalising factor."""
        if self.n_steps % _STEPS_PER_TREE == 0 or self.tree.is_outgrown():
            self.tree.rebuild(self.points, _ANGLE)
        self.n_steps += 1
        return self.n_rows / self._sum_pairs()

    def normalization(self) -> float:
        """Z, the sum of q over all pairs, more exactly than a step needs it."""
        self.tree.rebuild(self.points, _ANGLE / 2)
        return self._sum_pairs()

    def _sum_pairs(self) -> float:
        diagonal = self.n_rows * float(self.forces.similarity(0.0, self.forces.parameters, pow))
        return max(self.tree.repel(self.points) - diagonal, 1e-6 * diagonal)


class BarnesHutLayout(BarnesHutStep, GraphLayout):
    """`graph` holds the joint probabilities times the number of rows.

    Edges lighter than `min_weight` are left out, and the rest make up their weight.
    """

    def __init__(self, graph: Any, init: Array, forces: Forces, min_weight: float = 0.0) -> None:
        super().__init__(graph, init, forces, min_weight)
        self.edge_scale = self.n_rows / float(self.graph.weights.sum(axis=1).sum(dtype=np.float64))
        self.tree = BarnesHutTree(len(init), init.shape[1], forces)
        self.velocities = aligned((self.n_slices, len(self.axes), WIDTH))
        self.gains = aligned(self.velocities.shape)
        self.gains.fill(1)

    def step(self, rate: float, exaggeration: float, momentum: float) -> None:
        scales = exaggeration * self.edge_scale, self.repel()
        state = self.tree.repulsive, self.tree.position_of, self.velocities, self.gains
        self.move(_stepper(self.forces.attraction), *state, *scales, rate, momentum, self.max_step)


@cache
def _stepper(attraction: Compiled) -> Compiled:
    @kernel
    def step(
        start: int,
        stop: int,
        state: State,
        moved: Array,
        repulsive: Array,
        position_of: Array,
        velocities: Array,
        gains: Array,
        attraction_scale: float,
        repulsion_scale: float,
        rate: float,
        momentum: float,
        max_step: float,
    ) -> None:
        graph, axes, points, parameters = state
        for rows in range(start, stop):
            own = gather(points, graph.slots, rows, axes)
            attractive = zeros(axes)
            for edge in range(graph.starts[rows], graph.starts[rows + 1]):
                offset = gather(points, graph.targets, edge, axes) - own
                strength = attraction(sum_depth(offset * offset), parameters, exact_power)
                attractive += load(graph.weights, edge, SINGLE) * strength * offset

            repelled = gather(repulsive, position_of, rows, axes)
            force = attraction_scale * attractive + repulsion_scale * repelled
            velocity = load(velocities, rows, axes)
            gain = adapt_gain(load(gains, rows, axes), force, velocity)
            velocity = clip(momentum * velocity + rate * gain * force, max_step)
            store(gains, rows, gain)
            store(velocities, rows, velocity)
            scatter(moved, graph.slots, rows, own + velocity)

    return step
