"""Forces that no kernel was written for."""

import numpy as np

from unbend.core.compiler import formula
from unbend.formulas.forces import ONE, TWO, Forces, student

_TEN = np.float32(10)


@formula
def heavy_tail(sq_distance, parameters, power):
    (alpha,) = parameters
    return power(ONE + sq_distance / alpha, -alpha)


@formula
def heavy_tail_slope(sq_distance, parameters, power):
    (alpha,) = parameters
    return alpha / (alpha + sq_distance)


@formula
def near_pair(sq_distance, parameters, power):
    """From PaCMAP's loss (1 + d^2) / (11 + d^2)."""
    denominator = _TEN + ONE + sq_distance
    return TWO * _TEN / (denominator * denominator)


@formula
def far_pair(sq_distance, parameters, power):
    """From PaCMAP's loss 1 / (2 + d^2)."""
    return TWO / ((TWO + sq_distance) * (TWO + sq_distance))


HEAVY_TAIL = Forces(heavy_tail, heavy_tail_slope, heavy_tail_slope, (0.5,))
PACMAP = Forces(student, near_pair, far_pair)
