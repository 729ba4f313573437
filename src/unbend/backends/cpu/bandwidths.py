"""Bandwidths by bisection: UMAP's smooth k-NN distances, and t-SNE's perplexity calibration."""

import math

import numpy as np

from unbend.backends.cpu.simd import SINGLE, WIDTH, zeros
from unbend.backends.cpu.simd_memory import load, store
from unbend.core.compiler import kernel
from unbend.core.types import Array

_LOWEST_LOG_RATE, _HIGHEST_LOG_RATE = -12.0, 36.0
_BISECTIONS = 22


def decaying_weights(distances: Array, target: float, by_entropy: bool) -> Array:
    """`exp(-rate * distances)`, where each row's rate makes its weights add up to `target`.

    With `by_entropy`, it is their entropy in bits that meets the target. Each row of
    `distances` lies in [0, 1] and holds a zero, so that its weights cannot all underflow.
    """
    n_rows, k = distances.shape
    padded = np.zeros((-(-n_rows // WIDTH), WIDTH, k), np.float32)
    padded.reshape(-1, k)[:n_rows] = distances
    lanes = padded.transpose(0, 2, 1).copy()
    _bisect(lanes, target, by_entropy)
    return lanes.transpose(0, 2, 1).reshape(-1, k)[:n_rows]


@kernel
def _bisect(distances: Array, target: float, by_entropy: bool) -> None:
    """Overwrites the distances with their weights."""
    for rows in range(distances.shape[0]):
        step = (_HIGHEST_LOG_RATE - _LOWEST_LOG_RATE) / 2
        log_rate = zeros(SINGLE) + (_LOWEST_LOG_RATE + step)
        for _ in range(_BISECTIONS):
            rate = math.exp2(log_rate)
            total = surprise = zeros(SINGLE)
            for neighbor in range(distances.shape[1]):
                exponent = rate * load(distances, (rows, neighbor), SINGLE)
                weight = math.exp2(-exponent)
                total += weight
                surprise += weight * exponent
            reached = math.log2(total) + surprise / total if by_entropy else total
            step /= 2
            log_rate += math.copysign(step, reached - target)

        rate = math.exp2(log_rate)
        for neighbor in range(distances.shape[1]):
            exponent = -rate * load(distances, (rows, neighbor), SINGLE)
            store(distances, (rows, neighbor), math.exp2(exponent))
