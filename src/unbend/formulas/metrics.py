"""What one feature adds to a distance, given the difference between two rows in it.

Working from differences costs no more than dot products do, and nothing cancels when two
rows are close together but far from the origin.
"""

from unbend.core.compiler import formula
from unbend.core.types import Number


@formula
def squared(difference: Number) -> Number:
    return difference * difference


@formula
def absolute(difference: Number) -> Number:
    return abs(difference)


@formula
def squared_if_known(difference: Number) -> Number:
    """In SIMD lanes, the larger of NaN and 0 is 0."""
    return max(difference * difference, 0)
