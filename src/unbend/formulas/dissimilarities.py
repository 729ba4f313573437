"""The metrics that SciPy lacks: each takes two float64 rows, and a setting if it has one."""

import math

from unbend.core.compiler import formula
from unbend.core.types import Array


@formula
def minkowski(a: Array, b: Array, p: float) -> float:
    """In units of the largest difference, so that no power overflows or vanishes."""
    largest = 0.0
    for i in range(len(a)):
        largest = max(largest, abs(a[i] - b[i]))
    if largest == 0:
        return 0.0
    total = 0.0
    for i in range(len(a)):
        total += (abs(a[i] - b[i]) / largest) ** p
    return largest * total ** (1 / p)


@formula
def chi_square(a: Array, b: Array, _: None) -> float:
    total = 0.0
    for i in range(len(a)):
        difference, both = a[i] - b[i], a[i] + b[i]
        total += difference * difference / (both if both > 0 else 1.0)
    return math.sqrt(total)


@formula
def symmetric_kl(a: Array, b: Array, _: None) -> float:
    """A row holds its proportions, then their logarithms."""
    half, total = len(a) // 2, 0.0
    for i in range(half):
        total += (a[i] - b[i]) * (a[half + i] - b[half + i])
    return total / 2


@formula
def gower(a: Array, b: Array, _: None) -> float:
    """Numbers are in units of their range, and codes of categories are at least 1 apart."""
    total, n_shared = 0.0, 0.0
    for i in range(len(a)):
        difference = abs(a[i] - b[i])
        known = not math.isnan(difference)
        total += min(difference, 1.0) if known else 0.0
        n_shared += 1.0 if known else 0.0
    return total / n_shared if n_shared else math.nan


@formula
def epigraph(f: Array, g: Array, times: Array) -> float:
    """`times` ascend, and are in the units of the values."""
    sq_farthest = 0.0
    for point in range(len(f)):
        # The higher curve's point already lies in the region above the lower one.
        if f[point] < g[point]:
            sq_reach = _sq_reach(f[point], point, g, times, sq_farthest)
        else:
            sq_reach = _sq_reach(g[point], point, f, times, sq_farthest)
        sq_farthest = max(sq_farthest, sq_reach)
    return math.sqrt(sq_farthest)


@formula
def _sq_reach(value: float, point: int, curve: Array, times: Array, enough: float) -> float:
    """From a point to the region above `curve`. The search ends once it is within `enough`."""
    nearest = (curve[point] - value) ** 2
    for step in (-1, 1):
        other = point + step
        while 0 <= other < len(curve) and nearest > enough:
            sq_shift = (times[other] - times[point]) ** 2
            if sq_shift >= nearest:
                break
            nearest = min(nearest, sq_shift + max(curve[other] - value, 0.0) ** 2)
            other += step
    return nearest
