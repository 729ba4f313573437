"""Margins of error for what was measured on a sample."""

from collections.abc import Callable

import numpy as np
from scipy.special import stdtrit

from unbend.core.types import Array


def jackknife(
    statistic: Callable[[Array], Array], sample: Array, share: float = 0
) -> tuple[float, float]:
    """A function of the sample's means, and its 95% margin. `share` of all rows were drawn."""
    size, total = len(sample), sample.sum(axis=0)
    without_each = statistic((total - sample) / (size - 1))
    error = np.sqrt((1 - share) * (size - 1) * without_each.var())
    return float(statistic(total / size)), float(stdtrit(size - 1, 0.975) * error)
