"""Weights that decay with distance, at the rate that gives each row a set number of neighbours."""

import math

import cupy as cp
import numpy as np
from numba import cuda

from unbend.backends.cpu.bandwidths import _BISECTIONS, _HIGHEST_LOG_RATE, _LOWEST_LOG_RATE
from unbend.backends.cuda.launch import Kernel
from unbend.backends.cuda.vectors import ZERO
from unbend.core.compiler import formula
from unbend.core.types import Array, Number
from unbend.formulas.forces import HALF

_MIDDLE = np.float32((_HIGHEST_LOG_RATE + _LOWEST_LOG_RATE) / 2)
_REACH = np.float32((_HIGHEST_LOG_RATE - _LOWEST_LOG_RATE) / 2)
_STEEPEST = np.float32(60)  # as on the CPU; a weight of zero would cut its edge


def decaying_weights(gaps: Array, target: float, by_entropy: bool) -> Array:
    """Weights that add up to `target` in each row or, `by_entropy`, have that many bits."""
    by_rank = cp.array(gaps.T, np.float32, order="C")  # so that a warp reads side by side
    _bisect(len(gaps), by_rank, float(target), int(by_entropy))
    return by_rank.T


@formula
def _decay(exponent: Number) -> Number:
    return math.exp2(-min(exponent, _STEEPEST))


@Kernel
def _bisect(n_rows: int, gaps: Array, target: float, by_entropy: int) -> None:
    """Overwrites the gaps with their weights."""
    for row in range(cuda.grid(1), n_rows, cuda.gridsize(1)):
        log_rate, step = _MIDDLE, _REACH
        for _ in range(_BISECTIONS):
            rate, total, surprise = math.exp2(log_rate), ZERO, ZERO
            for rank in range(len(gaps)):
                exponent = rate * gaps[rank, row]
                weight = _decay(exponent)
                total += weight
                surprise += weight * exponent
            reached = math.log2(total) + surprise / total if by_entropy else total
            step *= HALF
            log_rate += step if reached >= target else -step

        rate = math.exp2(log_rate)
        for rank in range(len(gaps)):
            gaps[rank, row] = _decay(rate * gaps[rank, row])
