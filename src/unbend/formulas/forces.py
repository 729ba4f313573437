"""Forces between two points of a map, and the rules that turn a force into a step.

A pull or a push is a coefficient: multiply it by the offset between the points.
"""

import math

import numpy as np

from unbend.core.compiler import formula
from unbend.core.types import Number

# Constants are float32, because a Python float would widen scalar code to float64.
ONE, TWO, HALF = np.float32(1), np.float32(2), np.float32(0.5)
TINY = np.float32(1e-9)
_SOFT_CORE = np.float32(1e-3)
_GAIN_RISE, _GAIN_DECAY, _MIN_GAIN = np.float32(0.2), np.float32(0.8), np.float32(0.01)


@formula
def clip(value: Number, limit: Number) -> Number:
    return min(max(value, -limit), limit)


@formula
def closeness(sq_distance: Number, a: Number, b: Number) -> Number:
    """UMAP's curve, 1 / (1 + a d^2b)."""
    return ONE / (ONE + odds_of(sq_distance, a, b))


@formula
def odds_of(sq_distance: Number, a: Number, b: Number) -> Number:
    return a * math.exp2(b * math.log2(sq_distance))


@formula
def umap_pull(sq_distance: Number, a: Number, b: Number) -> Number:
    """From the loss -log(closeness) of a pair that is linked."""
    return pull_at(sq_distance + TINY, odds_of(sq_distance + TINY, a, b), b)


@formula
def pull_at(sq_distance: Number, odds: Number, b: Number) -> Number:
    return TWO * b * odds / (sq_distance * (ONE + odds))


@formula
def umap_push(sq_distance: Number, a: Number, b: Number) -> Number:
    """From the loss -log(1 - closeness) of a pair that is not, softened at contact."""
    return push_at(sq_distance, odds_of(sq_distance + TINY, a, b), b)


@formula
def push_at(sq_distance: Number, odds: Number, b: Number) -> Number:
    return TWO * b / ((_SOFT_CORE + sq_distance) * (ONE + odds))


@formula
def student(sq_distance: Number) -> Number:
    """t-SNE's curve. Its pull is this times p, and its push is the square of this over Z."""
    return ONE / (ONE + sq_distance)


@formula
def blend(old: Number, new: Number, memory: Number) -> Number:
    return memory * old + (ONE - memory) * new


@formula
def adam_direction(mean: Number, mean_square: Number) -> Number:
    return mean / (math.sqrt(mean_square) + TINY)


@formula
def adapt_gain(gain: Number, force: Number, velocity: Number) -> Number:
    """Jacobs' rule: speed up along a steady force, and slow down where it turns."""
    steady = HALF + math.copysign(HALF, force * velocity)
    return blend(gain + _GAIN_RISE, gain * _GAIN_DECAY + _MIN_GAIN, steady)
