"""One formula on every pair of rows from two tables."""

from functools import cache
from typing import Any

import numpy as np

from unbend.backends.cpu.bounds import require_same
from unbend.core.compiler import Compiled, kernel
from unbend.core.types import Array


def row_pairs(measure: Compiled, a: Array, b: Array, setting: Any = None) -> Array:
    """`measure(a[i], b[j], setting)` for each i and j, on the calling thread."""
    require_same(a.shape[1], b.shape[1], *np.shape(setting))
    result = np.empty((len(a), len(b)))
    a, b = (np.require(rows, np.float64, ["C", "W"]) for rows in (a, b))
    _pair_loop(measure)(a, b, setting, result)
    return result


@cache
def _pair_loop(measure: Compiled) -> Compiled:
    @kernel
    def measure_pairs(a: Array, b: Array, setting: Any, result: Array) -> None:
        for i in range(len(a)):
            for j in range(len(b)):
                result[i, j] = measure(a[i], b[j], setting)

    return measure_pairs
