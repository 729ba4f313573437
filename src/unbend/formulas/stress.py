"""A pair's terms of the MDS losses: stress (of distances) and S-stress (of their squares).

Each gives the residual, whose square is the loss; the slope, which times the pair's offset is
half the gradient; and a bound on half the curvature, whose inverse is a safe step.
"""

import math

import numpy as np

from unbend.core.compiler import formula
from unbend.core.types import Number
from unbend.formulas.forces import ONE, TWO

_TINY = np.float32(1e-20)


@formula
def stress_terms(sq_distance: Number, target: Number) -> tuple[Number, Number, Number]:
    distance = math.sqrt(sq_distance + _TINY)
    return distance - target, ONE - target / distance, ONE


@formula
def sstress_terms(sq_distance: Number, target: Number) -> tuple[Number, Number, Number]:
    residual = sq_distance - target * target
    return residual, TWO * residual, TWO * (abs(residual) + TWO * sq_distance)
