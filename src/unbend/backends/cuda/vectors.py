"""A point of an embedding, as the few floats that a thread keeps to itself.

Their number is fixed when a kernel is compiled, so these loops unroll into registers.
"""

import numpy as np

from unbend.core.compiler import formula
from unbend.core.types import Array, Number
from unbend.formulas.forces import exact_power

ZERO = np.float32(0)


@formula
def clear(vector: Array) -> None:
    for axis in range(len(vector)):
        vector[axis] = ZERO


@formula
def fetch(vector: Array, points: Array, row: int) -> None:
    for axis in range(len(vector)):
        vector[axis] = points[row, axis]


@formula
def offset_to(offset: Array, own: Array, points: Array, row: int) -> Number:
    """Fill `offset` with the way from `own` to a point, and give its squared length."""
    sq_distance = ZERO
    for axis in range(len(own)):
        offset[axis] = points[row, axis] - own[axis]
        sq_distance += offset[axis] * offset[axis]
    return sq_distance


@formula
def add_scaled(vector: Array, scale: Number, offset: Array) -> None:
    for axis in range(len(vector)):
        vector[axis] += scale * offset[axis]


@formula
def power(x: Number, exponent: Number) -> Number:
    """The exact power takes a logarithm, which zero does not have."""
    return exact_power(x, exponent) if x > ZERO else ZERO
