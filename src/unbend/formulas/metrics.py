"""What one feature adds to a distance, given the difference between two rows in it.

Working from differences costs no more than dot products do, and nothing cancels when two
rows are close together but far from the origin.
"""

from unbend.core.compiler import formula


@formula
def squared(difference: float) -> float:
    return difference * difference


@formula
def absolute(difference: float) -> float:
    return abs(difference)
