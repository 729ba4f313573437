"""Bandwidths by bisection: UMAP's smooth k-NN distances, and t-SNE's perplexity calibration."""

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


def decaying_weights(distances: Array, target: float, by_entropy: bool) -> Array:
    by_rank = cp.array(distances.T, np.float32, order="C")  # so that a warp reads side by side
    _bisect(len(distances), by_rank, float(target), int(by_entropy))
    return by_rank.T


@formula
def _decay(exponent: Number) -> Number:
    return math.exp2(-min(exponent, _STEEPEST))


@Kernel
def _bisect(n_rows: int, distances: Array, target: float, by_entropy: int) -> None:
    """Overwrites the distances with their weights."""
    for row in range(cuda.grid(1), n_rows, cuda.gridsize(1)):
        log_rate, step = _MIDDLE, _REACH
        for _ in range(_BISECTIONS):
            rate, total, surprise = math.exp2(log_rate), ZERO, ZERO
            for rank in range(len(distances)):
                exponent = rate * distances[rank, row]
                weight = _decay(exponent)
                total += weight
                surprise += weight * exponent
            reached = math.log2(total) + surprise / total if by_entropy else total
            step *= HALF
            log_rate += step if reached >= target else -step

        rate = math.exp2(log_rate)
        for rank in range(len(distances)):
            distances[rank, row] = _decay(rate * distances[rank, row])
