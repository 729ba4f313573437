"""Rows of a distance matrix in float64, for tables so small that every rank counts."""

from functools import cache

import numpy as np

from unbend.core.compiler import Compiled, kernel
from unbend.core.types import Array

_GROUP = 8  # queries that read a feature while it is in cache


def double_rows(term: Compiled, columns: Array, queries: Array, width: int | None = None) -> Array:
    """Sums of `term` to the first `width` rows of a table, whose transpose is `columns`."""
    result = np.zeros((len(queries), columns[:, :width].shape[1]))
    _adder(term)(*(np.require(part, np.float64, ["C", "W"]) for part in (columns, queries)), result)
    return result


@cache
def _adder(term: Compiled) -> Compiled:
    @kernel
    def add_terms(columns: Array, queries: Array, result: Array) -> None:
        n_in_fours = len(columns) // 4 * 4  # four features share each load and store of the sums
        for first in range(0, len(queries), _GROUP):
            group = range(first, min(first + _GROUP, len(queries)))
            for f in range(0, n_in_fours, 4):
                a, b, c, d = columns[f], columns[f + 1], columns[f + 2], columns[f + 3]
                for query in group:
                    x, sums = queries[query], result[query]
                    p, q, r, s = x[f], x[f + 1], x[f + 2], x[f + 3]
                    for i in range(len(sums)):
                        sums[i] += term(a[i] - p) + term(b[i] - q) + term(c[i] - r) + term(d[i] - s)
            for f in range(n_in_fours, len(columns)):
                for query in group:
                    a, p, sums = columns[f], queries[query, f], result[query]
                    for i in range(len(sums)):
                        sums[i] += term(a[i] - p)

    return add_terms
